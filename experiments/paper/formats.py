"""A table as Markdown, LaTeX, CSV and PDF. In each, text stays text, whatever markup it holds."""

import math
import re
import textwrap
import warnings
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from dqg.files import replacing, write_text
from dqg.report.latex import escaped, tabulars
from dqg.report.tables import write_table
from experiments.paper.table import Number, Table

# In points.
FONT_SIZE, LINE_HEIGHT, COLUMN_GAP, MARGIN = 8, 13, 14, 10


def write_formats(table: Table, folder: Path) -> None:
    stem = folder / table.name
    write_text(stem.with_suffix(".md"), f"{as_text(table.caption)}\n\n{markdown(table)}\n")
    write_text(stem.with_suffix(".tex"), latex(table))
    write_table(stem.with_suffix(".csv"), frame(table))
    save_figure(drawing(table), stem.with_suffix(".pdf"))


def as_text(text: str) -> str:
    """For Markdown. An underscore within a word means nothing there, and stays as it is."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def markdown(table: Table) -> str:
    heading, *rows = ("| " + " | ".join(map(as_text, line)) + " |" for line in table.lines)
    rule = "".join("|--:" if numeric else "|---" for numeric in table.numeric) + "|"
    return "\n".join([heading, rule, *rows])


def latex(table: Table) -> str:
    """A float for each piece of the table, all under the number that LaTeX gives the first."""
    header, *rows = ([*map(_with_minus, line, table.numeric)] for line in table.lines)
    caption = escaped(re.sub(r"^Table \d+\. ", "", table.caption))
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for number, piece in enumerate(tabulars(header, rows, table.numeric)):
        title = rf"\caption{{{caption}}}\label{{tab:{table.name}}}"
        if number:
            title = rf"\tablename~\ref{{tab:{table.name}}}, continued\par"
        lines += [r"\begin{table*}[tp]\centering\small", title, r"\smallskip", piece]
        lines.append(r"\end{table*}")
    return "\n".join(lines) + "\n"


def _with_minus(cell: str, numeric: bool) -> str:
    return re.sub("^-", "−", cell) if numeric else cell


def frame(table: Table) -> pd.DataFrame:
    """Numbers unrounded, with an interval's ends in columns of their own."""
    columns: dict[str, list[str | float]] = {}
    for column, numeric in zip(table.columns, table.numeric, strict=True):
        cells = [row.get(column, "") for row in table.rows]
        if not numeric:
            columns[column] = list(map(str, cells))
            continue
        numbers = [cell if isinstance(cell, Number) else Number(math.nan) for cell in cells]
        columns[column] = [number.value for number in numbers]
        if any(not math.isnan(number.low) for number in numbers):
            columns[f"{column} low"] = [number.low for number in numbers]
            columns[f"{column} high"] = [number.high for number in numbers]
    return pd.DataFrame({name: _series(cells) for name, cells in columns.items()})


def _series(cells: list[str | float]) -> pd.Series:
    """Counts keep all their digits, which they would lose as floats."""
    counts = all(isinstance(cell, int) or cell is math.nan for cell in cells)
    return pd.Series(cells, dtype="Int64" if counts else None)


def drawing(table: Table) -> Figure:
    lines = table.lines
    widths = [max(map(_width, column)) + COLUMN_GAP for column in zip(*lines, strict=True)]
    width = max(sum(widths) - COLUMN_GAP, 360) + 2 * MARGIN
    caption = textwrap.wrap(table.caption, int(width / (0.58 * FONT_SIZE)))
    top = len(caption) + 0.5  # in lines
    height = LINE_HEIGHT * (top + len(lines)) + 2 * MARGIN
    figure = Figure(figsize=(width / 72, height / 72))

    def level(line: float) -> float:
        return 1 - (MARGIN + LINE_HEIGHT * line) / height

    def write(x: float, line: float, text: str, align: str = "left") -> None:
        y = level(line + 0.72)
        figure.text(x / width, y, text, size=FONT_SIZE, ha=align, parse_math=False)

    for number, text in enumerate(caption):
        write(MARGIN, number, text)
    for number, line in enumerate(lines):
        x = float(MARGIN)
        for cell, room, numeric in zip(line, widths, table.numeric, strict=True):
            write(x + numeric * (room - COLUMN_GAP), top + number, cell, ("left", "right")[numeric])
            x += room
    for rule, weight in ((0, 0.8), (1, 0.4), (len(lines), 0.8)):
        ends = [MARGIN / width, 1 - MARGIN / width]
        figure.add_artist(Line2D(ends, [level(top + rule)] * 2, color="black", linewidth=weight))
    return figure


def _width(text: str) -> float:
    font = FontProperties(size=FONT_SIZE)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def save_figure(figure: Figure, path: Path) -> None:
    """With no date in it, so that the same runs give the same file."""
    kind = path.suffix.removeprefix(".")
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"CreationDate": None} if kind == "pdf" else None
        figure.savefig(scratch, format=kind, dpi=110, metadata=undated)
