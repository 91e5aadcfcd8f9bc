"""Saving checkpoints as training goes, and when it is interrupted."""

import logging
import math
import signal
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins import TorchCheckpointIO

from dqg.errors import Diverged
from dqg.runs.checkpoint import BEST, LAST, load, save

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR2)  # submitit warns with the last


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0  # the next one in that epoch
    finished: bool = False
    best_score: float = -math.inf
    best_epoch: int = 0  # counted from 1


class Checkpoints(Callback):
    """`best.ckpt` for using the model, and `last.ckpt` with the whole state of training.

    The last is saved only just before a step, the one moment when nothing is half done: as an
    epoch starts, every few minutes, and after a signal to stop.
    """

    def __init__(self, folder: Path, minutes: float, progress: Progress) -> None:
        self.folder, self.seconds, self.progress = folder, 60 * minutes, progress
        self.signal = 0

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.saved_at = time.monotonic()
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:  # Lightning restores the handlers when it ends.
                signal.signal(number, self._note_signal)

    def on_train_batch_start(self, trainer: Trainer, module: Any, batch: Any, index: int) -> None:
        if index % trainer.accumulate_grad_batches:
            return
        new_epoch = trainer.current_epoch > self.progress.epoch
        stop, due = self.signal, new_epoch or time.monotonic() - self.saved_at >= self.seconds
        if trainer.world_size > 1:
            flags = torch.tensor([stop, due], device=module.device)
            stop, due = trainer.strategy.reduce(flags, reduce_op="max").tolist()
        if stop or due:
            self.progress.epoch, self.progress.batch = trainer.current_epoch, index
            self._save_last(trainer, module, stop)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        # Lightning validates the last steps before a stop, but not those before `max_steps`.
        trainer.should_stop |= trainer.global_step == trainer.max_steps

    def on_validation_start(self, trainer: Trainer, module: Any) -> None:
        _require_finite(module)

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        # Of equal scores the later wins: it has had more training.
        if not trainer.sanity_checking and module.valid_score >= self.progress.best_score:
            self.progress.best_score = module.valid_score
            self._save_best(trainer, module, trainer.current_epoch + 1)

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        if self.progress.best_score == -math.inf:  # Training stopped before any validation.
            self._save_best(trainer, module, trainer.current_epoch)
        self.progress.epoch, self.progress.batch = trainer.current_epoch, 0
        self.progress.finished = True
        self._save_last(trainer, module, self.signal)

    def on_save_checkpoint(self, trainer: Trainer, module: Any, stored: dict[str, Any]) -> None:
        stored["progress"] = asdict(self.progress)

    def _save_best(self, trainer: Trainer, module: Any, epoch: int) -> None:
        _require_finite(module)
        self.progress.best_epoch = epoch
        if trainer.is_global_zero:
            module.bundle.save(self.folder / BEST)

    def _save_last(self, trainer: Trainer, module: Any, stop: int) -> None:
        _require_finite(module)
        trainer.save_checkpoint(self.folder / LAST, weights_only=False)
        self.saved_at = time.monotonic()
        if stop:
            log.info(f"Interrupted and saved. To resume, add hydra.run.dir={self.folder}")
            raise SystemExit(128 + stop)  # Lightning would exit with 0 after SIGTERM.

    def _note_signal(self, number: int, _: Any) -> None:
        if self.signal == number == signal.SIGINT:
            raise KeyboardInterrupt  # A second Ctrl-C doesn't wait for the save.
        self.signal = self.signal or number


class CheckpointFiles(TorchCheckpointIO):
    """Has Lightning write atomically, and read no pickled code."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        save(checkpoint, Path(path))

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return load(Path(path))


def _require_finite(module: Any) -> None:
    if not torch.nn.utils.get_total_norm(module.parameters()).isfinite():
        raise Diverged
