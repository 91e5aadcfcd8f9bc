"""A seeded split of the training records that keeps equal passages together."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal

from dqg.data.readers import BadRecord, Notice
from dqg.errors import DqgError
from dqg.graphs.example import Example

Split = Literal["train", "valid", "test"]


def assign_splits(
    items: Iterable[Example | BadRecord | Notice], shares: Mapping[Split, float], seed: int
) -> list[Split]:
    """Each record's split. It depends on the records' content, but not on their order."""
    lots = [_lot(item, seed) for item in items if not isinstance(item, Notice)]
    sizes = Counter(lots)
    if len(sizes) <= len(shares):
        raise DqgError(
            f"the training file has too few different contexts ({len(sizes)}) to split off "
            f"{' and '.join(shares)}; give each split its own file"
        )
    undrawn = sorted(sizes, reverse=True)
    drawn: dict[bytes, Split] = {}
    for turn, (split, share) in enumerate(shares.items()):
        wanted = max(1, round(share * len(lots)))
        splits_waiting = len(shares) - turn  # train among them; each must get something
        while wanted > 0 and len(undrawn) > splits_waiting:
            lot = undrawn.pop()
            drawn[lot] = split
            wanted -= sizes[lot]
    return [drawn.get(lot, "train") for lot in lots]


def _lot(item: Example | BadRecord, seed: int) -> bytes:
    """A random number that is the same for records with the same passages."""
    if isinstance(item, BadRecord):
        key = [item.id]
    else:
        key = sorted({" ".join(passage.text.lower().split()) for passage in item.passages} - {""})
    return hashlib.blake2b("\n".join([str(seed), *key]).encode(), digest_size=8).digest()
