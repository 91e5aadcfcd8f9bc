"""An explanation as an arc diagram.

Phrases stand in reading order, one per row, so that no two labels can overlap. Links within a
sentence curve to the left, and links between sentences to the right.
"""

import textwrap
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Rectangle
from matplotlib.path import Path

from dqg.graphs.graph import SemanticGraph

# In inches, which are also the drawing's coordinates; y runs downwards.
BOX_WIDTH, LINE_HEIGHT, ROW_GAP, SENTENCE_GAP, LEVEL_WIDTH = 3.3, 0.15, 0.09, 0.3, 0.5
MAX_LEVELS = 9  # Beyond this, as in a full graph, the arcs move closer together.
LINE_CHARACTERS = 42

FILLS = {"verb": "#fdf0d5", "argument": "#e6eef8", "modifier": "#e8f3e4"}
TARGET, FAINT = "#c1121f", "#c8c8c8"
SHADES = LinearSegmentedColormap.from_list("weight", ["#d95f02", "#d4d4d4", "#08306b"])


def draw(
    graph: SemanticGraph, links: pd.DataFrame, target: int | None, title: str, scale: str
) -> Figure:
    """`links` has `source`, `target`, `label`, `both_ways` and `strength`, from -1 to 1, or NaN
    for a link that cannot reach the target. `scale` says what the shades mean."""
    sentence = np.array([graph.sentences[node.tokens[0]] for node in graph.nodes])
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    middles, bottom = _draw_nodes(axes, graph, sentence, target)

    across = sentence[links["source"]] != sentence[links["target"]]
    left = _draw_arcs(axes, links[~across], middles, side=-1)
    right = _draw_arcs(axes, links[across], middles, side=1)
    left, right = min(left, -2.9), max(right, 2.9)

    lines = [
        part for line in title.split("\n") for part in textwrap.wrap(line, int(12 * (right - left)))
    ]
    top = -0.45 - 0.2 * len(lines)
    axes.text(left + 0.1, top + 0.12, "\n".join(lines), size=10, va="top", parse_math=False)
    for place, (kind, fill) in enumerate(FILLS.items()):
        box = {"boxstyle": "round", "facecolor": fill, "edgecolor": "#999999", "linewidth": 0.5}
        axes.text(
            left + 0.5 + 0.75 * place,
            bottom + 0.2,
            kind,
            size=8,
            ha="center",
            va="center",
            bbox=box,
        )
    axes.text(
        left + 0.2, bottom + 0.5, "dotted: too far to reach the target", size=7, color="#666666"
    )
    bar = axes.inset_axes((right - 2.9, bottom + 0.15, 2.6, 0.1), transform=axes.transData)
    legend = figure.colorbar(
        ScalarMappable(Normalize(-1, 1), SHADES), bar, orientation="horizontal"
    )
    legend.set_label(scale, size=7)
    legend.set_ticks([-1, -0.5, 0, 0.5, 1])
    bar.tick_params(labelsize=7)
    bar.set_xlim(-1 if (links["strength"] < 0).any() else 0, 1)

    axes.set(xlim=(left, right), ylim=(bottom + 0.8, top))
    figure.set_size_inches(right - left, bottom + 0.8 - top)
    return figure


def _draw_nodes(
    axes: Axes, graph: SemanticGraph, sentence: np.ndarray, target: int | None
) -> tuple[np.ndarray, float]:
    """Return the height of each node's middle, and of the drawing's end."""
    middles, y = np.zeros(len(graph.nodes)), 0.0
    order = sorted(range(len(graph.nodes)), key=lambda index: graph.nodes[index].tokens[0])
    for number, members in groupby(order, key=lambda index: sentence[index]):
        top = y
        for index in members:
            node, marked = graph.nodes[index], index == target
            lines = textwrap.wrap(graph.text(node), LINE_CHARACTERS, max_lines=4, placeholder=" …")
            height = 0.09 + LINE_HEIGHT * len(lines)
            middles[index] = middle = y + height / 2
            box = FancyBboxPatch(
                (-BOX_WIDTH / 2, y), BOX_WIDTH, height, "round,pad=0,rounding_size=0.05"
            )
            box.set(facecolor=FILLS[node.type], edgecolor=TARGET if marked else "#999999", zorder=3)
            box.set_linewidth(2.2 if marked else 0.5)
            axes.add_artist(box)
            weight = "bold" if marked else "normal"
            axes.text(
                0,
                middle,
                "\n".join(lines),
                size=8,
                weight=weight,
                ha="center",
                va="center",
                parse_math=False,
            )
            axes.text(
                0.05 - BOX_WIDTH / 2, middle, str(index), size=6, va="center", color="#777777"
            )
            if node.in_answer:
                axes.text(
                    BOX_WIDTH / 2 - 0.04,
                    middle,
                    "ans.",
                    size=6.5,
                    ha="right",
                    va="center",
                    color=TARGET,
                )
            y += height + ROW_GAP
        band = (-BOX_WIDTH / 2 - 0.06, top - 0.2), BOX_WIDTH + 0.12, y - top + 0.17
        axes.add_artist(Rectangle(*band, color="#f4f4f4", zorder=0))
        axes.text(-BOX_WIDTH / 2, top - 0.06, f"sentence {number + 1}", size=7, color="#666666")
        y += SENTENCE_GAP
    return middles, y - SENTENCE_GAP


def _draw_arcs(axes: Axes, links: pd.DataFrame, middles: np.ndarray, side: int) -> float:
    """Draw on one side of the boxes, and return how far out the drawing then reaches."""
    ends = middles[links[["source", "target"]].to_numpy(int)]
    levels = _levels(np.sort(ends, axis=1))
    step = LEVEL_WIDTH * min(1, MAX_LEVELS / levels.max(initial=1))
    edge = side * BOX_WIDTH / 2
    for link, (start, end), level in zip(links.itertuples(), ends, levels, strict=True):
        reaches = not np.isnan(link.strength)
        force = abs(link.strength) if reaches else 0
        # Longer arcs land further from the arc's middle, so that arrowheads stay apart.
        nudge = np.sign(end - start) * max(0.08 - 0.02 * level, 0.005)
        start, end, control = start + nudge, end - nudge, edge + side * level * step * 4 / 3
        curve = Path(
            [(edge, start), (control, start), (control, end), (edge, end)],
            [Path.MOVETO, *[Path.CURVE4] * 3],
        )
        arc = FancyArrowPatch(
            path=curve, arrowstyle="<|-|>" if link.both_ways else "-|>", mutation_scale=7
        )
        arc.set(
            color=SHADES((link.strength + 1) / 2) if reaches else FAINT,
            linestyle="-" if reaches else ":",
            linewidth=0.8 + 1.8 * force,
            zorder=1 + force,
        )
        axes.add_artist(arc)
        axes.text(
            edge + side * level * step,
            (start + end) / 2,
            link.label,
            size=6.5,
            ha="center",
            va="center",
            color="#222222" if reaches else "#999999",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85},
            parse_math=False,
        )
    return edge + side * (levels.max(initial=0) * step + 0.45)


def _levels(spans: np.ndarray) -> np.ndarray:
    """From 1: each arc passes outside the shorter ones that it overlaps."""
    levels = np.zeros(len(spans), int)
    for index in np.argsort(spans[:, 1] - spans[:, 0], kind="stable"):
        overlaps = (spans[:, 0] < spans[index, 1]) & (spans[:, 1] > spans[index, 0])
        levels[index] = levels[overlaps].max(initial=0) + 1
    return levels
