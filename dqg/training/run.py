"""A whole run: data, training, and the scores of the best checkpoint."""

import logging

from pytorch_lightning import Callback, Trainer, seed_everything
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities.exceptions import SIGTERMException

from dqg.analysis.explainers import find_explainer
from dqg.analysis.subject import fixed_subset
from dqg.data.cache import describe
from dqg.data.sources import Split
from dqg.errors import DqgError
from dqg.inference import checkpoint
from dqg.inference.assembly import check_network
from dqg.inference.components import check, instantiate
from dqg.inference.settings import Settings
from dqg.training import studying
from dqg.training.analysis import analysis_callbacks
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


def check_settings(settings: Settings) -> None:
    """Refuse a misspelt setting before the graphs are built, not when its turn comes."""
    check_network(settings)
    check("logger", settings.logger, Logger, ["save_dir"])
    make_trainer(resolve(settings.trainer), logger=False)
    for name in (settings.analysis.explainer, *settings.analysis.explainers):
        find_explainer(name)
    if settings.init_from:
        checkpoint.read(settings.init_from)


def train(settings: Settings, folder: RunFolder) -> Scored:
    """Return all the run's metrics, and its predictions on test or, without it, on valid."""
    settings = settings.model_copy(update={"trainer": resolve(settings.trainer)})
    folder.check_free()
    stores = open_splits(settings, "train", "valid", test=settings.test)
    data_report = describe(stores)

    seed_everything(settings.seed, verbose=False)
    model = starting_model(settings, stores["train"])
    checkpoints = Checkpoints(folder.path)
    analysis = analysis_callbacks(stores, folder.path, settings.analysis)
    trainer = _trainer(settings, folder, [checkpoints, *analysis])
    folder.claim(settings)
    folder.write_json("data.json", data_report)
    try:
        trainer.fit(QuestionModule(model), GraphData(model, stores))
    except SIGTERMException:  # Lightning would exit with status 0, as if the run had finished.
        raise DqgError(f"training was terminated, so {folder.path} has no scores") from None
    model.network.zero_grad()

    log.info(f"Scoring the best checkpoint, from epoch {checkpoints.best_epoch}")
    model.network.load_state_dict(checkpoint.read(folder.path).weights)
    metrics: dict[str, float] = {
        "train/best_epoch": checkpoints.best_epoch,
        "train/epochs": trainer.current_epoch,
    }
    last: Split = "test" if "test" in stores else "valid"
    if last == "test":
        scored = score_split(model, "valid", stores["valid"])
        folder.write_lines("predictions.valid.jsonl", scored.predictions)
        metrics |= scored.metrics
    scored = score_split(
        model, last, stores[last], analysis if settings.analysis.mode == "quick" else None
    )
    metrics |= scored.metrics
    folder.write_lines("predictions.jsonl", scored.predictions)
    folder.write_json("metrics.json", dict(sorted(metrics.items())))

    if settings.analysis.mode == "full":
        study = studying.open_study(model, fixed_subset(stores[last], None))
        studying.probe(study, folder.path)
        studying.explain(study, folder.path)
    return Scored(metrics, scored.predictions)


def _trainer(settings: Settings, folder: RunFolder, callbacks: list[Callback]) -> Trainer:
    stopping = EarlyStopping(settings.monitor, mode="max", patience=settings.patience, strict=False)
    callbacks = [*callbacks, Speed(), stopping]
    if settings.optimizer.average_decay:  # Last, so that the others see the average.
        callbacks.append(WeightAverage(settings.optimizer.average_decay))
    logger = instantiate("logger", settings.logger, Logger, save_dir=str(folder.path))
    return make_trainer(settings.trainer, callbacks=callbacks, logger=logger)
