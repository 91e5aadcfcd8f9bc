"""Generated questions from a file, each joined to its gold question. Nothing is dropped unsaid."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from dqg.data.joining import Entry, join
from dqg.data.readers import (
    BadRecord,
    Notice,
    ReadOptions,
    files_read,
    is_dataset,
    read_examples,
    read_records,
)
from dqg.data.readers.cells import single_values
from dqg.data.readers.columns import other_columns
from dqg.data.readers.layout import Label, Schema, Text, check_unicode
from dqg.data.readers.limits import check_length
from dqg.data.readers.opening import bounded_lines, open_text
from dqg.data.readers.plain import Plain
from dqg.data.readers.records import Record, RecordError
from dqg.errors import DqgError
from dqg.graphs.example import Example
from dqg.metrics.prediction import OWN_KEYS, Prediction
from dqg.runs.names import CONFIG, DATA, METRICS, PREDICTIONS, VALID_PREDICTIONS

# A file with one of these is never read as plain lines, so that its faults are named.
JSON_SUFFIXES, TABLE_SUFFIXES = {".json", ".jsonl"}, {".csv", ".tsv", ".parquet", ".xlsx"}
NEEDED = ("prediction",)
SGDQG_BLOCK = ("<para>", "<gold>", "<pred>", "=====")
SPLITS = {"test": "test", "valid": "val", "train": "train"}  # with their prefixes among the metrics


class Output(Schema):
    """A line that a run or `dqg generate` wrote."""

    id: Label = ""
    prediction: Text | None = None
    error: Text | None = None
    question: Text | None = None
    answer: Label = ""


def read_predictions(
    path: Path,
    references: Path | None = None,
    options: ReadOptions | None = None,
    trust_order: bool = False,
) -> tuple[list[Prediction], list[str]]:
    """The predictions in a file or run folder, and notes on whatever was irregular in them.

    `options` say how to read `references`, if that is a dataset. Either all predictions get a gold
    question, or none does. `trust_order` is that of `join`.
    """
    path = _file_of(path)
    split, trained_on = _about_run(path)
    notes = [f"{path} holds the {split} split, not the test split"] * (
        split != "test" and path.name == PREDICTIONS
    )
    if _has_records(path):
        records = list(read_records(path, NEEDED))
        if not references and _written_by_ask(records):
            records = list(map(_question_as_prediction, records))
            notes.append(f"{path} is from dqg ask, so its own questions are scored")
        entries = [_entry(path, record) for record in records]
        if any(record.fields.get("fast") is True for record in records):
            notes.append(f"{path} was written in the fast mode: publish scores without --fast")
    elif _head(path).startswith(SGDQG_BLOCK[0]):
        entries = list(_sgdqg_entries(path))
        if references:  # Its examples come in no order and have no ids, so they can't be joined.
            notes.append(f"{path} is scored on its own gold questions, not on {references}")
            references = None
    else:
        entries = [Entry(at, Prediction(_checked(at, line), "")) for at, line in _lines(path)]

    if references and entries:
        golds = _reference_entries(references, options or ReadOptions())
        entries, unusable = join(entries, golds, (path, references), trained_on, trust_order)
        notes += _listing("Left out, as they have neither a prediction nor a reference", unusable)
    if trained_on:
        # Runs of format 1 made predictions for these too.
        entries = [entry for entry in entries if entry.prediction.id not in trained_on]
        notes.append(f"Left out, as the model of {path} was trained on them: {len(trained_on):,}")
    if not entries:
        raise DqgError(
            f"{path}: there are no predictions to score" + "".join(f". {n}" for n in notes)
        )
    lacking = [entry for entry in entries if not entry.prediction.reference]
    if 0 < len(lacking) < len(entries):
        raise DqgError(
            f"{lacking[0].where}: there is no gold question, though others have one; "
            "give a REFERENCES file"
        )
    failed = [entry for entry in entries if entry.fault]
    notes += _listing("Scored as empty, as generation failed", failed)
    return [entry.prediction for entry in entries], notes


def ids_trained_on(path: Path) -> set[str]:
    """The examples that `read_predictions` leaves out, as the run's model was trained on them."""
    return _about_run(_file_of(path))[1]


