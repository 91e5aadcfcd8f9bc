"""The main effects, Figures 3 and 4, and the probes' effects side by side."""

import pandas as pd
from matplotlib.figure import Figure

from experiments.paper import published
from experiments.paper.arms import ORIGINAL, PROBED_ARMS
from experiments.paper.findings import Finding
from experiments.paper.headlines import HEADLINES, findings_of
from experiments.paper.measures import HARMS
from experiments.paper.runs import Runs

CURVES = {
    ORIGINAL: ("original", "#222222"),
    "heads-4": ("4 heads", "#1f77b4"),
    "heads-8": ("8 heads", "#d95f02"),
}
FIGURES = {"figure3": ("selection_acc", "accuracy"), "figure4": ("loss", "loss")}
STAGES = {"train": "training", "val": "valid"}


def effects(findings: list[Finding]) -> Figure:
    """The headlines' values, in a panel for each unit."""
    panels: dict[str, list[tuple[str, Finding]]] = {}
    for number, headline in enumerate(HEADLINES, 1):
        for found in findings_of(headline, findings):
            rows = panels.setdefault(found.claim.metric.name, [])
            rows.append((f"{number}. {headline.label}", found))
    figure = Figure(figsize=(7.5, 6.2), layout="constrained")
    heights = [len(rows) + 0.4 for rows in panels.values()]
    column = figure.subplots(len(panels), height_ratios=heights)
    for axes, (unit, rows) in zip(column, panels.items(), strict=True):
        for place, (_, found) in enumerate(rows):
            seeds, examples, margin = found.estimate, found.over_examples, found.claim.metric.margin
            axes.hlines(place, examples.low, examples.high, "#b8d4ea", lw=7, label="over examples")
            axes.hlines(place, seeds.low, seeds.high, "#14466e", lw=1.5, label="over seeds")
            axes.plot(seeds.mean, place, "o", color="#14466e", ms=4)
            axes.vlines(margin, place - 0.35, place + 0.35, "#d95f02", lw=1, label="margin")
        axes.axvline(0, color="black", lw=0.6)
        axes.set_yticks(range(len(rows)), [label for label, _ in rows])
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=unit)
        axes.spines[["top", "right"]].set_visible(False)
    handles, labels = column[0].get_legend_handles_labels()
    figure.legend(handles[:3], labels[:3], loc="outside upper right", ncols=3, frameon=False)
    return figure


def curve_points(runs: Runs, key: str) -> pd.DataFrame:
    points = [
        (arm, seed, stage, int(epoch) + 1, value)
        for arm in CURVES
        for seed, run in enumerate(runs.get(arm, []))
        for stage in STAGES
        for epoch, value in run.rows("metrics")[["epoch", f"{stage}/{key}"]].dropna().to_numpy()
    ]
    return pd.DataFrame(points, columns=["arm", "seed", "stage", "epoch", "value"])


def curves(points: pd.DataFrame, measure: str) -> Figure:
    """A line per seed."""
    figure = Figure(figsize=(7.5, 2.9), layout="constrained")
    for axes, stage in zip(figure.subplots(1, 2, sharey=True), STAGES, strict=True):
        for (arm, seed), line in points[points["stage"] == stage].groupby(
            ["arm", "seed"], sort=False
        ):
            name, color = CURVES[str(arm)]
            label = name if seed == 0 else None
            axes.plot(
                line["epoch"],
                line["value"],
                ".-",
                color=color,
                lw=0.6,
                ms=2,
                alpha=0.6,
                label=label,
            )
        axes.set(title=STAGES[stage], xlabel="epoch")
        axes.locator_params(axis="x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].set_ylabel(f"selection {measure}")
    if len(points):
        figure.axes[0].legend(frameon=False)
    return figure


def probes(runs: Runs) -> Figure:
    colors = ["#8c8c8c" if name in published.FEATURES else "#1f77b4" for name in HARMS]
    figure = Figure(figsize=(9.5, 3.4), layout="constrained")
    panels = figure.subplots(1, len(PROBED_ARMS), sharey=True)
    for axes, arm in zip(panels, PROBED_ARMS, strict=True):
        found = [runs.estimate(arm, read) for read in HARMS.values()]
        means, reaches = [each.mean for each in found], [each.high - each.mean for each in found]
        axes.barh(list(HARMS), means, xerr=reaches, color=colors, error_kw={"lw": 0.8})
        axes.axvline(0, color="black", lw=0.6)
        axes.set_title(arm if arm in runs else f"{arm}: not run", size=10)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", alpha=0.3)
        axes.set_axisbelow(True)
    panels[0].set_ylim(len(HARMS) - 0.4, -0.6)
    figure.supxlabel(
        "harm to AP, on each panel's own scale: of zeroing a feature (grey), "
        "and of removing a label beyond the random control (blue)",
        size=9,
    )
    return figure
