"""Saving checkpoints as training goes."""

import math
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer

from dqg.files import replacing
from dqg.inference.checkpoint import BEST, LAST


class Checkpoints(Callback):
    """`best.ckpt` for using the model, and `last.ckpt` with the whole state of training."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.best_score, self.best_epoch = folder, -math.inf, 0

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        score = float(trainer.callback_metrics[module.settings.monitor])
        # Of equal scores the later wins: it has had more training.
        if not trainer.sanity_checking and score >= self.best_score:
            self.best_score, self.best_epoch = score, trainer.current_epoch + 1
            module.bundle.save(self.folder / BEST)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        with replacing(self.folder / LAST) as scratch:
            trainer.save_checkpoint(scratch, weights_only=False)

    def on_fit_end(self, trainer: Trainer, module: Any) -> None:
        if self.best_score == -math.inf:  # Training stopped before any validation.
            self.best_epoch = trainer.current_epoch
            module.bundle.save(self.folder / BEST)

    def state_dict(self) -> dict[str, Any]:
        return {"best_score": self.best_score, "best_epoch": self.best_epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.best_score, self.best_epoch = state["best_score"], state["best_epoch"]
