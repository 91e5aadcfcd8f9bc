"""SQuAD 1.1 and 2.0: the official nested file, and the Hugging Face Hub's row per question.

An article's title is not used as the passage's. A paragraph from deep in the article is often
about something else, and its pronouns would be linked to the wrong thing.
"""

from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import field_validator

from dqg.data.readers.json_files import as_record, open_json
from dqg.data.readers.json_stream import JsonStream
from dqg.data.readers.layout import Label, Layout, Reading, Schema, Text
from dqg.data.readers.options import Context
from dqg.data.readers.records import Fields, Record, UnanswerableError
from dqg.errors import DqgError
from dqg.graphs.example import Passage


def is_squad(fields: Fields) -> bool:
    return "answers" in fields and "answer" not in fields


class Answer(Schema):
    text: Label


class Squad(Layout):
    context: Text
    answers: list[Answer]
    is_impossible: bool | None = None

    @field_validator("answers", mode="before")
    @classmethod
    def _as_objects(cls, answers: Any) -> Any:
        if isinstance(answers, Mapping):
            answers = answers.get("text")
        if not isinstance(answers, list):
            return answers
        return [each if isinstance(each, Mapping) else {"text": each} for each in answers]

    def reading(self, context: Context) -> Reading:
        # Its `plausible_answers` were chosen to be wrong, so they are no substitute.
        if self.is_impossible or not self.answers:
            raise UnanswerableError("has none: the question is unanswerable", "answers")
        return Reading([Passage(self.context.strip(), given=self.context)], self.answers[0].text)


def is_squad_file(path: Path, title_lines: int) -> bool:
    with open_json(path, title_lines) as stream:
        try:
            first = next((stream.value() for _ in _paragraphs(stream)), None)
        except DqgError:
            return False
    # MuSiQue's records have `paragraphs` too, and may stand in a list called `data`.
    return isinstance(first, dict) and "paragraph_text" not in first


def squad_records(path: Path, title_lines: int) -> Iterator[Record]:
    """One record per question."""
    numbers = count(1)
    with open_json(path, title_lines) as stream:
        while stream.peek():
            for _ in _paragraphs(stream):
                paragraph = as_record(f"line {stream.line}", stream.value())
                questions = paragraph.fields.get("qas")
                if paragraph.error or not isinstance(questions, list):
                    problem = paragraph.error or "a paragraph has no list called qas"
                    raise DqgError(f"{path}, {paragraph.place}: {problem}")
                for question in questions:
                    record = as_record(f"record {next(numbers)}", question)
                    record.fields["context"] = paragraph.fields.get("context")
                    yield record


def _paragraphs(stream: JsonStream) -> Iterator[None]:
    for _data in stream.find("data"):
        for _article in stream.items():
            for _list in stream.find("paragraphs"):
                yield from stream.items()
