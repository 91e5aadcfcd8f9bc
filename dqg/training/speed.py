"""Logging how fast training runs, and in how much memory."""

import sys
import time
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer

from dqg.training.loaders import Parts, parts_of
from dqg.training.loggers import log_figures


class Speed(Callback):
    """Times whole steps, with their batching and the optimiser, and leaves out validation."""

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.on_train_epoch_start(trainer, module)  # A resumed epoch has no start of its own.

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.examples, self.seconds, self.since = 0, 0.0, time.perf_counter()

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Parts, index: int
    ) -> None:
        now = time.perf_counter()
        self.examples += sum(len(part.positions) for part in parts_of(batch))
        self.seconds, self.since = self.seconds + now - self.since, now

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.since = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if not self.seconds:  # The run was resumed after this epoch's last step.
            return
        own = torch.tensor(self.examples / self.seconds, device=module.device)
        figures = {
            "speed/examples_per_second": float(trainer.strategy.reduce(own, reduce_op="sum"))
        }
        if sys.platform != "win32":
            import resource

            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            figures["speed/peak_memory_gib"] = peak / 2 ** (30 if sys.platform == "darwin" else 20)
        log_figures(module, figures)
