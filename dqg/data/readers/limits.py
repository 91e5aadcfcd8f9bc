"""Bounds far above real data, which keep one record from exhausting time or memory."""

from typing import Any

from dqg.data.readers.records import RecordError

RECORD_CHARACTERS = 10_000_000
NESTING = 50
PASSAGES = 1_000
WORDS = {"context": 20_000, "answer": 1_000, "question": 1_000, "title": 100, "id": 100}
CHARACTERS_PER_WORD = 15  # bounds text that has few spaces

TOO_LONG = f"the record is over the limit of {RECORD_CHARACTERS:,} characters"
TOO_DEEP = f"the record is nested beyond the limit of {NESTING} levels"


def check_length(field: str, text: str) -> None:
    for size, limit, unit in (
        (len(text.split()), WORDS[field], "words"),
        (len(text), WORDS[field] * CHARACTERS_PER_WORD, "characters"),
    ):
        if size > limit:
            raise RecordError(f"has {size:,} {unit}, over the limit of {limit:,}", field)


def is_too_deep(value: list[Any] | dict[str, Any]) -> bool:
    level = [value]
    for _ in range(NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (list, dict))
        ]
        if not level:
            return False
    return True
