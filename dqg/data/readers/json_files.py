"""Records from JSON Lines, a list, objects one after another, `{"data": [...]}` or a data frame."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dqg.data.readers.json_stream import DECODER, JsonStream, syntax_problem
from dqg.data.readers.limits import RECORD_CHARACTERS, TOO_DEEP, TOO_LONG, is_too_deep
from dqg.data.readers.opening import bounded_lines, open_text
from dqg.data.readers.records import Record, RecordError, fold_keys
from dqg.errors import DqgError

# An object with one of these keys is a record, even if it also has a list called `data`.
RECORD_KEYS = {"context", "answer", "answers", "question", "prediction"}


@contextmanager
def open_json(path: Path, title_lines: int) -> Iterator[JsonStream]:
    with open_text(path) as file:
        stream = JsonStream(file, str(path))
        for _ in range(title_lines):
            file.readline()
            stream.line += 1
        yield stream


def json_records(path: Path, title_lines: int = 0) -> Iterator[Record]:
    if rows := _frame_rows(path, title_lines):
        for number, row in enumerate(rows, 1):
            yield as_record(f"record {number}", row)
        return
    is_wrapped = _is_wrapped(path, title_lines)
    if not is_wrapped and _has_one_record_per_line(path, title_lines):
        yield from _line_records(path, title_lines)
        return
    with open_json(path, title_lines) as stream:
        values = _wrapped_values(stream) if is_wrapped else _top_level_values(stream)
        for number, _ in enumerate(values, 1):
            yield as_record(f"record {number} (line {stream.line})", stream.value())


def as_record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        return Record(place, error=RecordError("the record is not a JSON object"))
    return Record(place, value, RecordError(TOO_DEEP) if is_too_deep(value) else None)


def _frame_rows(path: Path, title_lines: int) -> list[dict[str, Any]]:
    """The rows of pandas' default `to_json`, {column: {index: value}}. Other files give none.

    No row is complete before the last column, so the file is held in memory. `pandas.read_json`
    would lose the spelling of numbers, and may reorder the rows.
    """
    columns: list[tuple[str, dict[str, Any]]] = []
    with open_json(path, title_lines) as stream, suppress(DqgError):
        for name in stream.members():
            columns.append((name, {index: stream.value() for index in stream.members()}))
        indices = columns[0][1].keys() if columns else ()
        if not stream.peek() and all(cells.keys() == indices for _, cells in columns):
            return [fold_keys((name, cells[at]) for name, cells in columns) for at in indices]
    return []


def _is_wrapped(path: Path, title_lines: int) -> bool:
    """Whether the file is one object, with its records in a list called `data`."""
    has_records = False
    # After a syntax error the answer so far stands, and the error is raised on reading.
    with open_json(path, title_lines) as stream, suppress(DqgError):
        for name in stream.members():
            if name.lower() in RECORD_KEYS:
                return False
            if name.lower() == "data" and stream.peek() == "[":
                for _ in stream.items():
                    has_records |= isinstance(stream.value(), dict)
            else:
                stream.value()
        has_records &= stream.peek() != "{"  # Otherwise it was the first of several records.
    return has_records


def _wrapped_values(stream: JsonStream) -> Iterator[None]:
    for _ in stream.find("data"):
        yield from stream.items()
    if stream.peek():
        raise stream.error("not valid JSON (there is text after its closing brace)")


def _has_one_record_per_line(path: Path, title_lines: int) -> bool:
    with open_json(path, title_lines) as stream:
        is_list = stream.peek() == "["
        first_line = stream.line
        if is_list:  # the whole file, unless it is a bad first line with records after it
            has_objects = any(isinstance(stream.value(), dict) for _ in stream.items())
            return not has_objects and stream.line == first_line and stream.peek() != ""
        try:
            stream.value()
        except DqgError:
            # In JSON Lines the records after a broken one can still be read.
            return not _opens_with_bare_brace(path)
        return stream.line == first_line


def _opens_with_bare_brace(path: Path) -> bool:
    with open_text(path) as file:
        return next((line.strip() for line in bounded_lines(file) if "{" in line), "") == "{"


def _top_level_values(stream: JsonStream) -> Iterator[None]:
    while start := stream.peek():
        if start == "[":
            yield from stream.items()
        else:
            yield


def _line_records(path: Path, title_lines: int) -> Iterator[Record]:
    with open_text(path) as file:
        for number, line in enumerate(bounded_lines(file), 1):
            if len(line) > RECORD_CHARACTERS:
                yield Record(f"line {number}", error=RecordError(TOO_LONG))
            elif number > title_lines and line.strip():
                yield _line_record(f"line {number}", line)


def _line_record(place: str, line: str) -> Record:
    try:
        # Files that were joined end to end keep their byte-order marks.
        return as_record(place, DECODER.decode(line.removeprefix("\ufeff").rstrip()))
    except json.JSONDecodeError as error:
        return Record(f"{place}, column {error.pos + 1}", error=RecordError(syntax_problem(error)))
    except RecursionError:
        return Record(place, error=RecordError(TOO_DEEP))