def _file_of(path: Path) -> Path:
    """A folder is a run's or, failing that, a saved dataset."""
    is_run = any((path / name).is_file() for name in (PREDICTIONS, CONFIG))
    return path / PREDICTIONS if is_run else path


def _about_run(path: Path) -> tuple[str, set[str]]:
    """For a run's predictions: their split, and the ids in it that the model was trained on.

    A run without a test split leaves valid's questions under the same name.
    """
    split = "valid" if path.name == VALID_PREDICTIONS else "test"
    if path.name in (PREDICTIONS, VALID_PREDICTIONS):
        with suppress(OSError, ValueError, LookupError, TypeError):  # It may not be a run's at all.
            if path.name == PREDICTIONS:
                metrics = json.loads(path.with_name(METRICS).read_bytes())
                split = next(
                    (s for s, prefix in SPLITS.items() if f"{prefix}/bleu4" in metrics), split
                )
            return split, set(json.loads(path.with_name(DATA).read_bytes())[split]["also_in_train"])
    return split, set()


def _has_records(path: Path) -> bool:
    if _suffix(path) in JSON_SUFFIXES:
        return True
    if path.is_file() and len(files_read(path)) > 1:  # SG-DQG's gold questions, one to a line
        return False
    found = is_dataset(path, ReadOptions(needed=NEEDED))
    if not found and _suffix(path) in TABLE_SUFFIXES:
        raise DqgError(f"{path}: a table of predictions needs a column named prediction")
    return found


def _written_by_ask(records: Sequence[Record]) -> bool:
    """Its `bridge` tells it from other data, whose gold questions must not pass for a system's."""
    keys = [record.fields.keys() for record in records if not record.error]
    return bool(keys) and all("bridge" in each and "prediction" not in each for each in keys)


def _question_as_prediction(record: Record) -> Record:
    fields = {key: value for key, value in record.fields.items() if key != "question"}
    return replace(record, fields=fields | {"prediction": record.fields.get("question")})


def _entry(path: Path, record: Record) -> Entry:
    where, fields = f"{path}, {record.place}", record.fields
    with _errors_at(where):
        if record.error:
            raise record.error
        line = Output.read(single_values(fields)[0])
        if "prediction" not in fields and not line.error:
            raise RecordError("is missing", "prediction")
        text, gold = (_checked(where, text or "") for text in (line.prediction, line.question))
        passages: tuple[str, ...] = ()
        if fields.get("context"):
            # Only the context is read so: a column of the data may be one that the format refuses.
            plain = Plain.read({"context": fields["context"], "answer": "unused"})
            passages = _passages(plain.example(line.id, "supporting")[0])
    columns = other_columns(fields, OWN_KEYS)
    prediction = Prediction(text, gold, line.id or None, line.answer, passages, columns)
    return Entry(where, prediction, None if text else line.error or None)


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
    if not (_suffix(path) in JSON_SUFFIXES | TABLE_SUFFIXES or is_dataset(path, options)):
        if options != ReadOptions():
            raise DqgError(f"{path}: it is read as one question per line, with no other columns")
        return [
            Entry(at, Prediction("", _checked(at, line)), None if line else f"{at}: no reference")
            for at, line in _lines(path)
        ]
    items = list(read_examples(path, options))
    if len({item.question is None for item in items if isinstance(item, Example)}) > 1:
        # Where some records have a gold question, one that has none is a bad record.
        items = list(read_examples(path, options, need_question=True))
    entries: list[Entry] = []
    for item in items:
        where = f"{path}, record {len(entries) + 1}"
        if isinstance(item, BadRecord):
            entries.append(Entry(where, Prediction("", "", item.id), item.message))
        elif not isinstance(item, Notice):
            known = item.id, item.answer, _passages(item), item.columns
            entries.append(Entry(where, Prediction("", item.question or "", *known)))
    return entries


def _listing(heading: str, entries: Sequence[Entry]) -> list[str]:
    return [f"{heading}: {len(entries):,}, the first at {entries[0].where}"] if entries else []


def _passages(example: Example) -> tuple[str, ...]:
    return tuple(passage.text for passage in example.passages)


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
