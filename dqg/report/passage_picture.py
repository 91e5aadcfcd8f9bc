"""The words' part of a picture: the passages shaded by weight, and each generated word's sources.

Both are set in a fixed-width font, so that every word's place is known without measuring it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from rich.cells import cell_len

from dqg.graphs.graph import SemanticGraph
from dqg.report.drawing import GREY, shade, write

FONT_SIZE, LINE_HEIGHT = 8, 0.19  # in points, and in inches
CHARACTER = 0.602 * FONT_SIZE / 72  # the width of one, in inches
STYLE = {"family": "monospace", "size": FONT_SIZE, "ha": "left"}
SOURCES_SHOWN, LONGEST_WORD = 3, 16


def draw_passages(
    axes: Axes, graph: SemanticGraph, strengths: pd.Series, left: float, right: float, top: float
) -> float:
    """`strengths` has one from -1 to 1 for each word. Return where the drawing ends."""
    places = list(_places(graph, int((right - left) / CHARACTER)))
    for word, strength, (line, column) in zip(graph.tokens, strengths, places, strict=True):
        x, y = left + column * CHARACTER, top + line * LINE_HEIGHT
        box = (x - 0.015, y + 0.01), cell_len(word) * CHARACTER + 0.03, LINE_HEIGHT - 0.02
        axes.add_artist(Rectangle(*box, facecolor=shade(strength, zero="white"), linewidth=0))
        ink = "white" if strength > 0.55 else "black"
        write(axes, x, y + LINE_HEIGHT / 2, word, color=ink, **STYLE)
    return top + (places[-1][0] + 1) * LINE_HEIGHT


def draw_sources(axes: Axes, sources: pd.DataFrame, left: float, top: float) -> float:
    """A line per generated word. Return where the drawing ends."""
    columns = {"word": 0, "prob.": 18, "copied": 25, "attended to": 33}
    if sources["copied"].isna().all():
        del columns["copied"]
    lines = [{name: name for name in columns}]
    for _, rows in sources.groupby("step"):
        first, strongest = rows.iloc[0], rows.head(SOURCES_SHOWN).itertuples()
        lines.append(
            {
                "word": _shortened(first["piece"].strip()),
                "prob.": f"{first['probability']:.2f}",
                "copied": "yes" if first["copied"] > 0.5 else "",
                "attended to": "   ".join(
                    f"{_shortened(row.word)} {row.attention:.2f}" for row in strongest
                ),
            }
        )
    for number, line in enumerate(lines):
        for name, column in columns.items():
            x, y = left + column * CHARACTER, top + (number + 0.5) * LINE_HEIGHT
            write(axes, x, y, line[name], color="black" if number else GREY, **STYLE)
    return top + len(lines) * LINE_HEIGHT


def _places(graph: SemanticGraph, width: int) -> Iterator[tuple[int, int]]:
    """Each word's line and column. A passage starts a new line."""
    line = column = 0
    starts = np.diff(graph.passages, prepend=graph.passages[0])
    for word, space, start in zip(graph.tokens, graph.spaces, starts, strict=True):
        if column and (start or column + cell_len(word) > width):
            line, column = line + 1, 0
        yield line, column
        column += cell_len(word) + space


def _shortened(word: str) -> str:
    return word if len(word) <= LONGEST_WORD else f"{word[: LONGEST_WORD - 1]}…"
