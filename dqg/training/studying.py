"""The full analysis of a split: the end of a run, `dqg probe` and `dqg explain`."""

import logging
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from dqg.analysis.frozen import fixed_subset
from dqg.analysis.study import Study
from dqg.api import Model
from dqg.config.components import instantiate
from dqg.data.sources import Source
from dqg.report.studies import write_explanations, write_tables
from dqg.runs.names import EXPLANATIONS, PROBES
from dqg.training.data import open_splits
from dqg.training.trainer import scoring_trainer

log = logging.getLogger(__name__)

ROWS_SHOWN = 7


def open_study(model: Model, rows: pa.RecordBatch) -> Study:
    settings = model.settings
    model.to(scoring_trainer(settings.trainer).strategy.root_device)
    trainable = instantiate("data", settings.data, Source).has("train")
    return Study(
        model.frozen(),
        rows,
        settings.analysis,
        partial(_training_rows, model) if trainable else None,
    )


def probe(study: Study, folder: Path) -> dict[str, str]:
    """Write and show the probes' tables. If there are none, return the reasons."""
    tables = study.probe()
    write_tables(folder / PROBES, tables)
    metric = "average_precision" if study.frozen.selects else "log_likelihood"
    change = ["change", "change_low", "change_high"]
    for name, columns in (
        ("nodes", ["feature", "probe", *change, "note"]),
        ("edges", ["label", "edges", *change, "beyond_control"]),
    ):
        if name in tables:
            rows = tables[name].query(f"metric == '{metric}'")
            _show(f"Change in {metric} on {len(study.probed_rows):,} examples", rows[columns])
    return {} if tables else tables.skipped


def explain(study: Study, folder: Path) -> dict[str, str]:
    """Write the explanations and show their fidelity. If there are none, return the reasons."""
    tables = study.explain()
    write_tables(folder / EXPLANATIONS, tables)
    write_explanations(folder / EXPLANATIONS, study)
    if "fidelity" in tables:
        rows = tables["fidelity"].query("share == 0.2 and predicted == 'all' and of == of.iloc[0]")
        examples = f"{len(study.explained_rows):,} of {len(study.rows):,} examples"
        columns = ["of", "explainer", "fidelity_plus", "fidelity_minus"]
        _show(f"Fidelity at 20% of edges, on {examples}", rows[columns])
    return {} if tables else tables.skipped


def _training_rows(model: Model) -> pa.RecordBatch:
    store = open_splits(model.settings, "train")["train"]
    return fixed_subset(store, model.settings.analysis.stand_in_examples)


def _show(heading: str, table: pd.DataFrame) -> None:
    text = table.head(ROWS_SHOWN).to_string(index=False, float_format="{:.2f}".format)
    log.info(f"\n{heading}:\n{text}")
