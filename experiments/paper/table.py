"""A table whose cells are text or numbers, with or without an interval."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from experiments.paper.verdicts import Estimate


class Number(NamedTuple):
    value: float
    digits: int | None = None  # None shows it as it was published
    low: float = math.nan
    high: float = math.nan

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undefined"
        if self.digits is None:
            return f"{self.value:,}"
        shown = f"{self.value:z,.{self.digits}f}"
        if math.isnan(self.low) or math.isclose(self.low, self.high):  # as for a count of examples
            return shown
        return f"{shown} ± {(self.high - self.low) / 2:,.{self.digits}f}"


Cell = str | Number
Row = dict[str, Cell]


def measured(estimate: Estimate, digits: int) -> Cell:
    if not estimate.seeds:
        return "not run"
    return Number(estimate.mean, digits, estimate.low, estimate.high)


@dataclass
class Table:
    name: str  # of its files
    caption: str
    rows: list[Row]  # A row may leave columns out.

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    @property
    def numeric(self) -> list[bool]:
        """Per column, whether it holds any number."""
        return [any(isinstance(row.get(c), Number) for row in self.rows) for c in self.columns]

    @property
    def lines(self) -> list[list[str]]:
        """The heading and the rows as text, each cell on one line."""
        columns = self.columns
        cells = [columns, *([str(row.get(column, "")) for column in columns] for row in self.rows)]
        return [[" ".join(cell.split()) for cell in line] for line in cells]
