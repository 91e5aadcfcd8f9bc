"""Progress for a log file, which cannot show a bar."""

import logging
import time
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from tqdm import tqdm

log = logging.getLogger(__name__)


class ProgressLog(Callback):
    """A line with the time left, every `seconds`, unless the Trainer has a progress bar."""

    def __init__(self, seconds: float = 60) -> None:
        self.seconds, self._last_line = seconds, time.monotonic()

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._training_from = time.monotonic(), trainer.global_step
        self._last_line = time.monotonic()

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._scoring_from = time.monotonic(), 0

    def on_test_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._scoring_from = time.monotonic(), 0

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any
    ) -> None:
        if self._is_due(trainer):
            step, steps = trainer.global_step, trainer.estimated_stepping_batches
            loss = float(outputs["loss"]) * trainer.accumulate_grad_batches  # Lightning divided it.
            left = _time_left(self._training_from, step, steps)
            log.info(f"epoch {trainer.current_epoch + 1}, step {step:,}{left}; loss {loss:.2f}")

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        module: LightningModule,
        outputs: Any,
        batch: Any,
        index: int,
        *_: Any,
    ) -> None:
        if self._is_due(trainer):
            name, batches = ("test", trainer.num_test_batches)
            if not trainer.testing:
                name, batches = "valid", trainer.num_val_batches
            left = _time_left(self._scoring_from, index + 1, sum(batches))
            log.info(f"{name}, batch {index + 1:,}{left}")

    def on_test_batch_end(self, *arguments: Any, **keywords: Any) -> None:
        self.on_validation_batch_end(*arguments, **keywords)

    def _is_due(self, trainer: Trainer) -> bool:
        silent = trainer.progress_bar_callback or trainer.sanity_checking or trainer.global_rank
        if silent or time.monotonic() - self._last_line < self.seconds:
            return False
        self._last_line = time.monotonic()
        return True


def _time_left(start: tuple[float, int], done: int, total: float) -> str:
    """At the pace since `start`, a time and how much had been done by then."""
    since, before = start
    if not before < done <= total < float("inf"):
        return ""
    seconds = (time.monotonic() - since) / (done - before) * (total - done)
    return f" of {total:,}, {tqdm.format_interval(seconds)} left"
