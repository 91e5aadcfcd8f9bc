"""Records from JSON Lines, a JSON list, or indented objects one after another."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dqg.data.readers.json_stream import DECODER, JsonStream, syntax_problem
from dqg.data.readers.limits import RECORD_CHARACTERS, TOO_DEEP, TOO_LONG, is_too_deep
from dqg.data.readers.opening import bounded_lines, open_text
from dqg.data.readers.records import Record, RecordError
from dqg.errors import DqgError


@contextmanager
def open_json(path: Path, title_lines: int) -> Iterator[JsonStream]:
    with open_text(path) as file:
        stream = JsonStream(file, str(path))
        for _ in range(title_lines):
            file.readline()
            stream.line += 1
        yield stream


def json_records(path: Path, title_lines: int = 0) -> Iterator[Record]:
    if _has_one_record_per_line(path, title_lines):
        yield from _line_records(path, title_lines)
        return
    with open_json(path, title_lines) as stream:
        for number, _ in enumerate(_top_level_values(stream), 1):
            yield as_record(f"record {number} (line {stream.line})", stream.value())


def as_record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        return Record(place, error=RecordError("the record is not a JSON object"))
    return Record(place, value, RecordError(TOO_DEEP) if is_too_deep(value) else None)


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
