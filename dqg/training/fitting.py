"""What `train.py` does with Lightning: build a Trainer from the settings, and fit."""

import inspect
import logging
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import Logger

from dqg.config.settings import Settings
from dqg.data.vocabulary import Vocabulary
from dqg.devices import working_device
from dqg.errors import DqgError
from dqg.runs import checkpoint, names
from dqg.training.analysis_callbacks import AnalysisCallback
from dqg.training.checkpoints import Checkpoints, Progress
from dqg.training.components import build, call, with_objects
from dqg.training.data import GraphDataModule
from dqg.training.hardware import check_slurm, check_trainer, choose_accelerator, describe_hardware
from dqg.training.loggers import MetricsLogger, RunInfo
from dqg.training.module import QuestionModule
from dqg.training.optimizer import optimizer_for
from dqg.training.schedule import schedule_for

log = logging.getLogger(__name__)


def fit(trainer: Trainer, data: GraphDataModule, folder: Path) -> tuple[QuestionModule, Progress]:
    """Train from the start, or from the folder's `last.ckpt`. It leaves `best.ckpt` there."""
    settings, last = data.settings, folder / names.LAST
    if resuming := last.exists():
        vocabulary, trained_on, progress = _left_off(last)
        module = QuestionModule.for_stored_weights(settings, vocabulary)
        if progress.finished:
            module.trained_on = trained_on
            module.note_training_data(data)
            return module, progress
        log.info(f"Resuming at batch {progress.batch + 1} of epoch {progress.epoch + 1}")
    else:
        module = QuestionModule(settings, data.vocabulary)

    # Lightning counts an interval within an epoch, and refuses a longer one, unless told not to.
    interval, batches = (
        trainer.val_check_interval,
        -(-len(data.training_store) // settings.batch_size),
    )
    limit = trainer.limit_train_batches
    batches = min(batches, limit if isinstance(limit, int) else int(limit * batches))
    if isinstance(interval, int) and interval > batches:
        trainer.check_val_every_n_epoch = None

    trainer.fit(module, data, ckpt_path=last if resuming else None)
    if not (folder / names.BEST).exists():  # With max_epochs=0, the model is scored untrained.
        trainer.save_checkpoint(folder / names.BEST, weights_only=True)
    return module, trainer.checkpoint_callback.progress  # type: ignore[union-attr]


def build_trainer(settings: Settings, run: RunInfo) -> Trainer:
    """It writes nothing yet, so a fault in these settings is refused before any work."""
    callbacks: list[Callback] = [Checkpoints(run_folder=run.folder)]
    for name, component in settings.callbacks.items():
        if component:
            callbacks.append(_of_kind(f"callbacks.{name}", component, Callback))
    if settings.analysis.mode == "off":
        callbacks = [each for each in callbacks if not isinstance(each, AnalysisCallback)]
    loggers = [MetricsLogger(run.folder), *_loggers(settings, run)]
    options = {"default_root_dir": run.folder, **settings.trainer}
    trainer = trainer_for(options, callbacks=callbacks, logger=loggers)

    check_slurm(trainer)
    if settings.batch_size < trainer.world_size:
        raise DqgError(
            f"batch_size is over all devices, so it must be {trainer.world_size} or more"
        )
    # A trial on one weight finds a misspelt argument now, not after the graphs are built.
    optimizer = optimizer_for([torch.zeros(2, 2)], settings.optimizer, trainer.precision)
    schedule_for(optimizer, settings, steps=100, steps_per_epoch=10)
    return trainer


def trainer_for(options: dict[str, Any], **objects: Any) -> Trainer:
    """From the `trainer` settings. It says which device it uses, once that has been tried."""
    for key in options.keys() - inspect.signature(Trainer).parameters.keys():
        raise DqgError(f"nothing reads the setting 'trainer.{key}'")
    defaults = {
        "enable_progress_bar": sys.stdout.isatty(),
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "log_every_n_steps": 10,
    }
    arguments = defaults | {key: with_objects(value) for key, value in options.items()}
    arguments["accelerator"] = choose_accelerator(arguments.get("accelerator", "auto"))
    trainer: Trainer = call("trainer", Trainer, **arguments, **objects)
    check_trainer(trainer)
    if getattr(trainer.strategy, "_start_method", "popen") != "popen":
        raise DqgError("trainer.strategy: the results would end with its processes; use ddp")
    working_device(trainer.strategy.root_device)
    if trainer.is_global_zero:
        log.info(describe_hardware(trainer))
    return trainer


def _loggers(settings: Settings, run: RunInfo) -> list[Logger]:
    """`logger` may itself describe one, and each section inside it describes another."""
    own = {key: value for key, value in settings.logger.items() if not _is_component(value)}
    components = {f"logger.{k}": value for k, value in settings.logger.items() if k not in own}
    if own.get("_target_"):
        components["logger"] = own
    elif idle := [key for key, value in own.items() if value is not None]:
        hint = "".join(f"; did you mean {name}.{idle[0]}?" for name in list(components)[:1])
        raise DqgError(f"nothing reads the setting 'logger.{idle[0]}'{hint}")
    return [
        _of_kind(section, component, Logger, run=run, save_dir=str(run.folder))
        for section, component in components.items()
    ]


def _is_component(value: Any) -> bool:
    return isinstance(value, dict) and "_target_" in value


def _of_kind(section: str, component: dict[str, Any], kind: type, **offered: Any) -> Any:
    built = build(section, component, **offered)
    if not isinstance(built, kind):
        raise DqgError(
            f"{section}._target_={component['_target_']} is no pytorch_lightning {kind.__name__}"
        )
    return built


def _left_off(last: Path) -> tuple[Vocabulary, np.ndarray | None, Progress]:
    try:
        stored = checkpoint.load(last)
    except checkpoint.Damaged as error:
        raise DqgError(
            f"{error}; best.ckpt is untouched. Delete the file to train afresh"
        ) from error
    found = checkpoint.unpack(stored, last)
    return Vocabulary.from_dict(found.vocabulary), found.trained_on, Progress(**stored["progress"])
