"""What containers hand to layouts, and what a reader says about a record that is not in order."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Fields = dict[str, Any]

# Stands for the value of a key that occurs twice. It spoils the record only if the key is read.
CONFLICT = object()


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A record that gives no example."""

    id: str
    message: str
    unanswerable: bool = False  # it is well formed, but its passages do not support its question


@dataclass(frozen=True, slots=True)
class Notice:
    """A flaw to count and list. It comes just before the example that it concerns."""

    id: str
    message: str


class RecordError(Exception):
    """A fault that spoils one record. The reader adds the file and the place."""

    def __init__(self, problem: str, field: str = "") -> None:
        super().__init__(f"{field} {problem}".lstrip())
        self.problem = problem
        self.field = field


class UnanswerableError(RecordError):
    """The data set itself gives no support for the question."""


@dataclass(frozen=True, slots=True)
class Record:
    place: str  # such as "line 3"
    fields: Fields = field(default_factory=dict)
    error: RecordError | None = None
    remark: str = ""  # becomes a notice


class Number(str):
    """A JSON number as it was spelt, so that the answer 1.50 does not become 1.5."""


def fold_keys(pairs: Iterable[tuple[Any, Any]]) -> Fields:
    """A dictionary with trimmed, lower-case keys, in which no value hides another."""
    fields: Fields = {}
    for key, value in pairs:
        name = str(key).strip().lower()
        fields[name] = CONFLICT if name in fields and fields[name] != value else value
    return fields
