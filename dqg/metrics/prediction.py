"""A generated question with what it is scored on, and how two systems' questions are paired."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from dqg.errors import DqgError

Key = tuple[str | None, str]


@dataclass(frozen=True, slots=True)
class Prediction:
    text: str  # empty where the system gave no question
    reference: str
    id: str | None = None  # Text files have no ids, answers or passages.
    answer: str = ""
    passages: tuple[str, ...] = ()

    @property
    def bare_reference(self) -> str:
        """The gold question in a form that tokenising and lower-casing don't change."""
        return "".join(self.reference.casefold().split())


def align(other: Sequence[Prediction], system: Sequence[Prediction]) -> list[Prediction]:
    """`other` in the order of `system`, paired by gold question and, if both have them, by id."""
    if len(other) != len(system):
        raise DqgError(
            f"A paired test needs the same examples, but one system has {len(system):,} "
            f"and the other {len(other):,}"
        )
    by_id = all(prediction.id is not None for prediction in (*system, *other))

    def key(prediction: Prediction) -> Key:
        return prediction.id if by_id else None, prediction.bare_reference

    unpaired: dict[Key, deque[Prediction]] = defaultdict(deque)
    for prediction in other:
        unpaired[key(prediction)].append(prediction)
    aligned = []
    for prediction in system:
        if not unpaired[key(prediction)]:
            with_id = f"the id {prediction.id!r} and " if by_id else ""
            raise DqgError(
                "A paired test needs the same examples, but the other system has none with "
                f"{with_id}the gold question {prediction.reference!r}"
            )
        aligned.append(unpaired[key(prediction)].popleft())
    return aligned
