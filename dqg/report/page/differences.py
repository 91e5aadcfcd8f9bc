"""Each group's scores less the first group's, with intervals over seeds and over examples."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dqg.metrics.bootstrap import interval
from dqg.report.page.blocks import Block, Section, Table, Tabs
from dqg.report.page.charts import Bar, Bars
from dqg.report.page.groups import Group
from dqg.report.page.resampling import resampled
from dqg.report.page.words import HEADLINE, SCORES, counted, estimate, listed

UNITS = ("over seeds", "over examples")
LEADING = ("bleu4", "selection_ap")
MAX_NAMED = 4

Row = dict[str, Any]


def section(groups: Sequence[Group]) -> Section:
    baseline, *others = groups
    order = list(baseline.runs[0].predictions)
    paired = [group for group in others if same_examples(group, baseline)]
    theirs = _mean_resampled(baseline, order) if paired else {}
    rows = [row for group in paired for row in _differences(group, baseline, order, theirs)]
    notes = [
        f"`{group.name}` {reason}." for group in others if (reason := _why_not(group, baseline))
    ]
    if not rows:
        return Section("Differences", findings=notes)
    table = pd.DataFrame(rows)
    by_score = {name: table[table["score"] == name] for name in HEADLINE}
    by_score = {name: part.drop(columns="score") for name, part in by_score.items() if len(part)}
    intro = (
        f"Means less that of the baseline, `{baseline.name}`, on the same examples, with 95% "
        "intervals. The one over seeds is Student's, paired where both sides have the same seeds "
        "and otherwise Welch's. The one over examples is a paired bootstrap, which takes the "
        "trained models as given. Findings and whiskers span both. Neither is corrected for the "
        "number of comparisons."
    )
    panels = {SCORES[name]: _panel(part, SCORES[name]) for name, part in by_score.items()}
    findings = [_finding(by_score[n], SCORES[n], baseline) for n in LEADING if n in by_score]
    return Section("Differences", intro, [Tabs("Score", panels)], findings + notes)


def same_examples(group: Group, other: Group) -> bool:
    ours, theirs = group.runs[0], other.runs[0]
    return bool(ours.predictions) and ours.examples_key == theirs.examples_key


def over_seeds(ours: Sequence[float], theirs: Sequence[float], paired: bool) -> tuple[float, float]:
    """The 95% interval of the difference of two means; NaN if a side has one seed."""
    if min(len(ours), len(theirs)) < 2:
        return math.nan, math.nan
    samples = [np.subtract(ours, theirs)] if paired else [np.array(ours), np.array(theirs)]
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    half = 0.0
    if variances.any():
        freedom = variances.sum() ** 2 / (variances**2 / [len(s) - 1 for s in samples]).sum()
        half = stdtrit(freedom, 0.975) * math.sqrt(variances.sum())
    difference = float(np.mean(ours) - np.mean(theirs))
    return difference - half, difference + half


def same_nodes(group: Group, other: Group) -> bool:
    """Selection scores count other things under another graph builder, parser or kind of label."""
    ours, theirs = group.runs[0], other.runs[0]
    return all(ours.config.get(key) == theirs.config.get(key) for key in ("graph", "labels"))


def _why_not(group: Group, baseline: Group) -> str | None:
    if not same_examples(group, baseline):
        return "is not compared with the baseline, as they were not scored on the same examples"
    both = [name for name in HEADLINE if group.scores(name) and baseline.scores(name)]
    if "selection_ap" in both and not same_nodes(group, baseline):
        return "has other nodes or labels than the baseline, so selection is not compared"
    return None if both else "has no score in common with the baseline"


def _mean_resampled(group: Group, order: list[str]) -> dict[str, np.ndarray]:
    each = [resampled(run, order) for run in group.runs]
    shared = [name for name in HEADLINE if all(name in found for found in each)]
    return {name: np.mean([found[name] for found in each], axis=0) for name in shared}


def _differences(
    group: Group, baseline: Group, order: list[str], theirs: dict[str, np.ndarray]
) -> Iterator[Row]:
    ours = _mean_resampled(group, order)
    for name in HEADLINE:
        scores = group.scores(name), baseline.scores(name)
        if not all(scores) or (name.startswith("selection") and not same_nodes(group, baseline)):
            continue
        difference = float(np.mean(scores[0]) - np.mean(scores[1]))
        row: Row = {"runs": group.name, "score": name, "difference": difference}
        by_examples: Any = math.nan, math.nan
        if name in ours and name in theirs:
            by_examples = interval(ours[name] - theirs[name])
        ends = over_seeds(*scores, paired=group.seeds == baseline.seeds), by_examples
        for unit, (low, high) in zip(UNITS, ends, strict=True):
            row[unit] = math.nan if math.isnan(low) else difference
            row |= {f"{unit}_low": float(low), f"{unit}_high": float(high)}
        yield row


def _widest(rows: pd.DataFrame) -> pd.DataFrame:
    """A difference is believed only where every interval that it has leaves out zero."""
    return rows.assign(
        difference_low=rows[[f"{unit}_low" for unit in UNITS]].min(axis=1),
        difference_high=rows[[f"{unit}_high" for unit in UNITS]].max(axis=1),
    )


def _panel(rows: pd.DataFrame, name: str) -> list[Block]:
    bars = [
        Bar(
            row["runs"],
            row["difference"],
            row["difference_low"],
            row["difference_high"],
            aside="one seed" * math.isnan(row["over seeds"]),
        )
        for row in _widest(rows).to_dict("records")
    ]
    note = "A bar is pale if its whiskers include zero, or are missing."
    shown = rows.dropna(axis=1, how="all")
    if any(unit in shown and shown[unit].notna().all() for unit in UNITS):
        shown = shown.drop(columns="difference")  # That column repeats it.
    table = Table(f"Differences in {name}", shown)
    return [Bars(f"{name} less the baseline's", bars, note), table]


def _finding(rows: pd.DataFrame, name: str, baseline: Group) -> str:
    rows = _widest(rows)
    rows = rows.loc[rows["difference"].abs().sort_values(ascending=False).index]
    verdicts = {
        "is higher": rows["difference_low"] > 0,
        "is lower": rows["difference_high"] < 0,
    }
    unsure = (rows["difference_low"] <= 0) & (rows["difference_high"] >= 0)
    verdicts["is not measurably different"] = unsure
    verdicts["has a difference with no interval"] = rows["difference_low"].isna()
    clauses = []
    for verdict, chosen in verdicts.items():
        records = rows[chosen].to_dict("records")
        parts = [f"`{row['runs']}` at {estimate(row, 'difference')}" for row in records[:MAX_NAMED]]
        parts += [counted(len(records) - MAX_NAMED, "other")] * (len(records) > MAX_NAMED)
        clauses += [f"{verdict} for {listed(parts)}"] * bool(parts)
    text = f"Against `{baseline.name}`, {name} {'; and '.join(clauses)}."
    if rows["over seeds"].isna().any():
        text += " Where a side has one seed, another seed could reverse the difference."
    return text
