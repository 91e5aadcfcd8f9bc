"""Training curves."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from dqg.report.page.blocks import Block, Grid, Section
from dqg.report.page.charts import Line, Lines
from dqg.report.page.groups import Group
from dqg.report.page.results import Results
from dqg.report.page.words import PROBE_METRICS
from dqg.runs.names import CURVES

TITLES = {
    "loss": "Loss",
    "bleu4": "BLEU-4",
    "rouge_l": "ROUGE-L",
    "selection_ap": "Selection AP",
    "selection_f1": "Selection F1",
}


def section(run: Results) -> Section:
    if (table := _curves(run)) is None:
        return Section("Training")
    x_name = _x_name([table])
    charts = {
        title: {"valid": f"val/{name}", "train": f"train/{name}"} for name, title in TITLES.items()
    }
    for metric, name in PROBE_METRICS.items():
        if len(columns := table.filter(regex=f"^probes/.+_permuted/{metric}$").columns):
            features = {c.split("/")[1].removesuffix("_permuted"): c for c in columns}
            charts[f"Change in {name}, feature permuted"] = features
            break

    best = run.metrics.get("train/best_epoch") if x_name == "epoch" else None
    blocks: list[Block] = []
    for title, series in charts.items():
        named = enumerate(series.items())
        lines = [line for n, (name, key) in named for line in _line(table, key, x_name, name, n)]
        blocks += [Lines(title, lines, x_name, best or None)] if lines else []
    intro = f"The upright line marks epoch {best:.0f}, whose checkpoint is scored." if best else ""
    if len(charts) > len(TITLES):
        intro += " The probes' curves are on a few valid examples, so they differ from the tables."
    return Section("Training", intro.strip(), [Grid(blocks)] if blocks else [])


def compared(groups: Sequence[Group]) -> Section:
    tables = [
        (colour, group.name, table)
        for colour, group in enumerate(groups)
        for run in group.runs
        if (table := _curves(run)) is not None
    ]
    x_name = _x_name([table for *_, table in tables])
    blocks: list[Block] = []
    for key in ("bleu4", "selection_ap", "selection_f1"):  # Losses differ in kind between tasks.
        lines = [
            line
            for colour, name, table in tables
            for line in _line(table, f"val/{key}", x_name, name, colour)
        ]
        blocks += [Lines(TITLES[key], lines, x_name)] if lines else []
    intro = "On valid, with a line for each run."
    return Section("Training", intro, [Grid(blocks)] if blocks else [])


def _curves(run: Results) -> pd.DataFrame | None:
    table = run.table(Path(CURVES).stem, "step")
    if table is None or "epoch" not in table:
        return None
    return table.assign(epoch=table["epoch"] + 1)  # As `best_epoch` and the console count them.


def _x_name(tables: Sequence[pd.DataFrame]) -> str:
    """Steps, if any run was scored more than once in an epoch."""
    often = any((table.groupby("epoch")["step"].nunique() > 1).any() for table in tables)
    return "step" if often else "epoch"


def _line(table: pd.DataFrame, column: str, x_name: str, name: str, colour: int) -> list[Line]:
    """None or one."""
    if column not in table or (points := table[[x_name, column]].dropna()).empty:
        return []
    return [Line(name, colour, points[x_name].tolist(), points[column].tolist())]
