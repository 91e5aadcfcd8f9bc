"""Warming the learning rates up, and letting them fall to zero by the last step."""

import math
from typing import Any

from pytorch_lightning import Callback, Trainer


class Schedule(Callback):
    """Scales the rates for the length of a step. So the rates that are saved, and lowered on a
    plateau, are the unscaled ones, and the step's number is all the state that there is."""

    def __init__(self, warmup_steps: int, linear_decay: bool) -> None:
        self.warmup_steps, self.linear_decay = warmup_steps, linear_decay

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        total = trainer.estimated_stepping_batches if self.linear_decay else math.inf
        self.total = total if total > 0 else math.inf  # -1 when there is no last step

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        groups, step = trainer.optimizers[0].param_groups, trainer.global_step
        self.rates = [group["lr"] for group in groups]
        for group in groups:
            group["lr"] *= min(1, (step + 1) / max(1, self.warmup_steps)) * (1 - step / self.total)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        for group, rate in zip(trainer.optimizers[0].param_groups, self.rates, strict=True):
            group["lr"] = rate
