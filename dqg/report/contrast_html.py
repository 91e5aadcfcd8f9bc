"""A contrast as a notebook shows it. Styles are inline, and suit light and dark themes."""

from difflib import SequenceMatcher
from html import escape
from typing import Any

import pandas as pd

# Without these classes, a notebook would typeset the text between two dollar signs.
NO_FORMULAS = "tex2jax_ignore mathjax_ignore"
FALL, RISE, NEUTRAL = "#d95f02", "#3b7dd8", "#99999966"
CELL = "text-align:left;padding:2px 10px 2px 0"
BAR_PIXELS = 160


def as_html(
    changes: list[str], notes: list[str], before: str | None, after: str | None, nodes: pd.DataFrame
) -> str:
    """`before` and `after` are the questions, and `nodes` is the contrast's table."""
    parts = [f"<div><b>{escape(line)}</b></div>" for line in changes]
    parts += [f"<div><i>Note: {escape(note)}</i></div>" for note in notes]
    if before is not None and after is not None:
        parts.append(_table(_question_rows(before, after)))
    if "change" in nodes:
        heads = ["node", "text", "before", "after", "probability, 0 to 1", "selected"]
        rows = [_node_row(node) for node in nodes.itertuples()]
        parts.append(_table([[f"<b>{head}</b>" for head in heads], *rows]))
    return f'<div class="{NO_FORMULAS}">{"".join(parts)}</div>'


def _question_rows(before: str, after: str) -> list[list[str]]:
    was, now = before.split(), after.split()
    blocks = SequenceMatcher(None, was, now, autojunk=False).get_matching_blocks()

    def marked(words: list[str], side: int, colour: str) -> str:
        common = {block[side] + step for block in blocks for step in range(block.size)}
        tint = f'<u style="background:{colour}44">{{}}</u>'
        shown = enumerate(map(escape, words))
        return " ".join(word if place in common else tint.format(word) for place, word in shown)

    return [
        ["<b>question before</b>", marked(was, 0, FALL)],
        ["<b>question after</b>", "<i>the same</i>" if before == after else marked(now, 1, RISE)],
    ]


def _node_row(node: Any) -> list[str]:
    selected = "yes" if node.selected_after else ""
    if node.selected_before != node.selected_after:
        selected = "<b>no → yes</b>" if node.selected_after else "<b>yes → no</b>"
    figures = [f"{node.before:.3f}", f"{node.after:.3f}"]
    return [str(node.Index), escape(node.text), *figures, _bar(node.before, node.after), selected]


def _bar(before: float, after: float) -> str:
    """Grey up to the lower probability, then the rise or the fall."""
    parts = (min(before, after), NEUTRAL), (abs(after - before), RISE if after > before else FALL)
    filled = "".join(
        f'<div style="width:{share * BAR_PIXELS:.1f}px;background:{colour}"></div>'
        for share, colour in parts
    )
    track = f"display:flex;width:{BAR_PIXELS}px;height:10px;border:1px solid {NEUTRAL}"
    return f'<div style="{track}">{filled}</div>'


def _table(rows: list[list[str]]) -> str:
    lines = ("".join(f'<td style="{CELL}">{cell}</td>' for cell in row) for row in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table style="margin:10px 0;table-layout:auto">{body}</table>'
