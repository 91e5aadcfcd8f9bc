"""Lowering the learning rate, and then stopping, when the valid score no longer improves."""

import math
from typing import Any

from pytorch_lightning import Callback, Trainer


class Plateau(Callback):
    """Lightning's own plateau schedule skips the epoch in which a run is resumed."""

    def __init__(self, decay: float, patience: int) -> None:
        self.decay, self.patience = decay, patience
        self.best, self.waited = -math.inf, 0
        self.stopping = False  # It may last a while: `min_epochs` puts a stop off.

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        trainer.should_stop |= self.stopping

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.sanity_checking:
            return
        if module.valid_score > self.best:
            self.best, self.waited = module.valid_score, 0
            return
        self.waited += 1
        trainer.should_stop |= self.waited >= self.patience
        self.stopping = trainer.should_stop
        for group in trainer.optimizers[0].param_groups:
            group["lr"] *= self.decay

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "waited": self.waited, "stopping": self.stopping}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.best, self.waited, self.stopping = state["best"], state["waited"], state["stopping"]
