"""A table as LaTeX that fits a page, and in which text stays text.

Long cells wrap, and a table that is still too wide or too long is cut into pieces. Sizes are only
counted in characters and lines, so a piece is also scaled down to the line if it must be.
"""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby, product

PAGE_WIDTH, PAGE_LINES = 135, 40  # On a line of 16 cm, that is type of about 7 points.
COLUMN_GAP, NEVER_WRAPPED = 3, 28  # in characters
ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # At a row's start, they would belong to the \\.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {"−": "$-$", "±": r"$\pm$", "†": r"$^\dagger$"}
)
FIT_TO_LINE = r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"

Cell = list[str]  # its lines


def escaped(text: str) -> str:
    """Doubled signs are kept apart, as TeX would join them into a dash or a quotation mark."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", text.translate(ESCAPES))


def as_latex(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[bool]) -> str:
    """The pieces one below the other. They need booktabs, and graphicx only to be scaled."""
    start = r"{\providecommand{\resizebox}[3]{#3}% Needs booktabs; with graphicx, it fits the line."
    pieces = "\n\n\\bigskip\n".join(tabulars(header, rows, numeric))
    return "\n".join([start, pieces, r"\par}", ""])


def tabulars(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[bool]
) -> list[str]:
    """The table's pieces, for booktabs and graphicx. Each repeats its heading and its row names."""
    texts = [[" ".join(cell.split()) for cell in line] for line in (header, *rows)]
    widths = _widths(texts)
    heading, *body = (list(map(_wrapped, line, widths)) for line in texts)
    heights = [max(map(len, row)) for row in body]
    pieces = []
    for columns, part in product(_column_groups(widths, numeric), _cut(heights, PAGE_LINES)):
        lines = [[line[at] for at in columns] for line in (heading, *(body[at] for at in part))]
        pieces.append(_tabular(lines, "".join("r" if numeric[at] else "l" for at in columns)))
    return pieces


def _widths(texts: list[list[str]]) -> list[int]:
    """The longest cells wrap first. A heading widens its column only by its longest word."""
    columns = list(zip(*texts, strict=True))
    least = [max(map(len, " ".join(column).split()), default=1) for column in columns]
    most = [max(map(len, cells), default=0) for _, *cells in columns]
    for limit in range(PAGE_WIDTH, NEVER_WRAPPED - 1, -1):
        widths = [max(word, min(cell, limit)) for word, cell in zip(least, most, strict=True)]
        if sum(widths) + COLUMN_GAP * len(widths) <= PAGE_WIDTH:
            break
    return widths


def _wrapped(text: str, width: int) -> Cell:
    return textwrap.wrap(text, width, break_on_hyphens=False) or [""]


def _column_groups(widths: list[int], numeric: Sequence[bool]) -> list[list[int]]:
    """The columns before the first numeric one name the rows, so every group starts with them."""
    sizes = [width + COLUMN_GAP for width in widths]
    names = numeric.index(True) if any(numeric) else 1
    room = max(PAGE_WIDTH - sum(sizes[:names]), PAGE_WIDTH // 2)  # Long names cost scale instead.
    return [[*range(names), *(names + at for at in part)] for part in _cut(sizes[names:], room)]


def _cut(sizes: list[int], room: int) -> list[list[int]]:
    """The items' places, in parts of about equal size that fit the room."""
    if sum(sizes) <= room:
        return [list(range(len(sizes)))]
    share = sum(sizes) / math.ceil(sum(sizes) / room)
    middles = [end - size / 2 for end, size in zip(accumulate(sizes), sizes, strict=True)]
    return [list(part) for _, part in groupby(range(len(sizes)), lambda at: middles[at] // share)]


def _tabular(lines: list[list[Cell]], alignment: str) -> str:
    heading, *rows = (" & ".join(map(_cell, line, alignment)) + r" \\" for line in lines)
    start = [FIT_TO_LINE, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", heading, r"\midrule"]
    return "\n".join([*start, *rows, r"\bottomrule", r"\end{tabular}}"])


def _cell(lines: Cell, side: str) -> str:
    text = r" \\ ".join(map(escaped, lines))
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}" if lines[1:] else text
