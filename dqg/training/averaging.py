"""Scoring and keeping a moving average of the weights."""

from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import WeightAveraging
from torch import Tensor


class WeightAverage(WeightAveraging):
    """Lightning's own keeps its average after `fit`, and would then score that in place of any
    model that is given to `validate`."""

    def __init__(self, decay: float) -> None:
        super().__init__(use_buffers=False, multi_avg_fn=self._blend)
        self.decay = decay

    def _blend(self, averages: list[Tensor], weights: list[Tensor], _: Tensor) -> None:
        steps = self._latest_update_step + 1
        decay = min(self.decay, steps / (steps + 9))  # It soon forgets the random start.
        torch._foreach_lerp_(averages, weights, 1 - decay)

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        self._average_model, self._latest_update_step = None, 0
        self._device = trainer.strategy.root_device  # The module has not been moved there yet.
        super().setup(trainer, module, stage)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        """The module gets the average a little later, once `last.ckpt` is saved."""

    def on_fit_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._copy_average_to_current(module)
        self._average_model = None

    def on_save_checkpoint(
        self, trainer: Trainer, module: LightningModule, stored: dict[str, Any]
    ) -> None:
        if self._average_model is not None:
            super().on_save_checkpoint(trainer, module, stored)

    def on_load_checkpoint(
        self, trainer: Trainer, module: LightningModule, stored: dict[str, Any]
    ) -> None:
        if self._average_model is not None:
            super().on_load_checkpoint(trainer, module, stored)


def keep_latest_weights(stored: dict[str, Any]) -> None:
    """Lightning puts the average in `state_dict`, where `last.ckpt` has the latest weights."""
    if "current_model_state" in stored:
        stored["average"] = stored["state_dict"]
        stored["state_dict"] = stored.pop("current_model_state")


def restore_average(stored: dict[str, Any]) -> None:
    """Undo `keep_latest_weights`, for the callback that is about to read the checkpoint."""
    if "average" in stored:
        stored["current_model_state"] = stored["state_dict"]
        stored["state_dict"] = stored.pop("average")


def keep_scored_weights(trainer: Trainer, stored: dict[str, Any]) -> None:
    """Lightning asks no callback about a checkpoint of the weights alone, and so would save
    weights that were never scored."""
    for callback in trainer.callbacks:
        if isinstance(callback, WeightAveraging) and trainer.state.fn == "fit":
            own = {"state_dict": stored["state_dict"]}
            callback.on_save_checkpoint(trainer, trainer.lightning_module, own)
            stored["state_dict"] = own["state_dict"]
