"""Figures 3 and 4, and the probes' effects side by side."""

import pandas as pd
from matplotlib.figure import Figure

from experiments.paper import published
from experiments.paper.arms import ORIGINAL, PROBED_ARMS
from experiments.paper.measures import HARMS
from experiments.paper.runs import Runs

CURVES = {
    ORIGINAL: ("original", "#222222"),
    "heads-4": ("4 heads", "#1f77b4"),
    "heads-8": ("8 heads", "#d95f02"),
}
FIGURES = {"figure3": ("selection_acc", "accuracy"), "figure4": ("loss", "loss")}
STAGES = {"train": "training", "val": "valid"}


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
    """A line per seed: runs stop at different epochs, so a mean would jump."""
    figure = Figure(figsize=(7.5, 2.9), layout="constrained")
    for axes, stage in zip(figure.subplots(1, 2, sharey=True), STAGES, strict=True):
        for (arm, seed), line in points[points["stage"] == stage].groupby(
            ["arm", "seed"], sort=False
        ):
            name, color = CURVES[str(arm)]
            label = name if seed == 0 else None
            axes.plot(line["epoch"], line["value"], ".-", color=color, lw=0.9, ms=3, label=label)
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
