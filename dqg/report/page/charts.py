"""Charts as positions and shades, which the templates turn into HTML and SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dqg.report.page.blocks import Block
from dqg.report.page.words import digits_for, number


class Axis:
    """Round ticks, which enclose the values unless the axis is `tight`."""

    def __init__(self, values: Iterable[float], whole: bool = False, tight: bool = False) -> None:
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        if high - low < 1e-6:
            low, high = low - 1, high + 1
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
class Bars(Block):
    title: str
    bars: list[Bar]
    note: str = ""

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


@dataclass
class Lines(Block):
    title: str
    lines: list[Line]
    x_name: str
    marked_x: float | None = None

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
    level: float  # from -1 to 1
    hint: str
    clear: bool = False


@dataclass
class HeatMap(Block):
    title: str
    columns: list[str]
    rows: dict[str, list[Shade | None]]
    note: str
