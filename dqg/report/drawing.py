"""The colours and the lettering that all parts of a picture share."""

import re
from functools import cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\ufffe\uffff]")
GREY, OPPOSES, NEUTRAL, SUPPORTS = "#777777", "#d95f02", "#d4d4d4", "#08519c"


@cache
def shades(zero: str) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("weight", [OPPOSES, zero, SUPPORTS])


def shade(strength: float, zero: str) -> tuple[float, float, float, float]:
    """The colour of a strength from -1 to 1."""
    return shades(zero)((strength + 1) / 2)


def write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """Text as it stands: never as a formula, and without the characters that XML forbids."""
    style = {"ha": "center", "va": "center"} | style
    axes.text(x, y, UNPRINTABLE.sub("\ufffd", text), parse_math=False, **style)
