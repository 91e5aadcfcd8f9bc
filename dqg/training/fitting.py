"""Training a run's model, from its start or from where it was stopped."""

import logging
from pathlib import Path

import torch.distributed
from pytorch_lightning import Callback, seed_everything

from dqg.api import Model
from dqg.config.settings import Settings
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.model.building import build_network
from dqg.runs import checkpoint
from dqg.training.analysis import analysis_callbacks
from dqg.training.averaging import WeightAverage
from dqg.training.checkpoints import CheckpointFiles, Checkpoints, Progress
from dqg.training.data import GraphData
from dqg.training.loggers import RunLogger
from dqg.training.module import QuestionModule
from dqg.training.plateau import Plateau
from dqg.training.schedule import Schedule
from dqg.training.speed import Speed
from dqg.training.start import starting_model
from dqg.training.trainer import make_trainer

log = logging.getLogger(__name__)


def fit(
    settings: Settings, stores: dict[Split, GraphStore], folder: Path, logger: RunLogger
) -> Progress:
    """All processes call this. When it returns, they no longer depend on each other."""
    seed_everything(settings.seed, verbose=False)
    last = folder / checkpoint.LAST
    if resuming := last.exists():
        vocabulary, progress = _left_off(last)
        if progress.finished:
            return progress
        log.info(f"Resuming at batch {progress.batch + 1} of epoch {progress.epoch + 1}")
        model = Model(settings, vocabulary, build_network(settings, vocabulary))
    else:
        model, progress = starting_model(settings, stores["train"]), Progress()

    callbacks: list[Callback] = [
        Checkpoints(folder, settings.checkpoint_minutes, progress),
        *analysis_callbacks(stores, folder, settings.analysis),
        Plateau(settings.optimizer.plateau_decay, settings.patience),
        Schedule(settings.optimizer.warmup_steps, settings.optimizer.linear_decay),
        Speed(),
    ]
    if settings.optimizer.average_decay:  # Last, so that the others see the average.
        callbacks.append(WeightAverage(settings.optimizer.average_decay))
    trainer = make_trainer(
        settings.trainer, callbacks=callbacks, logger=logger, plugins=CheckpointFiles()
    )
    data = GraphData(model, stores, start=(progress.epoch, progress.batch))
    trainer.fit(QuestionModule(model), data, ckpt_path=last if resuming else None)
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
    if not progress.finished and trainer.is_global_zero:  # max_epochs=0 scores the model untrained.
        model.save(folder / checkpoint.BEST)
    return progress


def _left_off(last: Path) -> tuple[Vocabulary, Progress]:
    try:
        stored = checkpoint.load(last)
    except checkpoint.Damaged as error:
        raise DqgError(
            f"{error}; best.ckpt is untouched. Delete the file to train afresh"
        ) from error
    return Vocabulary.from_dict(stored["dqg"]["vocabulary"]), Progress(**stored["progress"])
