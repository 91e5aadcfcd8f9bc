"""Records from CSV and TSV files, and finding the header of a table."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from dqg.data.readers.cells import table_record
from dqg.data.readers.limits import RECORD_CHARACTERS, TOO_LONG
from dqg.data.readers.opening import bounded_lines, open_text
from dqg.data.readers.options import ReadOptions
from dqg.data.readers.records import Record, RecordError
from dqg.errors import DqgError

DELIMITERS = ",\t;|"
HEAD_LINES = 30  # how many lines of title may stand above the data


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def find_header(lines: list[str], options: ReadOptions) -> Header | None:
    """The first line that names the needed columns. What stands above it is a title."""
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            names = header_names(
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            )
            if is_header(names, options):
                return Header(number, delimiter, names)
    return None


def is_header(names: list[str], options: ReadOptions) -> bool:
    others = {"answers": "answer", "paragraphs": "context"}  # as SQuAD and MuSiQue call them
    return set(_needed_columns(options)) <= {*names, *map(others.get, names)}


def no_header(options: ReadOptions) -> str:
    """The end of a message about a file in which no header was found."""
    return (
        f"with the columns {', '.join(_needed_columns(options))}; "
        "give other names with data.columns.context=NAME, or --column context=NAME"
    )


def _needed_columns(options: ReadOptions) -> list[str]:
    return list(({name: name for name in options.needed} | options.renamed).values())


def csv_records(path: Path, header: Header, options: ReadOptions) -> Iterator[Record]:
    width = len(header.names)
    for line, cells in _rows(path, header):
        place = f"line {line}"
        if cells is None:
            problem = 'a quoted cell does not end properly; write a quote inside it as ""'
            yield Record(place, error=RecordError(problem))
        elif not any(map(str.strip, cells)) or header_names(cells) == header.names:
            continue
        elif len(cells) != width:
            problem = f"the header has {width} cells and this row {len(cells)}"
            advice = f"; quote cells that contain {header.delimiter!r}" * (len(cells) > width)
            yield Record(place, error=RecordError(problem + advice))
        else:
            yield table_record(place, zip(header.names, cells, strict=True), options)


def header_names(cells: list[str]) -> list[str]:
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
