"""A whole run: data, training, the best checkpoint's scores, and analysis.

Each stage leaves its result in the run folder, and the same command skips those that are there.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dqg.analysis.explainers import find_explainer
from dqg.analysis.frozen import fixed_subset
from dqg.api import Model
from dqg.config.components import check, instantiate
from dqg.config.settings import Settings
from dqg.data.describing import describe
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.model.building import check_network
from dqg.runs import checkpoint
from dqg.runs.folder import RunFolder
from dqg.runs.names import DATA, METRICS, PREDICTIONS, RECORD
from dqg.runs.record import RunRecord
from dqg.training import studying
from dqg.training.analysis import analysis_callbacks
from dqg.training.checkpoints import Progress
from dqg.training.data import open_splits
from dqg.training.fitting import fit
from dqg.training.loggers import RunInfo, RunLogger
from dqg.training.reporting import end_with_report
from dqg.training.scoring import score_split
from dqg.training.trainer import make_trainer, resolve

log = logging.getLogger(__name__)


def check_settings(settings: Settings) -> None:
    """Refuse a misspelt setting before the graphs are built, not when its turn comes."""
    check_network(settings)
    check("logger", settings.logger, RunLogger, ["run"])
    processes = make_trainer(resolve(settings.trainer), logger=False).world_size
    if settings.batch_size < processes:
        raise DqgError(f"batch_size is the total over devices, so it must be {processes} or more")
    for name in (settings.analysis.explainer, *settings.analysis.explainers):
        find_explainer(name)
    if settings.init_from:
        checkpoint.read(settings.init_from)


def train(settings: Settings, folder: RunFolder, name: str, group: str | None = None) -> bool:
    """Return whether this is the first process, which alone writes files, scores and analyses."""
    earlier = folder.record()
    trainer = resolve(settings.trainer, earlier.config["trainer"] if earlier else None)
    settings = settings.model_copy(update={"trainer": trainer})
    config = settings.model_dump(mode="json")
    if earlier:  # A run from before a setting existed had its default.
        earlier.config = Settings.check(earlier.config).model_dump(mode="json")
    if earlier and (difference := earlier.other_setting(config)):
        raise folder.taken(difference)
    first = make_trainer(trainer, logger=False).is_global_zero
    if not first:
        logging.getLogger("dqg").setLevel(logging.ERROR)

    stores = open_splits(settings, "train", "valid", test=settings.test)
    hashes = {str(split): store.content_hash() for split, store in stores.items()}
    if earlier and earlier.data != hashes:
        raise folder.taken("other data in these files")
    given = {str(split): store.annotation_hash for split, store in stores.items()}
    if earlier and earlier.annotations and earlier.annotations != given:
        raise folder.taken("other titles, roles or graphs in these files")
    record = earlier or RunRecord(seed=settings.seed, data=hashes, annotations=given, config=config)
    info = RunInfo(folder.path, record.id, name, group, config)
    run = Run(settings, stores, folder, instantiate("logger", settings.logger, RunLogger, run=info))
    if record.finished:
        log.info("This run has finished already. `dqg probe` and `dqg explain` analyse it afresh.")
    elif first:
        record.config = config  # with any change that is allowed
        with run.writing(record, new=earlier is None):
            run.complete()
    elif not run.scored:
        fit(settings, stores, folder.path, run.logger)
    return first


@dataclass
class Run:
    settings: Settings
    stores: dict[Split, GraphStore]
    folder: RunFolder
    logger: RunLogger

    @contextmanager
    def writing(self, record: RunRecord, new: bool) -> Iterator[None]:
        with self.folder.locked():
            if new:
                self.folder.check_free()  # Another run may have come while the graphs were built.
            elif changes := record.note_changes():
                log.warning(f"Resuming with other software, which may change the result: {changes}")
            self.folder.write_json(RECORD, record.model_dump())
            self.folder.write_config(self.settings)
            self.folder.write_json(DATA, describe(self.stores))
            try:
                yield
                record.finished = True
                self.folder.write_json(RECORD, record.model_dump())
            finally:
                self.logger.close(succeeded=record.finished)

    @property
    def scored(self) -> bool:
        """Then it never trains again, so the scores stay those of the checkpoint beside them."""
        return (self.folder.path / METRICS).exists()

    def complete(self) -> None:
        settings, folder = self.settings, self.folder.path
        if not (self.scored or (folder / checkpoint.LAST).exists()):
            self.logger.path.unlink(missing_ok=True)  # the curves of an attempt that left nothing
        progress = None if self.scored else fit(settings, self.stores, folder, self.logger)
        _, vocabulary, weights = checkpoint.read(folder)
        model = Model.from_weights(settings, Vocabulary.from_dict(vocabulary), weights)
        split: Split = "test" if "test" in self.stores else "valid"
        if progress:
            self._score(model, split, progress)
        rows = fixed_subset(self.stores[split], None)
        try:
            if settings.analysis.mode == "full":
                study = studying.open_study(model, rows)
                studying.probe(study, folder)
                studying.explain(study, folder)
        except Exception as error:
            log.debug("The analysis failed", exc_info=True)
            raise DqgError(
                f"the model and its scores are in {folder}, but its analysis failed: {error!r}"
            ) from error
        finally:
            end_with_report(folder, settings, rows)

    def _score(self, model: Model, split: Split, progress: Progress) -> None:
        log.info(f"Scoring the best checkpoint, from epoch {progress.best_epoch}")
        metrics: dict[str, float] = {
            "train/best_epoch": progress.best_epoch,
            "train/epochs": progress.epoch,
        }
        if split == "test":
            scored = score_split(model, "valid", self.stores["valid"])
            self.folder.write_lines("predictions.valid.jsonl", scored.predictions)
            metrics |= scored.metrics
        analysis = self.settings.analysis
        callbacks = analysis_callbacks(self.stores, self.folder.path, analysis)
        scored = score_split(
            model, split, self.stores[split], callbacks if analysis.mode == "quick" else None
        )
        self.folder.write_lines(PREDICTIONS, scored.predictions)
        self.folder.write_json(METRICS, dict(sorted((metrics | scored.metrics).items())))
