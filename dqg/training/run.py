"""A whole run: data, training, and the scores of the best checkpoint."""

import logging

from pytorch_lightning import Callback, seed_everything
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.loggers import Logger

from dqg.data.cache import describe
from dqg.inference import checkpoint
from dqg.inference.components import instantiate
from dqg.inference.settings import Settings
from dqg.training.averaging import WeightAverage
from dqg.training.checkpoints import Checkpoints
from dqg.training.data import GraphData, open_splits
from dqg.training.folder import RunFolder
from dqg.training.module import QuestionModule
from dqg.training.scoring import Scored, score_split
from dqg.training.speed import Speed
from dqg.training.start import starting_model
from dqg.training.trainer import make_trainer, resolve

log = logging.getLogger(__name__)


def train(settings: Settings, folder: RunFolder) -> Scored:
    """Return all the run's metrics, and its predictions on test or, without it, on valid."""
    settings = settings.model_copy(update={"trainer": resolve(settings.trainer)})
    folder.check_free()
    stores = open_splits(settings, "train", "valid", test=settings.test)
    data_report = describe(stores)

    seed_everything(settings.seed, verbose=False)
    model = starting_model(settings, stores["train"])
    module, checkpoints = QuestionModule(model), Checkpoints(folder.path)
    stopping = EarlyStopping(settings.monitor, mode="max", patience=settings.patience, strict=False)
    callbacks: list[Callback] = [checkpoints, Speed(), stopping]
    if settings.optimizer.average_decay:  # Last, so that the others see the average.
        callbacks.append(WeightAverage(settings.optimizer.average_decay))
    logger = instantiate("logger", settings.logger, Logger, save_dir=str(folder.path))
    trainer = make_trainer(settings.trainer, callbacks=callbacks, logger=logger)

    folder.claim(settings)
    folder.write_json("data.json", data_report)
    trainer.fit(module, GraphData(model, stores))

    log.info(f"Scoring the best checkpoint, from epoch {checkpoints.best_epoch}")
    model.network.load_state_dict(checkpoint.read(folder.path).weights)
    scored = score_split(model, "valid", stores["valid"])
    metrics = scored.metrics | {
        "train/best_epoch": checkpoints.best_epoch,
        "train/epochs": trainer.current_epoch,
    }
    if "test" in stores:
        folder.write_lines("predictions.valid.jsonl", scored.predictions)
        scored = score_split(model, "test", stores["test"])
        metrics |= scored.metrics
    folder.write_lines("predictions.jsonl", scored.predictions)
    folder.write_json("metrics.json", dict(sorted(metrics.items())))
    return Scored(metrics, scored.predictions)
