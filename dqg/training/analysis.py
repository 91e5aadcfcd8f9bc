"""Probing and explaining as Lightning callbacks."""

import logging
from abc import abstractmethod
from pathlib import Path
from typing import Any

import pandas as pd
from pytorch_lightning import Callback, Trainer

from dqg.analysis.frozen import fixed_subset
from dqg.analysis.results import Tables
from dqg.analysis.study import Study
from dqg.api import Model
from dqg.config.analysis import AnalysisSettings
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.report.studies import write_explanations, write_tables
from dqg.report.tables import write_table
from dqg.runs.names import EXPLANATIONS, PROBES

log = logging.getLogger(__name__)

EPOCH_RESAMPLES = 200
LOGGED_LABELS = 8  # the most frequent; epochs.csv has all
LOGGED_METRICS = ("f1", "average_precision", "log_likelihood", "bleu4")


class AnalysisCallback(Callback):
    """Studies a copy of the model on a fixed subset of the split that was just scored.

    In `fit`, each validation adds to `epochs.csv`. In `validate` and `test`, it writes the tables.
    """

    subfolder: str

    def __init__(
        self, stores: dict[Split, GraphStore], folder: Path, settings: AnalysisSettings
    ) -> None:
        self.stores, self.folder = stores, folder / self.subfolder
        self.settings = settings.model_copy(
            update={
                "probe_examples": settings.epoch_probe_examples,
                "explain_examples": settings.epoch_explain_examples,
                "explainers": [settings.explainer],
                "questions": False,
                "resamples": min(settings.resamples, EPOCH_RESAMPLES),
            }
        )

    @abstractmethod
    def analyse(self, study: Study) -> tuple[Tables, pd.DataFrame, dict[str, float]]:
        """All tables, this epoch's rows for `epochs.csv`, and the figures to log."""

    def on_validation_epoch_end(self, trainer: Trainer, module: Any) -> None:
        if not trainer.sanity_checking:
            self._run(trainer, module, "valid")

    def on_test_epoch_end(self, trainer: Trainer, module: Any) -> None:
        self._run(trainer, module, "test")

    def _run(self, trainer: Trainer, module: Any, split: Split) -> None:
        """The other processes wait for the first when they next exchange anything."""
        try:
            if trainer.is_global_zero:
                self._study(trainer, module, split)
        except Exception as error:  # Nothing here is worth the training that it would end.
            log.warning(f"No {self.subfolder} this time, as the analysis failed: {error!r}")

    def _study(self, trainer: Trainer, module: Any, split: Split) -> None:
        model: Model = module.bundle
        size = max(self.settings.epoch_probe_examples, self.settings.epoch_explain_examples)
        study = Study(model.frozen(), fixed_subset(self.stores[split], size), self.settings)
        tables, rows, figures = self.analyse(study)
        module.log_dict(figures, rank_zero_only=True)
        if trainer.state.fn != "fit":
            write_tables(self.folder, tables)
            write_explanations(self.folder, study)
        elif len(rows):
            rows.insert(0, "epoch", trainer.current_epoch)
            rows.insert(1, "step", trainer.global_step)
            self._add_to_history(rows, trainer.global_step)

    def _add_to_history(self, rows: pd.DataFrame, step: int) -> None:
        path = self.folder / "epochs.csv"
        if path.exists():  # A resumed run may have passed this step before.
            earlier = pd.read_csv(path, keep_default_na=False, na_values=[""])
            rows = pd.concat([earlier[earlier["step"] < step], rows])
        write_table(path, rows)


class Probes(AnalysisCallback):
    subfolder = PROBES

    def analyse(self, study: Study) -> tuple[Tables, pd.DataFrame, dict[str, float]]:
        tables, parts = study.probe(in_depth=False), []
        if (nodes := tables.get("nodes")) is not None:
            parts.append(nodes.assign(probe=nodes["feature"] + "_" + nodes["probe"], logged=True))
        if (edges := tables.get("edges")) is not None:
            frequent = edges["label"].isin(edges["label"].unique()[:LOGGED_LABELS])
            parts.append(edges.assign(probe="without_" + edges["label"], logged=frequent))
        if not parts:
            return tables, pd.DataFrame(), {}
        rows = pd.concat(parts, ignore_index=True)
        rows = rows.drop(columns=["feature", "label", "tag", "nodes", "relevant"], errors="ignore")
        logged = rows[rows["logged"] & rows["metric"].isin(LOGGED_METRICS)].itertuples()
        figures = {f"probes/{row.probe}/{row.metric}": row.change for row in logged}
        return tables, rows.drop(columns="logged"), figures


class Explanations(AnalysisCallback):
    subfolder = EXPLANATIONS

    def analyse(self, study: Study) -> tuple[Tables, pd.DataFrame, dict[str, float]]:
        tables = study.explain(in_depth=False)
        if "edge_weights" not in tables:
            return tables, pd.DataFrame(), {}
        rows = tables["edge_weights"].query("tag == 'all'").drop(columns="tag")
        frequent = rows.nlargest(LOGGED_LABELS, "edges").itertuples()
        return tables, rows, {f"explanations/{row.label}": row.per_edge for row in frequent}


def analysis_callbacks(
    stores: dict[Split, GraphStore], folder: Path, settings: AnalysisSettings
) -> list[Callback]:
    kinds = () if settings.mode == "off" else (Probes, Explanations)
    return [kind(stores, folder, settings) for kind in kinds]
