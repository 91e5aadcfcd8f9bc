"""Numbering repeated ids, since predictions, references and analysis are joined by id."""

from collections import Counter


class UniqueIds:
    """Call it with each id in turn: the second `a` becomes `a#2`, and the third `a#3`."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def __call__(self, id: str) -> str:
        unique = id
        while self._uses[unique]:  # The data may itself hold an id such as `a#2`.
            self._uses[id] += 1
            unique = f"{id}#{self._uses[id]}"
        self._uses[unique] = 1
        return unique
