"""Probing and explaining as callbacks, for any Trainer that runs a QuestionModule."""

import logging
from abc import abstractmethod
from pathlib import Path
from typing import Any

import pandas as pd
from pytorch_lightning import Callback, Trainer

from dqg.analysis.epoch_probes import probe_epoch
from dqg.analysis.epochs import explain_epoch
from dqg.analysis.frozen import fixed_subset
from dqg.analysis.results import Tables
from dqg.analysis.study import Study
from dqg.api import Model
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.report.studies import write_explanations, write_tables
from dqg.report.tables import read_table, write_table
from dqg.runs.names import EPOCHS, EXPLANATIONS, PROBES
from dqg.training.data import GraphDataModule
from dqg.training.loggers import log_figures

log = logging.getLogger(__name__)

Findings = tuple[Tables, pd.DataFrame, dict[str, float]]  # tables, rows of epochs.csv, figures


class AnalysisCallback(Callback):
    """Studies a copy of the model on a fixed subset of the split that was just scored, with the
    module's `analysis` settings.

    In `fit`, each validation logs figures and adds to `epochs.csv`. In `validate` and `test`, it
    writes all tables. They go in a subfolder of `folder`, by default the Trainer's `log_dir`.
    """

    subfolder: str

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = folder

    @abstractmethod
    def analyse(self, study: Study, final: bool) -> Findings:
        """`final` asks for all tables, and not only for what is logged."""

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        if stage != "predict" and not isinstance(trainer.datamodule, GraphDataModule):
            raise DqgError(f"{type(self).__name__} needs the Trainer to be given a GraphDataModule")
        self._folder = Path(self.folder or trainer.log_dir or trainer.default_root_dir)

    def on_validation_epoch_end(self, trainer: Trainer, module: Any) -> None:
        if not trainer.sanity_checking:
            self._run(trainer, module, "valid")

    def on_test_epoch_end(self, trainer: Trainer, module: Any) -> None:
        self._run(trainer, module, trainer.datamodule.test_split)

    def write(self, model: Model, store: GraphStore, folder: Path) -> dict[str, float]:
        """Write the tables for this subset, and return the figures."""
        tables, _, figures = self.analyse(study := _study(model, store), final=True)
        write_tables(folder / self.subfolder, tables)
        write_explanations(folder / self.subfolder, study)
        return figures

    def _run(self, trainer: Trainer, module: Any, split: Split) -> None:
        """Only the first process works. The others wait for it at their next exchange."""
        if not trainer.is_global_zero:
            return
        model, store = module.as_model(), trainer.datamodule.scored(split)
        if trainer.state.fn != "fit":
            log_figures(module, self.write(model, store, self._folder))
            return
        try:
            _, rows, figures = self.analyse(_study(model, store), final=False)
            log_figures(module, figures)
            if len(rows):
                self._add_to_history(rows, trainer.current_epoch, trainer.global_step)
        except Exception as error:  # Nothing here is worth the training that it would end.
            log.warning(f"No {self.subfolder} this time, as the analysis failed: {error!r}")

    def _add_to_history(self, rows: pd.DataFrame, epoch: int, step: int) -> None:
        rows.insert(0, "epoch", epoch)
        rows.insert(1, "step", step)
        path = self._folder / self.subfolder / EPOCHS
        if path.exists():  # A resumed run may have passed this step before.
            earlier = read_table(path)
            rows = pd.concat([earlier[earlier["step"] < step], rows])
        write_table(path, rows)


class Probing(AnalysisCallback):
    """What the model loses without each node feature and each edge label."""

    subfolder = PROBES

    def analyse(self, study: Study, final: bool) -> Findings:
        return probe_epoch(study.frozen, study.rows, study.settings, final)


class Explaining(AnalysisCallback):
    """The weight that the default explainer gives to the edges of each label."""

    subfolder = EXPLANATIONS

    def analyse(self, study: Study, final: bool) -> Findings:
        return explain_epoch(study)


def _study(model: Model, store: GraphStore) -> Study:
    settings = model.settings.analysis
    size = max(settings.epoch_probe_examples, settings.epoch_explain_examples)
    return Study(model.frozen(), fixed_subset(store, size), settings)
