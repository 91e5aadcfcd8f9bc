"""The parts of a page. `assets/blocks.html` has a macro for each."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import pandas as pd

from dqg.report.latex import as_latex
from dqg.report.page.words import number, span
from dqg.report.tables import as_csv


class Block:
    macro: ClassVar[str]  # the macro that draws it


@dataclass
class Section:
    title: str
    intro: str = ""
    blocks: list[Block] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # Text between backticks is set as code.
    notes: list[str] = field(default_factory=list)
    terms: dict[str, str] = field(default_factory=dict)  # a short glossary, shown under the intro

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")


@dataclass
class Tabs(Block):
    """One panel at a time."""

    macro = "tabs"
    label: str
    panels: dict[str, list[Block]]


@dataclass
class Grid(Block):
    """Side by side, where there is room."""

    macro = "grid"
    blocks: list[Block]


@dataclass
class Folded(Block):
    macro = "folded"
    title: str
    blocks: list[Block]


class Cell(NamedTuple):
    text: str
    aside: str = ""  # its interval or spread


@dataclass
class Tiles(Block):
    macro = "tiles"
    figures: dict[str, Cell]


@dataclass
class Table(Block):
    """Columns `X_low` and `X_high`, or `X_sd`, are shown within `X`; the CSV keeps them apart."""

    macro = "table"
    title: str
    frame: pd.DataFrame
    note: str = ""
    digits: int = 2

    @cached_property
    def header(self) -> list[str]:
        within = {name + end for name in self.frame for end in ("_low", "_high", "_sd")}
        return [name for name in self.frame if name not in within]

    @cached_property
    def numeric(self) -> list[bool]:
        return [pd.api.types.is_numeric_dtype(self.frame[name]) for name in self.header]

    @cached_property
    def rows(self) -> list[list[Cell]]:
        records = self.frame.to_dict("records")
        return [[self._cell(record, name) for name in self.header] for record in records]

    @property
    def csv(self) -> str:
        return as_csv(self.frame)

    @property
    def latex(self) -> str:
        rows = ([" ".join(cell) for cell in row] for row in self.rows)
        return as_latex(self.header, rows, self.numeric)

    def _cell(self, record: dict, name: str) -> Cell:
        if pd.isna(value := record[name]):
            return Cell("")
        if not isinstance(value, float):
            return Cell(f"{value:,}" if isinstance(value, int) else str(value))
        text = number(value, self.digits)
        if pd.notna(spread := record.get(f"{name}_sd", math.nan)):
            return Cell(text, f"± {number(spread, self.digits)}")
        if pd.notna(low := record.get(f"{name}_low", math.nan)):
            return Cell(text, f"({span(low, record[f'{name}_high'], self.digits)})")
        return Cell(text)
