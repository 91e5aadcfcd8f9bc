"""Tables as CSV and LaTeX, in which text stays text."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from dqg.files import write_text

FORMULA_START = r"[=+\-@\t\r]"
LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # At a row's start, they would belong to the \\.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$", "±": r"$\pm$"}
)


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_text(path, as_csv(table))


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.replace(f"^(?={FORMULA_START})", "'", regex=True)
    return safe.to_csv(index=False, float_format="%.6g", lineterminator="\r\n")


def read_table(path: Path, texts: Iterable[str] = ()) -> pd.DataFrame:
    """As it was before `write_table`. The columns in `texts` stay text, though they hold digits."""
    table = pd.read_csv(
        path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(texts, str)
    )
    for column in table.columns.intersection(list(texts)):
        table[column] = table[column].str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
    return table


def as_latex(header: Sequence[str], rows: Iterable[Sequence[str]], alignment: str) -> str:
    """A `tabular` for the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(" ".join(cell.split()).translate(LATEX) for cell in cells) + r" \\"

    start = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(header), r"\midrule"]
    return "\n".join([*start, *map(line, rows), r"\bottomrule", r"\end{tabular}", ""])
