"""Saving checkpoints as training goes, and when it is interrupted."""

import json
import logging
import math
import signal
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins import TorchCheckpointIO

from dqg.errors import Diverged
from dqg.files import write_text
from dqg.runs import checkpoint, names
from dqg.signals import STOP_SIGNALS
from dqg.training.averaging import keep_latest_weights
from dqg.training.stopping import require_finite

log = logging.getLogger(__name__)

BEST, LAST = Path(names.BEST).stem, Path(names.LAST).stem


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0  # the next one in that epoch
    finished: bool = False
    best_score: float = -math.inf
    best_epoch: int = 0  # counted from 1


class Checkpoints(ModelCheckpoint):
    """`best.ckpt` with the weights that scored best, and `last.ckpt` with all state of training.

    Lightning's own saves after a step, when a validation may still be due; it cannot save at a
    signal; and it forgets the best score if the folder has moved. This one saves `last.ckpt` just
    before a step: as an epoch starts, every `checkpoint_minutes`, and after a signal to stop.
    """

    def __init__(self, dirpath: str | Path | None = None, run_folder: Path | None = None) -> None:
        """In a `run_folder`, the best validation's results are kept, to be scored only once."""
        super().__init__(
            run_folder / names.CHECKPOINTS if run_folder else dirpath,
            mode="max",
            save_on_train_epoch_end=False,
            enable_version_counter=not run_folder,
        )
        self.run_folder, self.progress, self.signal = run_folder, Progress(), 0
        self._saving_last = False

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        self._callers_handler = signal.getsignal(signal.SIGTERM)
        if stage == "fit":
            self.monitor, self.save_top_k = module.settings.monitor, 0  # 0: no warning of files
            super().setup(trainer, module, stage)
            self.progress, self.signal, self.save_top_k = Progress(), 0, 1

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self._choose_paths(trainer)
        self._saved_at = time.monotonic()
        _handle(STOP_SIGNALS, self._note_signal)

    def on_train_batch_start(self, trainer: Trainer, module: Any, batch: Any, index: int) -> None:
        # Lightning counts the step before which a run was saved twice once it is resumed.
        loop = trainer.fit_loop.epoch_loop
        loop.batch_progress.total.ready = loop.batch_progress.total.completed + 1
        loop._batches_that_stepped = trainer.global_step
        if index % trainer.accumulate_grad_batches:
            return
        minutes = (time.monotonic() - self._saved_at) / 60
        new_epoch = trainer.current_epoch > self.progress.epoch
        stop, due = self.signal, new_epoch or minutes >= module.settings.checkpoint_minutes
        if trainer.world_size > 1:
            flags = torch.tensor([stop, due], device=module.device)
            stop, due = trainer.strategy.reduce(flags, reduce_op="max").tolist()
        if stop or due:
            self.progress.epoch, self.progress.batch = trainer.current_epoch, index
            self._save_last(trainer, module, stop)

    def on_train_batch_end(
        self, trainer: Trainer, module: Any, outputs: Any, batch: Any, index: int
    ) -> None:
        # Lightning validates before an early stop, but not after the last step as such.
        in_last_epoch = trainer.current_epoch + 1 == trainer.max_epochs
        is_last = in_last_epoch and index + 1 == trainer.num_training_batches
        trainer.should_stop |= is_last or trainer.global_step == trainer.max_steps

    def on_validation_start(self, trainer: Trainer, module: Any) -> None:
        if trainer.state.fn != "fit":
            self.on_test_start(trainer, module)

    def on_test_start(self, trainer: Trainer, module: Any) -> None:
        # Lightning's handler would have the process go on, or wait for ever for the other ones.
        _handle([signal.SIGTERM], self._callers_handler)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        """`last.ckpt` is saved when the next epoch starts."""

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.state.fn != "fit" or trainer.sanity_checking:
            return
        if not math.isfinite(module.scores["loss"]):
            raise Diverged
        if module.valid_score >= self.progress.best_score:  # Of equal scores the later wins.
            self.progress.best_score = module.valid_score
            self._save_best(trainer, module, trainer.current_epoch + 1)
            if self.run_folder and trainer.is_global_zero:
                results = {"scores": module.scores, "predictions": module.predictions}
                write_text(self.run_folder / names.BEST_VALIDATION, json.dumps(results))

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        if self.progress.best_score == -math.inf:  # Training stopped before any validation.
            self._save_best(trainer, module, trainer.current_epoch)
        self.progress.epoch, self.progress.batch = trainer.current_epoch, 0
        self.progress.finished = True
        self._save_last(trainer, module, self.signal)

    def on_fit_end(self, trainer: Trainer, module: Any) -> None:
        if self.signal:  # It came during the last save.
            raise SystemExit(128 + self.signal)

    def state_dict(self) -> dict[str, Any]:
        return {}  # Lightning's holds absolute paths. `progress` has all that is needed.

    def on_save_checkpoint(self, trainer: Trainer, module: Any, stored: dict[str, Any]) -> None:
        stored["progress"] = asdict(self.progress)
        if self._saving_last:
            keep_latest_weights(stored)

    def on_load_checkpoint(self, trainer: Trainer, module: Any, stored: dict[str, Any]) -> None:
        if trainer.state.fn == "fit" and "progress" in stored:
            self.progress = Progress(**stored["progress"] | {"finished": False})

    def _choose_paths(self, trainer: Trainer) -> None:
        """Names that no other run's checkpoints have, or else those of the run that is resumed."""
        resumed = Path(trainer.ckpt_path or "").resolve()
        for version in (None, *range(1, 1000)):
            best, last = (Path(self.format_checkpoint_name({}, n, version)) for n in (BEST, LAST))
            taken = best.exists() or last.exists()
            if last == resumed or not (taken and self._enable_version_counter):
                break
        self._best, self.last_model_path = trainer.strategy.broadcast((str(best), str(last)))
        earlier = resumed.with_name(resumed.name.replace(LAST, BEST))
        if self.progress.best_score > -math.inf and earlier != resumed and earlier.exists():
            self._note_best(str(earlier))

    def _note_best(self, path: str) -> None:
        self.best_model_path, self.best_model_score = path, torch.tensor(self.progress.best_score)

    def _save_best(self, trainer: Trainer, module: Any, epoch: int) -> None:
        require_finite(module)
        if self.run_folder and trainer.is_global_zero:
            (self.run_folder / names.BEST_VALIDATION).unlink(missing_ok=True)
        self.progress.best_epoch = epoch
        if self.run_folder or not trainer.fast_dev_run:
            trainer.save_checkpoint(self._best, weights_only=True)
            self._note_best(self._best)

    def _save_last(self, trainer: Trainer, module: Any, stop: int) -> None:
        require_finite(module)
        if self.run_folder or not trainer.fast_dev_run:
            self._saving_last = True
            trainer.save_checkpoint(self.last_model_path, weights_only=False)
            self._saving_last, self._saved_at = False, time.monotonic()
        if stop:
            how = f"hydra.run.dir={self.run_folder}" if self.run_folder else "it as ckpt_path"
            log.info(f"Interrupted, and saved {self.last_model_path}. To resume, add {how}")
            raise SystemExit(128 + stop)  # Lightning would exit with 0 after SIGTERM.

    def _note_signal(self, number: int, _: Any) -> None:
        if self.signal == number == signal.SIGINT:  # A second Ctrl-C doesn't wait for the save.
            raise SystemExit(128 + number)
        self.signal = self.signal or number


def _handle(signals: list[Any], handler: Any) -> None:
    """Until Lightning's loop ends and restores the handlers that it found."""
    if threading.current_thread() is threading.main_thread():
        for number in signals:
            signal.signal(number, handler)


class CheckpointFiles(TorchCheckpointIO):
    """Has Lightning write local files whole or not at all, and read no pickled code."""

    def save_checkpoint(
        self, stored: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        if "://" in str(path):
            return super().save_checkpoint(stored, path, storage_options)
        return checkpoint.save(stored, Path(path))

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        if "://" in str(path):
            return super().load_checkpoint(path, weights_only=True)
        return checkpoint.load(Path(path))


def use_safe_files(trainer: Trainer) -> None:
    """Unless the Trainer was given a plugin for checkpoint files."""
    if type(trainer.strategy.checkpoint_io) is TorchCheckpointIO:
        trainer.strategy.checkpoint_io = CheckpointFiles()
