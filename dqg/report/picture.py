"""An explanation as a picture: the passages, the graph as an arc diagram, and the words' sources.

Phrases stand in reading order, one per row, so that no two labels can overlap. Links within a
sentence curve to the left, and links between sentences to the right.
"""

import textwrap
from itertools import count, groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Rectangle
from matplotlib.path import Path

from dqg.analysis.frozen import UNLABELLED
from dqg.config.analysis import IN_PROBABILITY, full_weight
from dqg.graphs.graph import SemanticGraph
from dqg.report.drawing import GREY, NEUTRAL, shade, shades, write
from dqg.report.passage_picture import draw_passages, draw_sources

# In inches, which are also the drawing's coordinates; y runs downwards.
BOX_WIDTH, LINE_HEIGHT, ROW_GAP, SENTENCE_GAP, LEVEL_WIDTH = 3.3, 0.15, 0.09, 0.3, 0.5
LEAST_SIDE, MARGIN, LEGEND_HEIGHT = 3.5, 0.15, 0.65
MAX_LEVELS = 9  # Beyond this, as in a full graph, the arcs move closer together.
LINE_CHARACTERS, TITLE_CHARACTERS_PER_INCH = 40, 11

FILLS = {"verb": "#fdf0d5", "argument": "#e6eef8", "modifier": "#e8f3e4"}
TARGET, FAINT = "#c1121f", "#b8b8b8"
LABEL_BOX = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}


class Weights(NamedTuple):
    table: pd.DataFrame  # with a `weight` in each row
    explainer: str

    @property
    def strengths(self) -> pd.Series:
        """From -1 to 1, on a scale that is the same in every picture."""
        return (self.table["weight"] / full_weight(self.explainer)).clip(-1, 1)


def draw(
    graph: SemanticGraph,
    links: Weights,
    words: Weights,
    sources: pd.DataFrame,
    target: int | None,
    title: str,
) -> Figure:
    """Links have `source`, `target`, `label` and `both_ways`, and no weight if they cannot reach
    the target. A part whose table is empty is left out."""
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    # The graph goes first, since its arcs decide the picture's width.
    left, right, bottom = _draw_graph(axes, graph, links, target)
    inner = left + MARGIN, right - MARGIN
    if len(words.table):
        write(axes, inner[0], bottom + 0.1, "The words", size=9, ha="left", weight="bold")
        bottom = draw_passages(axes, graph, words.strengths, *inner, bottom + 0.25)
        bottom = _draw_scale(axes, words, "white", right, bottom)
    if len(sources):
        heading = "Where the decoder attended"
        write(axes, inner[0], bottom + 0.1, heading, size=9, ha="left", weight="bold")
        bottom = draw_sources(axes, sources, inner[0], bottom + 0.25) + MARGIN

    width = int(TITLE_CHARACTERS_PER_INCH * (right - left))
    lines = [part for line in title.split("\n") for part in textwrap.wrap(line, width)]
    top = -0.45 - 0.2 * len(lines)
    write(axes, inner[0], top + 0.12, "\n".join(lines), size=10, ha="left", va="top")
    axes.set(xlim=(left, right), ylim=(bottom, top))
    figure.set_size_inches(right - left, bottom - top)
    return figure


def _draw_graph(
    axes: Axes, graph: SemanticGraph, weights: Weights, target: int | None
) -> tuple[float, float, float]:
    """Return the drawing's left, right and bottom ends."""
    sentence = np.array([graph.sentences[node.tokens[0]] for node in graph.nodes])
    middles, bottom = _draw_nodes(axes, graph, sentence, target)
    links = weights.table.assign(strength=weights.strengths)
    across = sentence[links["source"]] != sentence[links["target"]]
    left = min(_draw_arcs(axes, links[~across], middles, side=-1), -LEAST_SIDE)
    right = max(_draw_arcs(axes, links[across], middles, side=1), LEAST_SIDE)

    for place, (kind, fill) in enumerate(FILLS.items()):
        box = {"boxstyle": "round", "facecolor": fill, "edgecolor": GREY, "linewidth": 0.5}
        write(axes, left + 0.5 + 0.75 * place, bottom + 0.2, kind, size=8, bbox=box)
    if links["strength"].isna().any():
        note = "dotted: too far to reach the target"
        write(axes, left + 0.2, bottom + 0.5, note, size=7, ha="left", color=GREY)
    if len(links):
        _draw_scale(axes, weights, NEUTRAL, right, bottom)
    return left, right, bottom + LEGEND_HEIGHT


def _draw_scale(axes: Axes, weights: Weights, zero: str, right: float, top: float) -> float:
    """Return where the legend ends."""
    full, signed = full_weight(weights.explainer), weights.explainer in IN_PROBABILITY
    bar = axes.inset_axes((right - 3.1, top + 0.12, 2.7, 0.1), transform=axes.transData)
    colours = ScalarMappable(Normalize(-full, full), shades(zero))
    legend = Colorbar(bar, colours, orientation="horizontal")
    unit = "probability added or taken" if signed else "weight"
    legend.set_label(f"{unit} ({weights.explainer})", size=7, parse_math=False)
    legend.set_ticks(np.linspace(-full, full, 5).tolist())
    bar.tick_params(labelsize=7)
    bar.set_xlim(-full if signed or (weights.strengths < 0).any() else 0, full)
    return top + LEGEND_HEIGHT


