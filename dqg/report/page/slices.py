"""Where a model fails: its scores on slices of the examples."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from dqg.metrics.bootstrap import MIN_EXAMPLES
from dqg.metrics.slices import slice_table
from dqg.report.page.blocks import Block, Section, Table, Tabs
from dqg.report.page.comparisons import same_examples
from dqg.report.page.groups import Group
from dqg.report.page.means import by_group
from dqg.report.page.results import Results
from dqg.report.page.words import LEADING, SCORES, counted, estimate
from dqg.runs.names import SLICES

COLUMNS = "by value examples metric score score_low score_high"
TERMS = {
    "answer_kind": "yes/no, a date, a number, a name or another phrase, by the answer's spelling",
    "context_length": "the words in the passages",
    "passage_count": "the number of passages",
}


def section(run: Results) -> Section:
    if (table := _slices(run)).empty:
        return Section("Slices")
    panels: dict[str, list[Block]] = {
        str(column): [_side_by_side(rows, str(column))]
        for column, rows in table.groupby("by", sort=False)
    }
    intro = (
        "The scores on parts of the examples. A score's 95% intervals hold for all rows of a table "
        f"at once; they are unreliable for under {MIN_EXAMPLES} examples. `dqg score --by` has all "
        "scores."
    )
    return Section("Slices", intro, [Tabs("By", panels)], list(_findings(table)), terms=TERMS)


def compared(groups: Sequence[Group]) -> Section:
    """Of the groups that were scored on the first one's examples."""
    alike = [group for group in groups if same_examples(group, groups[0])]
    tables = [_slices(run).assign(runs=group.name) for group in alike for run in group.runs]
    if not (tables := [table for table in tables if len(table)]):
        return Section("Slices")
    table = pd.concat(tables)
    panels: dict[str, list[Block]] = {
        str(column): [
            Table(f"{SCORES[metric]} by {column}", by_group(part, ["value", "examples"], "score"))
            for metric in LEADING
            if len(part := rows[rows["metric"] == metric])
        ]
        for column, rows in table.groupby("by", sort=False)
    }
    intro = (
        "The scores on parts of the examples: the mean over seeds ± their standard deviation or, "
        "for one seed, a 95% interval that holds for all of its rows at once."
    )
    return Section("Slices", intro, [Tabs("By", panels)], terms=TERMS)


def _slices(run: Results) -> pd.DataFrame:
    """The run's own table or, for a folder from before there was one, that of its predictions."""
    if (table := run.table(Path(SLICES).stem, COLUMNS, texts=("by", "value"))) is not None:
        return table
    if not run.predictions or len(run.predictions) != run.size:
        return pd.DataFrame()
    return slice_table(list(run.predictions.values()), run.labels)


def _side_by_side(rows: pd.DataFrame, column: str) -> Table:
    table = rows.drop_duplicates("value").set_index("value")[["examples"]]
    for metric, name in SCORES.items():
        if len(scores := rows[rows["metric"] == metric].set_index("value")):
            table = table.assign(
                **{name + end: scores[f"score{end}"] for end in ("", "_low", "_high")}
            )
    return Table(f"Scores by {column}", table.reset_index(), digits=1)


def _findings(table: pd.DataFrame) -> Iterator[str]:
    """For each column, its worst slice, if that slice's interval lies below the best one's."""
    if (metric := next((name for name in LEADING if name in set(table["metric"])), None)) is None:
        return
    rows = table[(table["metric"] == metric) & (table["examples"] >= MIN_EXAMPLES)]
    for column, part in rows.groupby("by", sort=False):
        ranked = part.sort_values("score").to_dict("records")
        worst, best = ranked[0], ranked[-1]
        # A BLEU of zero in every resample has an interval of no width, which proves nothing.
        if worst["score_low"] < worst["score_high"] < best["score_low"]:
            low, high = (
                f"{estimate(row, 'score', 1)} for `{row['value']}`, on "
                f"{counted(row['examples'], 'example')}"
                for row in (worst, best)
            )
            yield f"By `{column}`, {SCORES[metric]} runs from {low}, to {high}."
