"""Records from tables: CSV, TSV and Parquet."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from dqg.data.readers.json_stream import DECODER
from dqg.data.readers.limits import RECORD_CHARACTERS, TOO_LONG
from dqg.data.readers.opening import bounded_lines, open_bytes, open_text
from dqg.data.readers.options import ReadOptions
from dqg.data.readers.records import Record, RecordError, fold_keys
from dqg.errors import DqgError

DELIMITERS = ",\t;|"
PARQUET_MAGIC = b"PAR1"
PARQUET_BATCH = 64
NESTED_VALUE = re.compile(r"""\s*(\[\s*[\[{"']|\{\s*["']).*[\]}]\s*""", re.DOTALL)


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def find_header(lines: list[str], options: ReadOptions) -> Header | None:
    """The first line that names the needed columns. What stands above it is a title."""
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if set(needed_columns(options)) <= set(names):
                return Header(number, delimiter, names)
    return None


def needed_columns(options: ReadOptions) -> list[str]:
    return list(({"context": "context", "answer": "answer"} | options.renamed).values())


def csv_records(path: Path, header: Header, options: ReadOptions) -> Iterator[Record]:
    width = len(header.names)
    for line, cells in _rows(path, header):
        place = f"line {line}"
        if cells is None:
            problem = 'a quoted cell does not end properly; write a quote inside it as ""'
            yield Record(place, error=RecordError(problem))
        elif not any(map(str.strip, cells)) or _names(cells) == header.names:
            continue
        elif len(cells) != width:
            problem = f"the header has {width} cells and this row {len(cells)}"
            advice = f"; quote cells that contain {header.delimiter!r}" * (len(cells) > width)
            yield Record(place, error=RecordError(problem + advice))
        else:
            yield _table_record(place, zip(header.names, cells, strict=True), options)


def parquet_records(path: Path, options: ReadOptions) -> Iterator[Record]:
    import pyarrow as pa  # slow to import, and most files do without it
    import pyarrow.parquet as pq

    with open_bytes(path) as file:
        try:
            table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            batches = table.iter_batches(PARQUET_BATCH, use_threads=False)
            columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
            rows = (row for batch in columns for row in zip(*batch, strict=True))
            names = table.schema_arrow.names
            for number, row in enumerate(rows, 1):
                yield _table_record(f"record {number}", zip(names, row, strict=True), options)
        except (pa.ArrowException, OSError, ValueError) as error:
            reason = " ".join(str(error).split())
            raise DqgError(f"{path}: the Parquet file is damaged ({reason})") from error


def _names(cells: list[str]) -> list[str]:
    return [cell.removeprefix("\ufeff").strip().lower() for cell in cells]


def _rows(path: Path, header: Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each row below the header with its first line. A badly quoted row has no cells."""
    csv.field_size_limit(max(csv.field_size_limit(), RECORD_CHARACTERS))
    start, size = header.line + 1, 0
    taken: list[str] = []  # the lines of the row that is being read

    def lines() -> Iterator[str]:
        nonlocal size
        with open_text(path) as file:
            for line in islice(bounded_lines(file), header.line, None):
                size += len(line)
                if size > RECORD_CHARACTERS:
                    raise DqgError(f"{path}, line {start}: {TOO_LONG}")
                taken.append(line)
                yield line

    reader = csv.reader(lines(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    is_tsv = header.delimiter == "\t"  # It is often written with no quoting at all.
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if len(taken) > 1 and cells is None:  # no telling where the next row begins
            raise DqgError(f"{path}, line {start}: a quote is opened and not closed")
        if len(taken) > 1 and is_tsv and _are_tsv_rows(taken, header):
            raise DqgError(
                f"{path}, line {start}: a quote joins {len(taken)} lines that each look like a "
                "whole row; save the file as CSV or JSON Lines"
            )
        if cells is None and is_tsv:  # A passage may begin with a quote.
            cells = taken[0].removesuffix("\n").split("\t")
        yield start, cells
        start, size = start + len(taken), 0
        taken.clear()


def _are_tsv_rows(lines: list[str], header: Header) -> bool:
    """Each line is a whole row by itself, as the lines of one quoted cell hardly ever are."""
    return all(line.count("\t") == len(header.names) - 1 for line in lines if line.strip())


def _table_record(place: str, cells: Iterable[tuple[str, Any]], options: ReadOptions) -> Record:
    """A cell can hold a list only as text, which must not be mistaken for prose."""
    fields = fold_keys(cells)
    for ours in ("context", "answer", "supporting_facts"):
        name = options.renamed.get(ours, ours)
        cell = fields.get(name)
        if isinstance(cell, str) and NESTED_VALUE.fullmatch(cell):
            try:
                fields[name] = DECODER.decode(cell)
            except (json.JSONDecodeError, RecursionError):
                problem = "looks like a list but is not JSON; write it with json.dumps"
                return Record(place, fields, RecordError(problem, name))
    return Record(place, fields)