def _draw_nodes(
    axes: Axes, graph: SemanticGraph, sentence: np.ndarray, target: int | None
) -> tuple[np.ndarray, float]:
    """Return the height of each node's middle, and of the drawing's end."""
    middles, y, numbers = np.zeros(len(graph.nodes)), 0.0, count(1)
    order = sorted(range(len(graph.nodes)), key=lambda index: graph.nodes[index].tokens[0])
    for _, members in groupby(order, key=lambda index: sentence[index]):
        top = y
        for index in members:
            height = _draw_node(axes, graph, index, y, marked=index == target)
            middles[index] = y + height / 2
            y += height + ROW_GAP
        band = (-BOX_WIDTH / 2 - 0.06, top - 0.2), BOX_WIDTH + 0.12, y - top + 0.17
        axes.add_artist(Rectangle(*band, color="#f4f4f4", zorder=0))
        is_title = graph.title_mask[graph.nodes[index].tokens[0]]
        heading = "title" if is_title else f"sentence {next(numbers)}"
        write(axes, -BOX_WIDTH / 2, top - 0.1, heading, size=7, ha="left", color=GREY)
        y += SENTENCE_GAP
    return middles, y - SENTENCE_GAP


def _draw_node(axes: Axes, graph: SemanticGraph, index: int, top: float, marked: bool) -> float:
    """Return the box's height."""
    node, side = graph.nodes[index], BOX_WIDTH / 2
    lines = textwrap.wrap(graph.text(node), LINE_CHARACTERS, max_lines=4, placeholder=" …")
    height = 0.09 + LINE_HEIGHT * len(lines)
    middle = top + height / 2
    box = FancyBboxPatch((-side, top), BOX_WIDTH, height, "round,pad=0,rounding_size=0.05")
    box.set(facecolor=FILLS[node.type], edgecolor=TARGET if marked else GREY, zorder=3)
    box.set_linewidth(2.2 if marked else 0.5)
    axes.add_artist(box)
    write(axes, 0, middle, "\n".join(lines), size=8, weight="bold" if marked else "normal")
    write(axes, 0.05 - side, middle, str(index), size=6, ha="left", color=GREY)
    if node.in_answer:
        write(axes, side - 0.04, middle, "ans.", size=6.5, ha="right", color=TARGET)
    return height


def _draw_arcs(axes: Axes, links: pd.DataFrame, middles: np.ndarray, side: int) -> float:
    """Draw on one side of the boxes, and return how far out the drawing then reaches."""
    ends = middles[links[["source", "target"]].to_numpy(int)]
    levels = _levels(np.sort(ends, axis=1))
    step = LEVEL_WIDTH * min(1, MAX_LEVELS / levels.max(initial=1))
    edge = side * BOX_WIDTH / 2
    for link, (start, end), level in zip(links.itertuples(), ends, levels, strict=True):
        # Longer arcs land further from the arc's middle, so that arrowheads stay apart.
        nudge = np.sign(end - start) * max(0.08 - 0.02 * level, 0.005)
        start, end, control = start + nudge, end - nudge, edge + side * level * step * 4 / 3
        corners = [(edge, start), (control, start), (control, end), (edge, end)]
        curve = Path(corners, [Path.MOVETO, *[Path.CURVE4] * 3])
        axes.add_artist(_arrow(curve, link.strength, link.both_ways))
        if link.label != UNLABELLED:
            x, y = edge + side * level * step, (start + end) / 2
            color = GREY if np.isnan(link.strength) else "#222222"
            write(axes, x, y, link.label, size=6.5, color=color, bbox=LABEL_BOX)
    return edge + side * (levels.max(initial=0) * step + 0.45)


def _arrow(curve: Path, strength: float, both_ways: bool) -> FancyArrowPatch:
    arrow = FancyArrowPatch(
        path=curve, arrowstyle="<|-|>" if both_ways else "-|>", mutation_scale=7
    )
    if np.isnan(strength):
        arrow.set(color=FAINT, linestyle=":", linewidth=0.8, zorder=1)
    else:
        force = abs(strength)
        arrow.set(color=shade(strength, NEUTRAL), linewidth=0.8 + 1.8 * force, zorder=1 + force)
    return arrow


def _levels(spans: np.ndarray) -> np.ndarray:
    """From 1: each arc passes outside the shorter ones that it overlaps."""
    levels = np.zeros(len(spans), int)
    for index in np.argsort(spans[:, 1] - spans[:, 0], kind="stable"):
        overlaps = (spans[:, 0] < spans[index, 1]) & (spans[:, 1] > spans[index, 0])
        levels[index] = levels[overlaps].max(initial=0) + 1
    return levels
