"""dqg's own layout: `context` and `answer`, and optionally `question`, `id` and `title`."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import field_validator, model_validator

from dqg.data.readers.layout import Label, Layout, Passages, Reading, Schema, Text, check_unicode
from dqg.data.readers.options import Context
from dqg.data.readers.records import CONFLICT, Number, RecordError
from dqg.graphs.example import Frame, Passage, Span


class Argument(Schema):
    role: Text
    span: Span


class RoleFrame(Schema):
    verb: Span
    arguments: list[Argument]

    def frame(self) -> Frame:
        return Frame(self.verb, tuple((each.role.strip(), each.span) for each in self.arguments))


class PlainPassage(Schema):
    text: Text | None
    title: Label = ""
    roles: list[RoleFrame] | None = None

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        text = self.text or ""
        for number, frame in enumerate(self.roles or []):
            for start, end in [frame.verb, *(argument.span for argument in frame.arguments)]:
                if not (0 <= start < end <= len(text) and text[start:end].strip()):
                    raise ValueError(
                        f"has the span [{start}, {end}] in roles[{number}], "
                        f"which marks no words among its {len(text)} characters"
                    )
            if not all(argument.role.strip() for argument in frame.arguments):
                raise ValueError(f"has an empty role in roles[{number}]")
        return self

    def passage(self, default_title: str) -> Passage:
        text, title = self.text or "", self.title or default_title or None
        if self.roles is None:
            return Passage(text.strip(), title, given=text)
        frames = tuple(frame.frame() for frame in self.roles)
        check_unicode("roles", " ".join(role for each in frames for role, _ in each.arguments))
        return Passage(text, title, frames)  # untrimmed, as the offsets count every character


class Plain(Layout):
    context: Passages[PlainPassage]
    answer: Label
    title: Label = ""
    roles: Any = None

    @field_validator("context", mode="before")
    @classmethod
    def _as_passages(cls, context: Any) -> Any:
        if context is CONFLICT:
            return context
        if isinstance(context, Number) or not isinstance(context, (str, Mapping, list, tuple)):
            raise ValueError('must be text, or a list of texts or of {"title", "text"}')
        passages = context if isinstance(context, (list, tuple)) else [context]
        return [each if isinstance(each, Mapping) else {"text": each} for each in passages]

    def consumed(self) -> set[str]:
        return super().consumed() - ({"title"} if len(self.context) > 1 else set())

    def reading(self, context: Context) -> Reading:
        if self.roles:
            raise RecordError('belongs in its passage: {"text": ..., "roles": ...}', "roles")
        # Beside several passages, a record's title cannot say which of them it belongs to.
        title = self.title if len(self.context) == 1 else ""
        return Reading([passage.passage(title) for passage in self.context], self.answer)
