"""The section on each group's scores less the first group's."""

import math
from collections.abc import Sequence

import pandas as pd

from dqg.report.page.blocks import Block, Section, Table, Tabs
from dqg.report.page.charts import Bar, Bars
from dqg.report.page.comparisons import UNITS, comparable, compare, same_examples, same_nodes
from dqg.report.page.groups import Group
from dqg.report.page.words import (
    HEADLINE,
    LEADING,
    SCORES,
    SELECTION_AP,
    counted,
    estimate,
    listed,
    too_few,
)

MAX_NAMED = 4


def section(groups: Sequence[Group]) -> Section:
    baseline, *others = groups
    left_out = [
        f"`{group.name}` {reason}." for group in others if (reason := _why_not(group, baseline))
    ]
    if (table := compare(groups)).empty:
        return Section("Differences", findings=left_out)
    by_score = {name: table[table["score"] == name] for name in HEADLINE}
    by_score = {name: part.drop(columns="score") for name, part in by_score.items() if len(part)}
    intro = (
        f"Means less that of the baseline, `{baseline.name}`, on the same examples, with 95% "
        f"intervals that hold for all {counted(len(table), 'comparison')} at once. The one over "
        "seeds is Student's, paired where both sides have the same seeds and otherwise Welch's. "
        "The one over examples is a paired bootstrap, which takes the trained models as given. "
        "Findings and whiskers span both."
    )
    panels = {SCORES[name]: _panel(part, SCORES[name]) for name, part in by_score.items()}
    notes = too_few(baseline.runs[0].size)
    leading = [name for name in LEADING if name in by_score and not notes]
    findings = [_finding(by_score[name], SCORES[name], baseline) for name in leading]
    return Section("Differences", intro, [Tabs("Score", panels)], findings + left_out, notes)


def _why_not(group: Group, baseline: Group) -> str | None:
    if not same_examples(group, baseline):
        return "is not compared with the baseline, as they were not scored on the same examples"
    both_select = group.scores(SELECTION_AP) and baseline.scores(SELECTION_AP)
    if both_select and not same_nodes(group, baseline):
        return "has other nodes or labels than the baseline, so selection is not compared"
    return None if comparable(group, baseline) else "has no score in common with the baseline"


def _panel(rows: pd.DataFrame, name: str) -> list[Block]:
    bars = [
        Bar(
            row["runs"],
            row["difference"],
            row["difference_low"],
            row["difference_high"],
            aside="one seed" * math.isnan(row["over seeds"]),
        )
        for row in rows.to_dict("records")
    ]
    note = "A bar is pale if its whiskers include zero, or are missing."
    shown = rows.drop(columns=["difference_low", "difference_high"]).dropna(axis=1, how="all")
    if any(unit in shown and shown[unit].notna().all() for unit in UNITS):
        shown = shown.drop(columns="difference")  # That column repeats it.
    table = Table(f"Differences in {name}", shown)
    return [Bars(f"{name} less the baseline's", bars, note), table]


def _finding(rows: pd.DataFrame, name: str, baseline: Group) -> str:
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
    examples = counted(baseline.runs[0].size, "example")
    text = f"Against `{baseline.name}`, on {examples}, {name} {'; and '.join(clauses)}."
    if rows["over seeds"].isna().any():
        text += " Where a side has one seed, another seed could reverse the difference."
    return text
