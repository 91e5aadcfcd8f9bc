"""Charts as positions and shades, which the templates turn into HTML and SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dqg.report.page.blocks import Block
from dqg.report.page.words import digits_for, number
from dqg.report.tables import as_csv

FULL_SHADE_QUANTILE = 0.9


class Axis:
    """Round ticks, which enclose the values unless the axis is `tight`."""

    def __init__(self, values: Iterable[float], whole: bool = False, tight: bool = False) -> None:
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        size = max(abs(low), abs(high))
        if high - low < max(1e-9, 1e-6 * size):  # A constant gets a margin of its own magnitude.
            margin = 10.0 ** math.floor(math.log10(size)) if 1e-9 < size < 1 else 1
            low, high = low - margin, high + margin
        power = 10.0 ** math.floor(math.log10((high - low) / 4))
        step = next(power * size for size in (1, 2, 5, 10) if (high - low) / (power * size) <= 6)
        step = max(step, whole)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        self.low, self.high = first * step, last * step
        if tight:
            self.low, self.high = low, high
            first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        digits = max(0, -math.floor(math.log10(step) + 1e-9))
        self.ticks = {n * step: number(n * step, digits) for n in range(first, last + 1)}

    def at(self, value: float, start: float = 0, end: float = 100) -> float:
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 2)


@dataclass
class Chart(Block):
    """Its download is `data` or, without that, the numbers that it draws."""

    title: str
    data: pd.DataFrame | None = field(default=None, kw_only=True)

    @property
    def csv(self) -> str:
        drawn = self.data if self.data is not None else pd.DataFrame(self.records())
        return as_csv(drawn.dropna(axis="columns", how="all"))

    def records(self) -> list[dict[str, Any]]:
        raise NotImplementedError


class Bar(NamedTuple):
    label: str
    value: float
    low: float
    high: float
    aside: str = ""
    mark: float = math.nan  # a control's value

    @property
    def clear(self) -> bool:
        """Whether its interval leaves out zero."""
        return self.low > 0 or self.high < 0


@dataclass
class Bars(Chart):
    macro = "bars"
    bars: list[Bar]
    note: str = ""

    def records(self) -> list[dict[str, Any]]:
        columns = ("name", "value", "value_low", "value_high", "detail", "control")
        return [dict(zip(columns, bar, strict=True)) for bar in self.bars]

    @cached_property
    def axis(self) -> Axis:
        ends = (x for bar in self.bars for x in (bar.value, bar.low, bar.high, bar.mark))
        return Axis([0, *ends], tight=True)

    @cached_property
    def digits(self) -> int:
        return digits_for(bar.value for bar in self.bars)


class Line(NamedTuple):
    name: str
    colour: int
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None
    dashed: bool = False

    @property
    def points(self) -> list[tuple[float, ...]]:
        """Each is x and y, and then the two ends of the band if there is one."""
        return list(zip(self.x, self.y, *(self.band or ()), strict=True))


@dataclass
class Lines(Chart):
    macro = "lines"
    lines: list[Line]
    x_name: str
    marked_x: float | None = None
    note: str = ""

    def records(self) -> list[dict[str, Any]]:
        columns = (self.x_name, "value", "value_low", "value_high")
        return [
            {"line": line.name} | dict(zip(columns, point, strict=False))
            for line in self.lines
            for point in line.points
        ]

    @property
    def readings(self) -> dict[str, Any]:
        """What `assets/charts.js` needs to tell the values at a place on the chart."""
        lines = [
            {
                "name": line.name,
                "points": [
                    [round(x, 4), *(float(f"{y:.4g}") for y in ys if math.isfinite(y))]
                    for x, *ys in line.points
                ],
            }
            for line in self.lines
        ]
        return {"name": self.x_name, "ends": [self.x_axis.low, self.x_axis.high], "lines": lines}

    @cached_property
    def x_axis(self) -> Axis:
        return Axis((x for line in self.lines for x in line.x), whole=True, tight=True)

    @cached_property
    def y_axis(self) -> Axis:
        return Axis(y for line in self.lines for part in (line.y, *(line.band or ())) for y in part)

    @property
    def legend(self) -> list[Line]:
        return list({line.name: line for line in self.lines}.values())


class Shade(NamedTuple):
    text: str
    value: float  # Its sign picks the colour, and its size the depth.
    hint: str  # shown under the map when the cell is pointed at, tapped or reached by keyboard
    clear: bool = False


@dataclass
class HeatMap(Chart):
    macro = "heatmap"
    columns: list[str]
    rows: dict[str, list[Shade | None]]
    note: str
    limit: float | None = None  # the size of value that gets full colour, if that is fixed

    def records(self) -> list[dict[str, Any]]:
        return [
            {"row": row, "column": column, "value": shade.value, "detail": shade.hint}
            for row, shades in self.rows.items()
            for column, shade in zip(self.columns, shades, strict=True)
            if shade
        ]

    @cached_property
    def full_at(self) -> float:
        """A high quantile and not the maximum, so that an outlier doesn't leave the rest pale."""
        sizes = [size for cell in self.records() if 0 < (size := abs(cell["value"])) < math.inf]
        return self.limit or float(np.quantile(sizes or [1], FULL_SHADE_QUANTILE, method="lower"))

    def depth(self, shade: Shade) -> float:
        """From 0 to 1."""
        return 0 if math.isnan(shade.value) else round(min(1, abs(shade.value) / self.full_at), 2)
