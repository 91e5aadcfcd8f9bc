"""A study's results as the `probes` and `explanations` folders of a run."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from dqg.analysis.results import Tables
from dqg.analysis.study import Study
from dqg.data.rows import to_graphs
from dqg.files import replacing, write_text
from dqg.report.explanation import Explanation
from dqg.report.tables import write_table
from dqg.runs.names import PICTURES

log = logging.getLogger(__name__)

# These have a row for each explained node, link or word.
LONG_TABLES = ("targets", "links", "words", "sources")


def write_tables(folder: Path, tables: Tables) -> None:
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table)
    if reasons := [f"No {part}: {reason}." for part, reason in tables.skipped.items()]:
        log.info("\n".join(reasons))
        write_text(folder / "skipped.txt", "\n".join(reasons) + "\n")


def write_resamples(folder: Path, tables: Tables) -> None:
    for name in tables:
        if columns := tables.resamples(name):
            with replacing(folder / f"{name}.npz") as scratch, scratch.open("wb") as file:
                np.savez(file, **columns)  # type: ignore[arg-type]


def write_explanations(folder: Path, study: Study) -> None:
    """Every target, every link's and word's weight, and pictures for the first few examples."""
    rows = study.shown_rows
    for name in LONG_TABLES:
        parts = [getattr(found, name).assign(of=view) for view, found in study.shown.items()]
        if not (parts := [part for part in parts if len(part)]):
            continue
        table = pd.concat(parts)
        if name == "targets":
            table = _named(table, study)
        if name == "sources":  # Only questions have them.
            write_table(folder / "sources.csv", table.drop(columns="of"))
        else:
            table = table.sort_values(["of", "example", "node"], kind="stable")
            write_table(folder / f"{name}.csv", table[["of", *table.columns.drop("of")]])

    settings = study.settings
    for view, found in study.explained.items():
        ran = list(found.links.get("explainer", [])) or [settings.explainer]
        names = settings.explainer if settings.explainer in ran else ran[0], settings.word_explainer
        for example in study.pictured:
            target = likeliest(found.targets[found.targets["example"] == example])
            shown = Explanation.from_tables(found, target, *names, rows, study.frozen)
            stem = folder / PICTURES / f"{example}-{view}"
            shown.save(stem.with_suffix(".svg"), stem.with_suffix(".png"))


def _named(targets: pd.DataFrame, study: Study) -> pd.DataFrame:
    """With each example's id, why it was chosen, and each node's text."""
    rows, sample = study.shown_rows, len(study.explained_rows)
    ids, graphs = rows["id"].to_pylist(), to_graphs(rows)
    targets.insert(0, "id", [ids[example] for example in targets["example"]])
    targets["text"] = [
        graphs[example].text(graphs[example].nodes[node]) if node >= 0 else None
        for example, node in zip(targets["example"], targets["node"], strict=True)
    ]
    chosen = ["sample"] * sample + [study.extras[id] for id in ids[sample:]]
    return targets.assign(chosen=[chosen[example] for example in targets["example"]])


def likeliest(targets: pd.DataFrame) -> pd.Series:
    """The question, or the node that is likeliest to be selected."""
    chance = targets["probability"]
    if "selected" in targets:
        chance = chance.where(targets["selected"], 1 - chance)
    return targets.iloc[chance.argmax()]
