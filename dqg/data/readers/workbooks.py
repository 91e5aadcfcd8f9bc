"""Records from Excel's .xlsx files."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from dqg.data.readers.cells import table_record
from dqg.data.readers.opening import open_bytes
from dqg.data.readers.options import COLUMNS, ReadOptions
from dqg.data.readers.records import Record, RecordError
from dqg.data.readers.tables import HEAD_LINES, header_names, is_header, no_header
from dqg.errors import DqgError

ZIP_MAGIC = b"PK\x03\x04"
CELL_CHARACTERS = 32_767  # Excel and its writers cut longer text to this length.
# The number formats in which Excel shows a value as Python spells it.
PLAIN_FORMATS = {"general", "@", "0", "yyyy-mm-dd"}
DAMAGE = (zipfile.BadZipFile, zlib.error, LookupError, OSError, SyntaxError, TypeError, ValueError)

Rows = Iterator[tuple[int, tuple[Any, ...]]]


def workbook_records(path: Path, options: ReadOptions) -> Iterator[Record]:
    import openpyxl  # slow to import, and most files do without it

    with open_bytes(path) as file:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            names, rows = _table(path, book, options)
            for number, cells in rows:
                values = [_value(cell) for cell in cells]
                texts = list(map(str, values))
                if any(map(str.strip, texts)) and header_names(texts) != names:
                    padded = zip(names, chain(values, repeat("")), strict=False)
                    record = table_record(f"row {number}", padded, options)
                    fault = _altered(dict(zip(names, cells, strict=False)), options)
                    yield replace(record, error=fault or record.error)
        except DAMAGE as error:
            reason = " ".join(str(error).split())
            raise DqgError(f"{path}: not an .xlsx workbook, or a damaged one ({reason})") from error


def _table(path: Path, book: Any, options: ReadOptions) -> tuple[list[str], Rows]:
    """The header and the rows below it, from the one sheet that has the needed columns."""
    tables = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some writers state too small a size, which would lose rows.
        rows = enumerate(sheet.iter_rows(), 1)
        for _, cells in islice(rows, HEAD_LINES):
            names = header_names([str(_value(cell)) for cell in cells])
            if is_header(names, options):
                tables[sheet.title] = names, rows
                break
    if not tables:
        raise DqgError(f"{path}: no sheet is a table {no_header(options)}")
    if len(tables) > 1:
        raise DqgError(
            f"{path}: several sheets hold examples ({', '.join(map(repr, tables))}); "
            "save the one to read as a file of its own"
        )
    return tables.popitem()[1]


def _value(cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    value = "" if cell.value is None else cell.value
    if isinstance(value, datetime) and value.time() == time():  # Excel has no plain dates.
        return value.date()
    return unescape(value) if isinstance(value, str) else value


def _altered(cells: dict[str, Any], options: ReadOptions) -> RecordError | None:
    """The first cell that doesn't hold what was typed: "50%", for one, is stored as 0.5."""
    for ours in COLUMNS:
        name = options.renamed.get(ours, ours)
        cell = cells.get(name)
        if cell is None or cell.value is None:
            continue
        if cell.data_type == "e":
            return RecordError(f"holds Excel's error {cell.value}", name)
        if isinstance(cell.value, str):
            if len(cell.value) >= CELL_CHARACTERS:
                return RecordError(f"was cut at Excel's {CELL_CHARACTERS:,} characters", name)
        elif ours == "answer" and cell.number_format.replace("\\", "").lower() not in PLAIN_FORMATS:
            stored = f"is stored as {_value(cell)} but shown in the format {cell.number_format}"
            return RecordError(f"{stored}; format the column as Text and retype it", name)
    return None
