"""What all layouts share: field types, validation in plain words, and the checks on an example."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time
from functools import partial
from numbers import Number as AnyNumber
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from dqg.data.readers.columns import SURROGATE
from dqg.data.readers.limits import PASSAGES, check_length
from dqg.data.readers.options import Context
from dqg.data.readers.records import CONFLICT, Fields, Number, RecordError, fold_keys
from dqg.graphs.example import Example, Passage
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.tokenizer import is_visible

PROBLEMS = {
    "missing": "is missing",
    "model_type": "must be an object",
    "list_type": "must be a list",
    "tuple_type": "must be a list",
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
}


def _text(value: Any) -> str:
    if not isinstance(value, str) or isinstance(value, Number):
        raise ValueError("must be text")
    return str(value)


def as_label(value: Any) -> str:
    """A short text that a spreadsheet or a data frame may have stored as another type."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, (str, AnyNumber, date, time)):
        raise ValueError("must be text or a number")
    return str(value).strip()


Text = Annotated[str, PlainValidator(_text)]
Label = Annotated[str, PlainValidator(as_label)]
Item = TypeVar("Item")
Passages = Annotated[list[Item], Field(max_length=PASSAGES)]


class Schema(BaseModel):
    """A JSON object whose keys may be in any letter case. Unknown keys are ignored."""

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, value: Any) -> Any:
        return fold_keys(value.items()) if isinstance(value, Mapping) else value

    @classmethod
    def read(cls, fields: Fields) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as failure:
            error = failure.errors()[0]
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
        field = "".join(steps).removeprefix(".")
        if error["input"] is CONFLICT:
            raise RecordError("is given twice, with different values", field)
        if error["type"] == "value_error":
            raise RecordError(str(error["ctx"]["error"]), field)
        if error["type"] == "too_long":
            raise RecordError(f"is over the limit of {error['ctx']['max_length']:,} entries", field)
        raise RecordError(PROBLEMS.get(error["type"], f"is not valid ({error['msg']})"), field)


@dataclass(frozen=True)
class Reading:
    """An example before it has an id, and the flaws that it was read in spite of."""

    passages: list[Passage]
    answer: str
    graph: SemanticGraph | None = None
    flaw: str = ""


class Layout(Schema):
    """One data set's way of writing a record."""

    id: Label = Field("", validation_alias=AliasChoices("id", "_id"))
    question: Text | None = None

    def reading(self, context: Context) -> Reading:
        raise NotImplementedError

    def consumed(self) -> set[str]:
        """The keys that this layout reads. The record's other keys become `Example.columns`."""
        return {*type(self).model_fields, "_id"}

    def example(self, id: str, context: Context) -> tuple[Example, str]:
        """The checked example, and its flaw if it has one."""
        reading = self.reading(context)
        passages = tuple(reading.passages)
        question = (self.question or "").strip()
        text = " ".join(passage.text for passage in passages)
        texts = [("context", text), ("answer", reading.answer), ("question", question)]
        texts += [("id", self.id), *(("title", passage.title or "") for passage in passages)]
        for field, value in texts:
            check_length(field, value)
            check_unicode(field, value)
            if field in ("context", "answer") and not any(map(is_visible, value)):
                raise RecordError("is empty", field)
        example = Example(id, passages, reading.answer, question or None, reading.graph)
        return _compose_accents(example), reading.flaw


def _compose_accents(example: Example) -> Example:
    """Spell "é" one way, so that an answer is found in its passage wherever each was typed."""
    if example.graph or any(passage.roles is not None for passage in example.passages):
        return example  # its positions refer to the text as it was given
    nfc = partial(unicodedata.normalize, "NFC")
    passages = (
        Passage(nfc(p.text), p.title and nfc(p.title), given=p.given or p.text)
        for p in example.passages
    )
    question = example.question and nfc(example.question)
    return Example(example.id, tuple(passages), nfc(example.answer), question)


def check_unicode(field: str, text: str) -> None:
    if found := SURROGATE.search(text):
        before = text[max(0, found.start() - 20) : found.start()]
        problem = f"has a stray byte or half a surrogate pair after {before!r}"
        raise RecordError(f"{problem}; save the file as UTF-8", field)
