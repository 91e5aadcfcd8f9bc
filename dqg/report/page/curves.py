"""Training curves."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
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
STEP_LOSSES = {
    "total": "train/loss_step",
    "likelihood": "train/loss_nll_step",
    "coverage": "train/loss_coverage_step",
    "selection": "train/loss_selection_step",
}
PERMUTED = {"permuted": "in the graph", "permuted_everywhere": "everywhere"}
POINTS_PER_LINE, POINTS_PER_CHART = 150, 1200  # at most, so that long runs keep the page small
THINNED = (
    "Each point is the mean of several logged values, and the band is their range. "
    f"`{CURVES}` has them all."
)

Curve = tuple[str, int, pd.DataFrame, str]  # a line's name and colour, and its table and column


def section(run: Results) -> Section:
    if (table := _curves(run)) is None:
        return Section("Training")
    by_step = {
        "Training loss": STEP_LOSSES,
        "Gradient norm": {"norm": "train/grad_norm"},
        # LearningRateMonitor names these after the optimiser and its groups of parameters.
        "Learning rate": {name.removeprefix("lr-"): name for name in table.filter(regex="^lr-")},
    }
    by_validation = {
        title: {"valid": f"val/{name}", "train": f"train/{name}"} for name, title in TITLES.items()
    }
    for metric, name in PROBE_METRICS.items():
        for probe, where in PERMUTED.items():
            columns = table.filter(regex=f"^probes/.+_{probe}/{metric}$")
            if features := {c.split("/")[1].removesuffix(f"_{probe}"): c for c in columns}:
                by_validation[f"Change in {name}, feature permuted {where}"] = features
        if len(by_validation) > len(TITLES):
            break

    x_name = _x_name([table])
    best = run.metrics.get("train/best_epoch") if x_name == "epoch" else None
    blocks = [*_charts(by_step, table, "step"), *_charts(by_validation, table, x_name, best)]
    intro = f"The upright line marks epoch {best:.0f}, whose checkpoint is scored." if best else ""
    if len(by_validation) > len(TITLES):
        intro += " The probes' curves are on a part of valid, so they differ from the tables."
    return Section("Training", intro.strip(), [Grid(blocks)] if blocks else [])


def compared(groups: Sequence[Group]) -> Section:
    runs = [
        (group.name, colour, table)
        for colour, group in enumerate(groups)
        for run in group.runs
        if (table := _curves(run)) is not None
    ]
    x_name = _x_name([table for *_, table in runs])
    # Not the total loss, whose terms differ between tasks.
    charts = [("Training loss, likelihood", STEP_LOSSES["likelihood"], "step")]
    charts += [
        (TITLES[key], f"val/{key}", x_name) for key in ("bleu4", "selection_ap", "selection_f1")
    ]
    blocks = [
        chart
        for title, column, x_name in charts
        for chart in _chart(title, [(*run, column) for run in runs], x_name)
    ]
    intro = "There is a line for each run. Scores are on valid."
    return Section("Training", intro, [Grid(blocks)] if blocks else [])


def _curves(run: Results) -> pd.DataFrame | None:
    table = run.table(Path(CURVES).stem, "step")
    if table is None or "epoch" not in table:
        return None
    table = table.replace([np.inf, -np.inf], np.nan)  # A gradient's norm can overflow in fp16.
    return table.assign(epoch=table["epoch"] + 1)  # As `best_epoch` and the console count them.


def _x_name(tables: Sequence[pd.DataFrame]) -> str:
    """Steps, if any run was validated more than once in an epoch."""
    validations = (table[table.filter(regex="^val/").notna().any(axis=1)] for table in tables)
    often = any((rows.groupby("epoch")["step"].nunique() > 1).any() for rows in validations)
    return "step" if often else "epoch"


def _charts(
    charts: Mapping[str, Mapping[str, str]],
    table: pd.DataFrame,
    x_name: str,
    marked_x: float | None = None,
) -> Iterator[Block]:
    for title, columns in charts.items():
        curves = [(name, n, table, column) for n, (name, column) in enumerate(columns.items())]
        yield from _chart(title, curves, x_name, marked_x)


def _chart(
    title: str, curves: Sequence[Curve], x_name: str, marked_x: float | None = None
) -> Iterator[Block]:
    """One chart, or none if nothing was logged for it."""
    lines, note = [], ""
    for name, colour, table, column in curves:
        if column not in table or (rows := table.dropna(subset=[x_name, column])).empty:
            continue
        x, y = rows[x_name], rows[column]
        band = [rows[end] for end in (f"{column}_low", f"{column}_high") if end in rows]
        most = min(POINTS_PER_LINE, math.ceil(POINTS_PER_CHART / len(curves)))
        if len(rows) > most:
            stretch = np.arange(len(rows)) // math.ceil(len(rows) / most)
            values, note = y.groupby(stretch), THINNED
            x, y, band = x.groupby(stretch).last(), values.mean(), [values.min(), values.max()]
        whole = len(band) == 2 and all(end.notna().all() for end in band)
        ends = (band[0].tolist(), band[1].tolist()) if whole else None
        lines.append(Line(name, colour, x.tolist(), y.tolist(), ends))
    if lines:
        yield Lines(title, lines, x_name, marked_x or None, note)
