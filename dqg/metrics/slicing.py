"""Dividing examples into slices, by a column of the data or by what the examples are like."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dqg.errors import DqgError
from dqg.graphs.labels import is_yes_or_no
from dqg.graphs.words import plain_text
from dqg.metrics.content import WORD
from dqg.metrics.prediction import Prediction

Slices = dict[str, np.ndarray]  # each slice's name, and the positions of its examples

MISSING, OTHER = "(none)", "(other)"
LENGTHS = (50, 75, 100, 200, 400, 800)  # in words: where each range of `context_length` starts
MONTHS = "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
MONTHS += "|oct(ober)?|nov(ember)?|dec(ember)?"
DATE_WORD = re.compile(rf"{MONTHS}|(1\d|20)\d\ds?|century|bce?|ad")
DATE_FILLER = re.compile(r"\d\d?(st|nd|rd|th)?|in|on|of|the|to|and|from|until|since|early|mid|late")
NUMBER_WORD = re.compile(
    r"\d[\d.,]*(st|nd|rd|th)?|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(thir|four|fif|six|seven|eigh|nine)teen|(twen|thir|for|fif|six|seven|eigh|nine)ty"
)
ABOUT = {"about", "almost", "approximately", "around", "nearly", "over", "more", "than"}


def answer_kind(answer: str) -> str:
    """By its spelling alone: `yes/no`, `date`, `number`, `name` or `phrase`."""
    words = WORD.findall(plain_text(answer))
    lowered = [word.lower() for word in words]
    if is_yes_or_no(words):
        return "yes/no"
    of_date = [word for word in lowered if not DATE_FILLER.fullmatch(word)]
    if of_date and all(map(DATE_WORD.fullmatch, of_date)):
        return "date"
    first, *rest = [word for word in words if word.lower() not in ABOUT] or [""]
    if NUMBER_WORD.fullmatch(first.lower()) and not any(map(str.istitle, rest)):
        return "number"
    # A name starts and ends with a capital or a digit, apart from an article before it.
    named = words[1:] if lowered[:1] == ["the"] and words[1:] else words
    ends = [word[0] for word in (*named[:1], *named[-1:])]
    return "name" if ends and not any(map(str.islower, ends)) else "phrase"


def _length_range(passages: Sequence[str]) -> str:
    starts = (0, *LENGTHS)
    at = bisect_right(LENGTHS, sum(len(text.split()) for text in passages))
    return f"{starts[at]} to {LENGTHS[at] - 1}" if at < len(LENGTHS) else f"{starts[at]} or more"


# The columns that all data has. Each gives None for an example that lacks what it needs.
DERIVED: dict[str, Callable[[Prediction], Any]] = {
    "answer_kind": lambda each: answer_kind(each.answer) if each.answer else None,
    "context_length": lambda each: _length_range(each.passages) if each.passages else None,
    "passage_count": lambda each: sum(bool(text.strip()) for text in each.passages) or None,
}


def column_values(system: Sequence[Prediction], column: str) -> list[Any]:
    """Each example's value. A column of the data comes before a derived one of the same name."""
    own, name = data_columns(system), column.strip().lower()
    readers = DERIVED | {"id": lambda each: each.id, "answer": lambda each: each.answer or None}
    # A run writes a column as `data_score` if it has a `score` of its own.
    if found := [key for key in (name, f"data_{name}") if key in own]:
        return [each.columns.get(found[0]) for each in system]
    known = {key: [read(each) for each in system] for key, read in readers.items()}
    known = {key: values for key, values in known.items() if any(values)}
    if name not in known:
        choices = ", ".join([*own, *known]) or "none: give the dataset file as REFERENCES"
        raise DqgError(f"--by {column}: the examples have no such column; they have {choices}")
    return known[name]


def slice_by(values: Sequence[Any], most: int) -> Slices:
    """A slice for each value. If there are over `most`, numbers are cut at their quartiles, and
    all but the commonest texts share one slice."""
    names = np.array([_name(value) for value in values], dtype=object)
    numbers = pd.to_numeric(pd.Series(names), errors="coerce").astype(float)
    present = names != MISSING
    if len(sizes := Counter(names[present])) > most:
        if np.isfinite(numbers[present]).all():
            quartile = np.searchsorted(numbers.quantile([0.25, 0.5, 0.75]), numbers)
            for _, part in numbers[present].groupby(quartile[present]):
                ends = dict.fromkeys(f"{end:.10g}" for end in (part.min(), part.max()))
                names[part.index] = " to ".join(ends)
        else:
            kept = {name for name, _ in sizes.most_common(most - 1)} | {MISSING}
            names[[name not in kept for name in names]] = OTHER
    sizes = Counter(names)

    def place(name: str) -> tuple[bool, float, int]:
        """Numbers and ranges rise; texts go from common to rare."""
        start = re.match(r"-?\d+(\.\d+)?(e[-+]?\d+)?", name)
        return name in (OTHER, MISSING), float(start[0]) if start else np.inf, -sizes[name]

    return {name: np.flatnonzero(names == name) for name in sorted(sizes, key=place)}


def data_columns(system: Sequence[Prediction]) -> list[str]:
    return list(dict.fromkeys(key for each in system for key in each.columns))


def groups_examples(values: Sequence[Any], most: int) -> bool:
    """Whether the column makes useful slices, as lists, free text and identifiers don't."""
    names = [_name(value) for value in values if value is not None]
    if any(isinstance(value, (list, dict)) for value in values):
        return False
    numeric = pd.to_numeric(pd.Series(names), errors="coerce").notna().all()
    repeats = len(set(names)) <= min(len(names) - 1, max(most, len(names) / 2))
    return bool(names) and (numeric or repeats)


def _name(value: Any) -> str:
    if value is None or value == "":
        return MISSING
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
