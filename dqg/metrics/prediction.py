"""A generated question with what it is scored on, and how two systems' questions are paired."""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dqg.errors import DqgError
from dqg.graphs.wordlist import words_of

# The keys that dqg itself writes in a line of predictions. Any other is a column of the data.
OWN_KEYS = words_of("id context answer question prediction score selection n_best read error")

Key = tuple[str | None, str, str]


def bare(text: str) -> str:
    """The text in a form that tokenising and lower-casing don't change."""
    return "".join(unicodedata.normalize("NFC", text).casefold().split())


@dataclass(frozen=True, slots=True)
class Prediction:
    text: str  # empty where the system gave no question
    reference: str  # empty where there is no gold question
    id: str | None = None  # Text files have no ids, answers or passages.
    answer: str = ""
    passages: tuple[str, ...] = ()
    columns: Mapping[str, Any] = field(default_factory=dict, hash=False)  # the data's other columns


def align(other: Sequence[Prediction], system: Sequence[Prediction]) -> list[Prediction]:
    """`other` in the order of `system`, paired by gold question and, if both have them, by id.

    Without gold questions, answers take their place.
    """
    if len(other) != len(system):
        raise DqgError(
            f"A paired test needs the same examples, but one system has {len(system):,} "
            f"and the other {len(other):,}"
        )
    by_id = all(prediction.id is not None for prediction in (*system, *other))
    by_answer = all(each.answer and not each.reference for each in (*system, *other))

    def key(each: Prediction) -> Key:
        return each.id if by_id else None, bare(each.reference), bare(each.answer) * by_answer

    unpaired: dict[Key, deque[Prediction]] = defaultdict(deque)
    for prediction in other:
        unpaired[key(prediction)].append(prediction)
    aligned = []
    for prediction in system:
        if not unpaired[key(prediction)]:
            with_id = f"the id {prediction.id!r} and " if by_id else ""
            content = f"gold question {prediction.reference!r}"
            raise DqgError(
                "A paired test needs the same examples, but the other system has none with "
                f"{with_id}the {f'answer {prediction.answer!r}' if by_answer else content}"
            )
        aligned.append(unpaired[key(prediction)].popleft())
    return aligned
