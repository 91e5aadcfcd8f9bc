"""Tables as CSV, in which text stays text."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from dqg.files import write_text

FORMULA_START = r"[=+\-@\t\r]"


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_text(path, as_csv(table))


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.replace(f"^(?={FORMULA_START})", "'", regex=True)
    return safe.to_csv(index=False, float_format="%.6g", lineterminator="\r\n")


def read_table(path: Path, texts: Sequence[str] = ()) -> pd.DataFrame:
    """As it was before `write_table`. The columns in `texts` stay text, though they hold digits."""
    table = pd.read_csv(
        path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(texts, str)
    )
    for column in table.columns.intersection(list(texts)):
        table[column] = table[column].str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
    return table
