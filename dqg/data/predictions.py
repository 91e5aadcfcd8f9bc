"""Generated questions from a file, each joined to its gold question. Nothing is dropped unsaid."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

from dqg.data.readers import BadRecord, Notice, ReadOptions, files_read, read_examples
from dqg.data.readers.json_files import json_records
from dqg.data.readers.layout import Label, Schema, Text, check_unicode
from dqg.data.readers.limits import check_length
from dqg.data.readers.opening import bounded_lines, open_text
from dqg.data.readers.plain import Plain
from dqg.data.readers.records import Record, RecordError
from dqg.errors import DqgError
from dqg.graphs.example import Example
from dqg.metrics.prediction import Prediction

JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
RUN_FILE = "predictions.jsonl"
TABLE_SUFFIXES = {".csv", ".tsv", ".parquet"}
SGDQG_BLOCK = ("<para>", "<gold>", "<pred>", "=====")


class Output(Schema):
    """A line that a run or `dqg generate` wrote."""

    id: Label = ""
    prediction: Text | None = None
    error: Text | None = None
    question: Text | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    """One example's part of a file. A references file leaves the prediction's text empty."""

    where: str
    prediction: Prediction
    fault: str | None = None  # why the generator or the reader could not use the example


def read_predictions(
    path: Path, references: Path | None = None, options: ReadOptions | None = None
) -> tuple[list[Prediction], list[str]]:
    """The predictions in a file or run folder, and notes on whatever was irregular in them.

    `options` say how to read `references`, if that is a dataset.
    """
    path = path / RUN_FILE if path.is_dir() else path
    notes = list(_other_split(path))
    if _suffix(path) in TABLE_SUFFIXES:
        raise DqgError(f"{path}: predictions must be JSON Lines, or text with one on each line")
    if _is_json(path):
        entries = [_json_entry(path, record) for record in json_records(path)]
    elif _head(path).startswith(SGDQG_BLOCK[0]):
        entries = list(_sgdqg_entries(path))
        if references:  # Its examples come in no order and have no ids, so they can't be joined.
            notes.append(f"{path} is scored on its own gold questions, not on {references}")
            references = None
    else:
        entries = [Entry(at, Prediction(_checked(at, line), "")) for at, line in _lines(path)]

    if references:
        golds = _reference_entries(references, options or ReadOptions())
        entries, unusable = _join(entries, golds, path, references)
        notes += _listing("Left out, as they have neither a prediction nor a reference", unusable)
    else:
        _check_ids(entries)
    if not entries:
        raise DqgError(f"{path}: there are no predictions to score")
    for entry in entries:
        if not entry.prediction.reference:
            raise DqgError(f"{entry.where}: there is no gold question; give a REFERENCES file")
    failed = [entry for entry in entries if entry.fault]
    notes += _listing("Scored as empty, as generation failed", failed)
    return [entry.prediction for entry in entries], notes


def _other_split(path: Path) -> Iterator[str]:
    """A run without a test split leaves valid's questions under the same name."""
    with suppress(OSError, ValueError, TypeError):
        metrics = json.loads(path.with_name("metrics.json").read_bytes())
        splits = [split for split in ("test", "val", "train") if f"{split}/bleu4" in metrics]
        if path.name == RUN_FILE and splits and splits[0] != "test":
            split = "valid" if splits[0] == "val" else "train"
            yield f"{path} holds the {split} split, not the test split"


def _json_entry(path: Path, record: Record) -> Entry:
    where = f"{path}, {record.place}"
    with _errors_at(where):
        if record.error:
            raise record.error
        line = Output.read(record.fields)
        if line.prediction is None and not line.error:
            raise RecordError("is missing", "prediction")
        text, gold = (_checked(where, text or "") for text in (line.prediction, line.question))
        prediction = Prediction(text, gold, line.id or None)
        if record.fields.keys() >= {"context", "answer"}:
            example, _ = Plain.read(record.fields).example(line.id, "supporting")
            prediction = replace(prediction, answer=example.answer, passages=_passages(example))
    return Entry(where, prediction, line.error if line.prediction is None else None)


def _sgdqg_entries(path: Path) -> Iterator[Entry]:
    lines = [(where, line) for where, line in _lines(path) if line]
    for (where, line), tag in zip(lines, cycle(SGDQG_BLOCK)):
        if not line.startswith(tag):
            raise DqgError(f"{where}: expected a line that begins with {tag}")
    if len(lines) % len(SGDQG_BLOCK):
        raise DqgError(f"{lines[-1][0]}: the file ends within an example")
    for (gold_at, gold), (text_at, text) in zip(lines[1::4], lines[2::4], strict=True):
        gold = _checked(gold_at, gold.removeprefix("<gold>"))
        yield Entry(gold_at, Prediction(_checked(text_at, text.removeprefix("<pred>")), gold))


