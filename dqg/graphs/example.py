"""What a graph is built from, whichever file it came in."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dqg.graphs.graph import SemanticGraph

Span = tuple[int, int]  # character offsets into a passage's text, the end excluded


class Excerpt(NamedTuple):
    """A stretch of a passage as the user gave it: `text` is `given[start:end]`."""

    passage: int  # its position among the user's passages, from 0
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Frame:
    """A predicate and its semantic roles."""

    verb: Span
    arguments: tuple[tuple[str, Span], ...]  # (role, span), such as ("ARG0", (0, 5))


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    title: str | None = None
    roles: tuple[Frame, ...] | None = None  # the user's own, which `graph=srl` prefers
    # The text before it was trimmed and its accents composed. Offsets for the user refer to it.
    given: str | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Example:
    id: str
    passages: tuple[Passage, ...]  # some may be blank, but not all
    answer: str
    question: str | None = None
    graph: SemanticGraph | None = None  # set when the file brings its own, which is used as it is
    # The record's other columns, such as HotpotQA's `level`. They must be valid JSON values.
    columns: dict[str, Any] = field(default_factory=dict, hash=False)
    # If `passages` hold only some sentences of a long input: that input, and their places in it.
    whole: tuple[Passage, ...] | None = None
    read: tuple[Excerpt, ...] | None = None
