"""Ending training early: when the valid score stalls, and when the loss is no longer finite."""

from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import EarlyStopping

from dqg.errors import Diverged


class Patience(EarlyStopping):
    """Lightning's own forgets, on resuming, a stop that `min_epochs` has put off."""

    state_key = "Patience"

    def __init__(self, monitor: str, patience: int) -> None:
        super().__init__(monitor, patience=patience, mode="max", check_on_train_epoch_end=False)

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.should_stop |= bool(self.stopping_reason.value)


class StopOnDivergence(Callback):
    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any
    ) -> None:
        # Asking a GPU would make it wait. There, each save and validation checks the weights.
        loss = outputs.get("loss") if isinstance(outputs, dict) else outputs
        if loss is not None and loss.is_cpu and trainer.world_size == 1 and not loss.isfinite():
            raise Diverged

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        require_finite(module)


def require_finite(module: LightningModule) -> None:
    if not torch.nn.utils.get_total_norm(module.parameters()).isfinite():
        raise Diverged
