"""Scoring and keeping a moving average of the weights."""

from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor


class WeightAverage(Callback):
    """The average stands in for the weights from validation's start to its very end.

    Lightning's own callback swaps back before callbacks hear that validation has ended, so
    they would save weights that were never scored.
    """

    def __init__(self, decay: float) -> None:
        self.decay, self.updates = decay, 0
        self.average: list[Tensor] = []

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.average = [
            w.detach().to(module.device, copy=True) for w in self.average or module.parameters()
        ]

    @torch.no_grad()
    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        if trainer.global_step > self.updates:
            self.updates = trainer.global_step
            decay = min(self.decay, self.updates / (self.updates + 9))  # Forget the random start.
            torch._foreach_lerp_(self.average, list(module.parameters()), 1 - decay)

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._swap(module)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._swap(module)

    def _swap(self, module: LightningModule) -> None:
        for weight, average in zip(module.parameters(), self.average, strict=False):
            weight.data, average.data = average.data, weight.data

    def state_dict(self) -> dict[str, Any]:
        return {"updates": self.updates, "average": self.average}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.updates, self.average = state["updates"], state["average"]
