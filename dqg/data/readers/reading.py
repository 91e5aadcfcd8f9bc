"""Recognising a file's container and each record's layout."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from dqg.data.readers import sgdqg_files
from dqg.data.readers.arrow_files import PARQUET_MAGIC, arrow_records, dataset_files
from dqg.data.readers.cells import json_record, single_values
from dqg.data.readers.columns import other_columns
from dqg.data.readers.hotpot import Hotpot, is_hotpot
from dqg.data.readers.json_files import json_records
from dqg.data.readers.layout import Layout, as_label, check_unicode
from dqg.data.readers.limits import check_length
from dqg.data.readers.musique import Musique, is_musique
from dqg.data.readers.opening import open_bytes, open_text
from dqg.data.readers.options import ReadOptions
from dqg.data.readers.plain import Plain
from dqg.data.readers.records import (
    BadRecord,
    Fields,
    Notice,
    Record,
    RecordError,
    UnanswerableError,
)
from dqg.data.readers.sgdqg import SgDqg
from dqg.data.readers.squad import Squad, is_squad, is_squad_file, squad_records
from dqg.data.readers.tables import HEAD_LINES, csv_records, find_header, no_header
from dqg.data.readers.workbooks import ZIP_MAGIC, workbook_records
from dqg.errors import DqgError
from dqg.graphs.example import Example

HEAD_CHARACTERS = 100_000
OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
JSON_START = re.compile(r"""\s*(\{|\[\s*([\[\]{"]|$))""")
JSON_RECORDS = re.compile(r'\s*(\[\s*)?\{\s*"')
JSON_REMAINS = re.compile(r'[{}]|^\s*["\[]')  # a broken record, which must not pass as a title
DEFAULT_OPTIONS = ReadOptions()
NO_ANSWER = "?"
# What makes a record of any layout valid whatever its answer, so that its passages can be read.
UNANSWERED = {
    "answer": NO_ANSWER,
    "answers": [NO_ANSWER],
    "is_impossible": None,
    "answerable": None,
}


def read_examples(
    path: str | os.PathLike[str],
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    need_question: bool = False,
    need_answer: bool = True,
) -> Iterator[Example | BadRecord | Notice]:
    """One example or bad record per record, in order. A fault of the whole file is raised.

    Without `need_answer`, the file's answers are not read, and each example has NO_ANSWER.
    """
    path = Path(path).expanduser()
    records, layout = _open_records(path, options)
    renamed = options.renamed if layout is None else {}
    number = 0
    for number, record in enumerate(records, 1):
        id = _id(record.fields, renamed) or str(number)
        where = f"{path}, {record.place}"
        if record.remark:
            yield Notice(id, _one_line(f"{path}: {record.remark}"))
        try:
            if record.error:
                raise record.error
            fields = _rename(record.fields, renamed) | ({} if need_answer else UNANSWERED)
            fields, answer_flaw = single_values(fields)
            checked = (layout or _layout(fields)).read(fields)
            example, flaw = checked.example(id, options.context)
            if need_question and example.question is None:
                raise RecordError("is missing or empty", "question")
        except RecordError as error:
            message = f"{where}: {_describe(error, record.fields, renamed)}"
            yield BadRecord(id, _one_line(message), isinstance(error, UnanswerableError))
            continue
        for each in filter(None, [flaw, answer_flaw]):
            yield Notice(id, _one_line(f"{where}: {each}"))
        columns = other_columns(fields, {*checked.consumed(), *renamed.values()})
        yield replace(example, columns=columns)
    if number == 0:
        raise DqgError(f"{path}: the file holds no records")


def read_records(path: Path, needed: tuple[str, ...]) -> Iterator[Record]:
    """The unchecked records of any container. A table's header has the `needed` columns."""
    return _open_records(path, ReadOptions(needed=needed))[0]


def parse_example(
    context: str | Sequence[str | Mapping[str, Any]],
    answer: str | float,
    question: str | None = None,
    id: str = "1",
) -> Example:
    """An example from Python values, checked like a record of the plain format."""
    fields: Fields = {"context": context, "answer": answer, "question": question, "id": id}
    for name in ("context", "answer"):
        if getattr(fields[name], "ndim", 0):  # pandas reads the lists of a Parquet file as arrays
            fields[name] = fields[name].tolist()
    try:
        record = Plain.read(single_values(fields)[0])
        return record.example(record.id, "supporting")[0]
    except RecordError as error:
        raise DqgError(_one_line(str(error))) from None


def files_read(path: Path) -> list[Path]:
    """The files that `read_examples(path)` draws on."""
    if path.is_dir():
        return dataset_files(path)
    aligned = None if _binary_reader(path) else sgdqg_files.find(path)
    return aligned.paths if aligned else [path]


def is_dataset(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """Whether the path holds records for `read_examples`, rather than plain lines of text."""
    if _binary_reader(path) or sgdqg_files.find(path):
        return True
    lines = _head(path)
    is_json = JSON_RECORDS.match("\n".join(lines))
    return bool(is_json or find_header(lines[:HEAD_LINES], options))


def _binary_reader(path: Path) -> Callable[[Path, ReadOptions], Iterator[Record]] | None:
    if path.is_dir():
        return arrow_records
    with open_bytes(path) as file:
        start = file.read(4)
    if start == OLD_EXCEL_MAGIC:
        raise DqgError(f"{path}: an .xls file, or a workbook with a password; save it as .xlsx")
    return {PARQUET_MAGIC: arrow_records, ZIP_MAGIC: workbook_records}.get(start)


def _head(path: Path) -> list[str]:
    with open_text(path) as text:
        head = text.read(HEAD_CHARACTERS)
    if "\0" in head[:8]:  # UTF-16 without its byte-order mark, for one
        raise DqgError(f"{path}: not text that dqg can decode; save it as CSV or JSON in UTF-8")
    return head.split("\n")


def _open_records(path: Path, options: ReadOptions) -> tuple[Iterator[Record], type[Layout] | None]:
    """The file's records, and their layout where the file as a whole settles it."""
    if reader := _binary_reader(path):
        return reader(path, options), None
    if aligned := sgdqg_files.find(path):
        return aligned.records(), SgDqg

    lines = _head(path)
    if not any(map(str.strip, lines)):
        return iter([]), None
    before_json = list(takewhile(lambda line: not JSON_START.match(line), lines))
    if header := find_header(before_json[:HEAD_LINES], options):
        return csv_records(path, header, options), None
    written = [line for line in before_json if line.strip()]
    if len(before_json) == len(lines) or len(written) > HEAD_LINES:
        raise DqgError(
            f"{path}: it begins {written[0][:100]!r}, and is not JSON or a table "
            + no_header(options)
        )
    title = list(takewhile(lambda line: not JSON_REMAINS.search(line), before_json))
    if is_squad_file(path, len(title)):
        return squad_records(path, len(title)), Squad
    records = (json_record(record, options) for record in json_records(path, len(title)))
    return _remarking_on(title, records), None


def _remarking_on(title: list[str], records: Iterator[Record]) -> Iterator[Record]:
    """JSON has no header to show that the lines above it were never meant as records."""
    if text := " ".join(title).strip():
        remark = f"the opening text was skipped as a title: {text[:100]!r}"
        yield from (replace(first, remark=remark) for first in islice(records, 1))
    yield from records


def _layout(fields: Fields) -> type[Layout]:
    if is_hotpot(fields):
        return Hotpot
    if is_musique(fields):
        return Musique
    return Squad if is_squad(fields) else Plain


def _rename(fields: Fields, renamed: Mapping[str, str]) -> Fields:
    for ours, theirs in renamed.items():
        if theirs not in fields:
            raise RecordError("is missing", ours)
    return fields | {ours: fields[theirs] for ours, theirs in renamed.items()}


def _id(fields: Fields, renamed: Mapping[str, str]) -> str:
    """The record's own id, which even a bad record should be known by if it can be."""
    with suppress(ValueError, RecordError):
        id = as_label(fields.get(renamed.get("id", "id"), fields.get("_id")))
        check_length("id", id)
        check_unicode("id", id)
        return id
    return ""


def _describe(error: RecordError, fields: Fields, renamed: Mapping[str, str]) -> str:
    """The error in the file's own names."""
    field = re.sub(r"^\w+", lambda name: renamed.get(name[0], name[0]), error.field)
    message = f"{field} {error.problem}".lstrip()
    if field.isidentifier() and field not in fields and error.problem.startswith("is missing"):
        message += f" (the record has {', '.join(fields) or 'no fields'})"
    return message


def _one_line(message: str, longest: int = 1_000) -> str:
    """Messages quote the file, which may hold anything."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message[:longest])
    return shown + "..." * (len(message) > longest)
