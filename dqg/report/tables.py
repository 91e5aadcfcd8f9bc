"""Tables as CSV files."""

from pathlib import Path

import pandas as pd

from dqg.files import write_text


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
    write_text(path, safe.to_csv(index=False, float_format="%.6g", lineterminator="\r\n"))
