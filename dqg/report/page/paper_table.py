"""A sweep's scores as one table for a paper: means, deviations and marks for significance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dqg.metrics.bootstrap import MIN_EXAMPLES
from dqg.report.latex import escaped
from dqg.report.page.blocks import Cell, Table
from dqg.report.page.comparisons import compare, same_nodes
from dqg.report.page.groups import Group
from dqg.report.page.words import HEADLINE, SCORES, SELECTION_AP, counted

OVER_BOTH, OVER_ONE = "*", "†"


@dataclass
class PaperTable(Table):
    """A column `X_mark` is shown within `X`. The LaTeX starts with the note, as a comment."""

    @property
    def header(self) -> list[str]:
        return [name for name in super().header if not name.endswith("_mark")]

    @property
    def latex(self) -> str:
        caption = escaped(" ".join(f"{self.title}. {self.note}".replace("`", "").split()))
        return f"% \\caption{{{caption}}}\n{super().latex}"

    def _cell(self, record: dict, name: str) -> Cell:
        cell = super()._cell(record, name)
        return cell._replace(text=cell.text + record.get(f"{name}_mark", ""))


def paper_table(title: str, groups: Sequence[Group], marked: bool) -> PaperTable:
    """Of groups that were scored on the same examples. `marked` compares them with the first."""
    table = pd.DataFrame([_row(group) for group in groups])
    note = "The mean over seeds ± their standard deviation."
    if marked and groups[0].runs[0].size >= MIN_EXAMPLES and len(differences := compare(groups)):
        marks = {(row["runs"], row["score"]): _mark(row) for row in differences.to_dict("records")}
        for key in differences["score"].unique():
            column = [marks.get((group.name, key), "") for group in groups]
            table.insert(list(table).index(f"{SCORES[key]}_sd") + 1, f"{SCORES[key]}_mark", column)
        note += (
            f" {OVER_BOTH} marks a difference from `{groups[0].name}` that is significant at 5%, "
            f"corrected for the {counted(len(differences), 'comparison')}, both over seeds "
            "(Student's t) and over examples (paired bootstrap)."
        )
        if OVER_ONE in marks.values():
            note += (
                f" {OVER_ONE} marks one that only one of those tests could judge: the first needs "
                "two seeds on each side, and the second has no METEOR."
            )
    selecting = [group for group in groups if group.scores(SELECTION_AP)]
    if not all(same_nodes(group, selecting[0]) for group in selecting):
        note += " Selection scores compare only between runs with the same graph and labels."
    return PaperTable(title, table, note)


def _row(group: Group) -> dict[str, object]:
    row: dict[str, object] = {"runs": group.name, "seeds": len(group.runs)}
    for key in HEADLINE:
        if values := group.scores(key):
            row[SCORES[key]] = float(np.mean(values))
            row[f"{SCORES[key]}_sd"] = np.std(values, ddof=1) if len(values) > 1 else np.nan
    return row


def _mark(row: dict) -> str:
    if not (row["difference_low"] > 0 or row["difference_high"] < 0):
        return ""
    return OVER_ONE if pd.isna([row["over seeds"], row["over examples"]]).any() else OVER_BOTH
