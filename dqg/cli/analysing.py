"""The full analysis of a split: the end of a run, `dqg probe` and `dqg explain`."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dqg.analysis.extremes import worst_and_best
from dqg.analysis.frozen import fixed_subset
from dqg.analysis.results import Tables
from dqg.analysis.study import Study
from dqg.api import Model
from dqg.data.overlap import is_among, store_hashes
from dqg.data.splits import open_splits, source_of
from dqg.data.store import GraphStore
from dqg.report.studies import write_explanations, write_resamples, write_tables
from dqg.runs.folder import RunFolder
from dqg.runs.names import EXPLANATIONS, PROBES

log = logging.getLogger(__name__)

ROWS_SHOWN = 7


def open_study(model: Model, store: GraphStore) -> Study:
    """With a stand-in only if the run's training file is still there to fit it on."""
    settings = model.settings
    file = settings.data.get("train")
    trainable = source_of(settings).has("train") and (not file or Path(file).exists())
    training = partial(_training_rows, model) if trainable else None
    return Study(model.frozen(), fixed_subset(store, None), settings.analysis, training)


def probe(study: Study, folder: RunFolder) -> dict[str, str]:
    """Write and show the probes' tables. If there are none, return the reasons."""
    tables = study.probe()
    _write(folder.path / PROBES, tables, study)
    metric = "average_precision" if study.frozen.selects else "log_likelihood"
    change = ["change", "change_low", "change_high"]
    for name, columns in (
        ("nodes", ["feature", "probe", *change]),
        ("edges", ["label", "edges", *change, "beyond_control"]),
    ):
        if name in tables:
            rows = tables[name].query(f"metric == '{metric}'")
            rows = rows[rows["probe"].str.startswith("permuted")] if name == "nodes" else rows
            _show(
                f"Change in {metric} on {len(study.probed_rows):,} examples", rows.filter(columns)
            )
    return {} if tables else tables.skipped


def explain(
    study: Study, folder: RunFolder, lines: list[dict[str, Any]] | None = None
) -> dict[str, str]:
    """Write the explanations and show their fidelity. If there are none, return the reasons.

    With the `lines` of the split's predictions, its worst and best examples are explained too.
    """
    if lines:
        study.extras = worst_and_best(study, lines)
    tables = study.explain(in_depth="fidelity" not in study.left_out)
    _write(folder.path / EXPLANATIONS, tables, study)
    write_explanations(folder.path / EXPLANATIONS, study)
    if "fidelity" in tables:
        rows = tables["fidelity"].query("share == 0.2 and predicted == 'all' and of == of.iloc[0]")
        examples = f"{len(study.explained_rows):,} of {len(study.rows):,} examples"
        columns = ["of", "explainer", "fidelity_plus", "fidelity_minus"]
        _show(f"Fidelity at 20% of edges, on {examples}", rows[columns])
    return {} if tables else tables.skipped


def _write(folder: Path, tables: Tables, study: Study) -> None:
    write_tables(folder, tables)
    if study.settings.keep_resamples:
        write_resamples(folder, tables)


def _training_rows(model: Model) -> pa.RecordBatch | None:
    store = open_splits(model.settings, "train")["train"]
    if model.trained_on is not None:  # The file may also hold examples of valid or test.
        store = store.without(np.flatnonzero(~is_among(store_hashes(store), model.trained_on)))
    return fixed_subset(store, model.settings.analysis.stand_in_examples) if len(store) else None


def _show(heading: str, table: pd.DataFrame) -> None:
    text = table.head(ROWS_SHOWN).to_string(index=False, float_format="{:.2f}".format)
    log.info(f"\n{heading}:\n{text}")
