"""A cursor over a JSON document of any size, which holds one value in memory at a time.

It steps through the outer lists and objects and leaves each value to the standard decoder.
Streaming parsers lose the spelling of numbers and know nothing of lines.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from dqg.data.readers.limits import RECORD_CHARACTERS, TOO_DEEP, TOO_LONG
from dqg.data.readers.records import Number, fold_keys
from dqg.errors import DqgError

CHUNK = 1 << 16
LONGEST_LITERAL = len(r"\ud83d\ude00")  # an error this near the buffer's end may be the cut's fault
SPACE = re.compile(r"\s*")

DECODER = json.JSONDecoder(
    object_pairs_hook=fold_keys,
    parse_int=Number,
    parse_float=Number,
    parse_constant=lambda name: None if name == "NaN" else Number(name),  # pandas' missing value
    strict=False,
)


def syntax_problem(error: json.JSONDecodeError) -> str:
    before = error.doc[max(0, error.pos - 200) : error.pos].rstrip()
    found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
    if before.endswith(",") and found.startswith(("]", "}")):
        return f"not valid JSON (a comma before the closing {found[0]})"
    where = repr(found) if found else "the end"
    return f"not valid JSON ({error.msg.removesuffix(' at')} at {where})"


class JsonStream:
    def __init__(self, file: TextIO, name: str) -> None:
        self.line = 1
        self._file = file
        self._name = name
        self._buffer = ""
        self._position = 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            space = SPACE.match(self._buffer, self._position)
            assert space is not None
            self._move_to(space.end())
            if self._unread >= CHUNK or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._position)
                break
            except RecursionError:
                raise self.error(TOO_DEEP) from None
            except json.JSONDecodeError as error:
                near_end = error.pos >= len(self._buffer) - LONGEST_LITERAL
                cut = near_end or error.msg.startswith("Unterminated")
                if cut and self._unread > RECORD_CHARACTERS:
                    raise self.error(TOO_LONG) from None
                if not (cut and self._read_more()):
                    self._move_to(error.pos)
                    raise self.error(syntax_problem(error)) from None
        if end - self._position > RECORD_CHARACTERS:
            raise self.error(TOO_LONG)
        self._move_to(end)
        return value

    def items(self, opening: str = "[", closing: str = "]") -> Iterator[None]:
        """Stop before each item of a list. The caller consumes the item."""
        self._take(opening)
        while self.peek() != closing:  # which lets a comma follow the last item
            yield
            if self._take("," + closing) == closing:
                return
        self._take(closing)

    def members(self) -> Iterator[str]:
        """Stop before each value of an object, and give its key. The caller consumes the value."""
        for _ in self.items("{", "}"):
            name = self.value()
            self._take(":")
            yield str(name)

    def find(self, key: str) -> Iterator[None]:
        """Pass through an object, stopping before the value of `key`, which the caller consumes."""
        found = False
        for name in self.members():
            if name.lower() == key:
                found = True
                yield
            else:
                self.value()
        if not found:
            raise self.error(f"{key} is missing")

    def error(self, problem: str) -> DqgError:
        return DqgError(f"{self._name}, line {self.line}: {problem}")

    def _take(self, choices: str) -> str:
        found = self.peek()
        if not found or found not in choices:
            expected = " or ".join(map(repr, choices))
            seen = repr(found) if found else "the end of the file"
            raise self.error(f"not valid JSON (expected {expected}, found {seen})")
        self._position += 1
        return found

    @property
    def _unread(self) -> int:
        return len(self._buffer) - self._position

    def _move_to(self, position: int) -> None:
        self.line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        # Doubling keeps the repeated attempts at a long value linear in its length.
        more = self._file.read(max(4 * CHUNK, self._unread))
        if more:
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)
