"""Each group's scores less the first group's, with intervals that hold for all of them at once."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dqg.metrics.bootstrap import simultaneous_intervals
from dqg.metrics.selection import METRIC_KEYS
from dqg.report.page.groups import Group
from dqg.report.page.words import HEADLINE

UNITS = ("over seeds", "over examples")


def compare(groups: Sequence[Group]) -> pd.DataFrame:
    """A row per group and score that can be compared with the first group's.

    Each of the `UNITS` has the difference and its interval, where it can be had. `difference_low`
    and `difference_high` span both, so a difference is believed only if both leave out zero.
    """
    baseline, *others = groups
    pairs = [(group, name) for group in others for name in comparable(group, baseline)]
    rows: list[dict[str, Any]] = []
    resampled = {}
    for at, (group, name) in enumerate(pairs):
        ours, theirs = group.scores(name), baseline.scores(name)
        difference = float(np.mean(ours) - np.mean(theirs))
        rows.append({"runs": group.name, "score": name, "difference": difference})
        ends = over_seeds(ours, theirs, group.seeds == baseline.seeds, len(pairs))
        rows[at] |= _columns(UNITS[0], difference, *ends)
        rows[at] |= _columns(UNITS[1], difference, math.nan, math.nan)
        if name in group.resampled and name in baseline.resampled:
            resampled[at] = [difference, *(group.resampled[name] - baseline.resampled[name])]
    if resampled:
        lows, highs = simultaneous_intervals(list(resampled.values()), baseline.runs[0].size)
        for at, low, high in zip(resampled, lows, highs, strict=True):
            rows[at] |= _columns(UNITS[1], rows[at]["difference"], low, high)
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    return table.assign(
        difference_low=table[[f"{unit}_low" for unit in UNITS]].min(axis=1),
        difference_high=table[[f"{unit}_high" for unit in UNITS]].max(axis=1),
    )


def comparable(group: Group, baseline: Group) -> list[str]:
    """The main scores that both groups have, and that count the same things in both."""
    if not same_examples(group, baseline):
        return []
    both = [name for name in HEADLINE if group.scores(name) and baseline.scores(name)]
    unlike = () if same_nodes(group, baseline) else METRIC_KEYS.values()
    return [name for name in both if name not in unlike]


def same_examples(group: Group, other: Group) -> bool:
    ours, theirs = group.runs[0], other.runs[0]
    return bool(ours.predictions) and ours.examples_key == theirs.examples_key


def same_nodes(group: Group, other: Group) -> bool:
    """Selection scores count other things under another graph builder, parser or kind of label."""
    ours, theirs = group.runs[0], other.runs[0]
    return all(ours.config.get(key) == theirs.config.get(key) for key in ("graph", "labels"))


def over_seeds(
    ours: Sequence[float], theirs: Sequence[float], paired: bool, comparisons: int = 1
) -> tuple[float, float]:
    """Student's 95% interval of the difference of two means, with Bonferroni's correction for the
    number of comparisons. NaN if a side has one seed."""
    if min(len(ours), len(theirs)) < 2:
        return math.nan, math.nan
    samples = [np.subtract(ours, theirs)] if paired else [np.array(ours), np.array(theirs)]
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    half = 0.0
    if variances.any():
        freedom = variances.sum() ** 2 / (variances**2 / [len(s) - 1 for s in samples]).sum()
        half = stdtrit(freedom, 1 - 0.025 / comparisons) * math.sqrt(variances.sum())
    difference = float(np.mean(ours) - np.mean(theirs))
    return difference - half, difference + half


def _columns(unit: str, difference: float, low: float, high: float) -> dict[str, float]:
    shown = math.nan if math.isnan(low) else difference
    return {unit: shown, f"{unit}_low": float(low), f"{unit}_high": float(high)}