def _reference_entries(path: Path, options: ReadOptions) -> list[Entry]:
    # SG-DQG's source file names its dataset. Its lines are passages, not questions.
    if not (_is_json(path) or _suffix(path) in TABLE_SUFFIXES or len(files_read(path)) > 1):
        if options != ReadOptions():
            raise DqgError(f"{path}: it is read as one question per line, with no other columns")
        return [
            Entry(at, Prediction("", _checked(at, line)), None if line else f"{at}: no reference")
            for at, line in _lines(path)
        ]
    entries: list[Entry] = []
    for item in read_examples(path, options, need_question=True):
        where = f"{path}, record {len(entries) + 1}"
        if isinstance(item, BadRecord):
            entries.append(Entry(where, Prediction("", "", item.id), item.message))
        elif not isinstance(item, Notice):
            gold = Prediction("", item.question or "", item.id, item.answer, _passages(item))
            entries.append(Entry(where, gold))
    return entries


def _join(
    entries: Sequence[Entry], golds: Sequence[Entry], path: Path, references: Path
) -> tuple[list[Entry], list[Entry]]:
    """The entries with their references, and those that neither file has anything usable for."""
    ids, gold_ids = ([entry.prediction.id for entry in side] for side in (entries, golds))
    unusable: list[Entry] = []
    if ids != gold_ids:  # `dqg generate` keeps its input's order, and any id that it repeats.
        _check_ids(entries)
        if all(ids) and all(gold_ids):
            golds, unusable = _in_order_of(entries, golds, references)
    if len(entries) != len(golds):
        raise DqgError(
            f"{path} has {len(entries):,} predictions but {references} has {len(golds):,} "
            "references; an empty line counts as one"
        )
    joined = []
    for entry, gold in zip(entries, golds, strict=True):
        if not gold.fault:
            # Files with no ids of their own are numbered alike, so a wrong split would join.
            if entry.prediction.bare_reference not in ("", gold.prediction.bare_reference):
                raise DqgError(f"{entry.where}: its gold question is not that of {gold.where}")
            # A run's own passages are those that its model read.
            known = entry if entry.prediction.passages else gold
            text, reference = entry.prediction.text, gold.prediction.reference
            prediction = replace(known.prediction, text=text, reference=reference)
            joined.append(replace(entry, prediction=prediction))
        elif entry.prediction.text:
            raise DqgError(gold.fault)
        else:
            unusable.append(entry)
    return joined, unusable


def _in_order_of(
    entries: Sequence[Entry], golds: Sequence[Entry], references: Path
) -> tuple[list[Entry], list[Entry]]:
    """Each entry's reference, and the unusable references that have no entry."""
    _check_ids(golds)
    unclaimed = {gold.prediction.id: gold for gold in golds}
    ordered = []
    for entry in entries:
        if entry.prediction.id not in unclaimed:
            raise DqgError(f"{entry.where}: the id {entry.prediction.id!r} is not in {references}")
        ordered.append(unclaimed.pop(entry.prediction.id))
    if lacking := [gold for gold in unclaimed.values() if not gold.fault]:
        where, id = lacking[0].where, lacking[0].prediction.id
        raise DqgError(f"{where}: no prediction has the id {id!r} ({len(lacking):,} lack one)")
    return ordered, list(unclaimed.values())


def _check_ids(entries: Sequence[Entry]) -> None:
    if not any(entry.prediction.id for entry in entries):
        return
    seen = set()
    for entry in entries:
        if (id := entry.prediction.id) is None:
            raise DqgError(f"{entry.where}: id is missing, though other records have one")
        if id in seen:
            raise DqgError(f"{entry.where}: the id {id!r} was used before")
        seen.add(id)


def _listing(heading: str, entries: Sequence[Entry]) -> list[str]:
    return [f"{heading}: {len(entries):,}, the first at {entries[0].where}"] if entries else []


def _passages(example: Example) -> tuple[str, ...]:
    return tuple(passage.text for passage in example.passages)


def _is_json(path: Path) -> bool:
    return _suffix(path) in {".json", ".jsonl"} or bool(JSON_START.match(_head(path)))


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _head(path: Path) -> str:
    with open_text(path) as file:
        return file.read(1000).lstrip()


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    with open_text(path) as file:
        for number, line in enumerate(bounded_lines(file), 1):
            yield f"{path}, line {number}", line.strip()


def _checked(where: str, question: str) -> str:
    with _errors_at(where):
        check_length("question", question)
        check_unicode("question", question)
    return question.strip()


@contextmanager
def _errors_at(where: str) -> Iterator[None]:
    try:
        yield
    except RecordError as error:
        raise DqgError(f"{where}: {error}") from None
