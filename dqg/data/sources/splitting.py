"""A seeded split of the training records that keeps those with a passage in common together."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from dqg.data.readers import BadRecord
from dqg.errors import DqgError
from dqg.graphs.example import Example, Passage

Split = Literal["train", "valid", "test"]
SplitBy = Literal["passage", "context"]  # what records must share to stay on one side
SHARE_TOLERANCE = 0.5  # how far a drawn split's size may be from the wanted one, as a fraction
OWN_FILES = "give each split its own file with data.valid and data.test"


class Ticket(NamedTuple):
    """What the draw needs to know of one record."""

    lot: bytes  # a random number that is the same for records with the same context
    passages: frozenset[bytes]  # hashes of the texts that tie it to other records


def ticket(supported: Example | BadRecord, whole: Example | BadRecord, seed: int) -> Ticket:
    """From a record as `context=supporting` reads it, and as `context=paragraphs` does.

    Its supporting sentences count, and so do the paragraphs that they come from, since two records
    may use different sentences of one paragraph. Distractors would tie nearly all records together,
    so they count only in a record without support.
    """
    item = supported if isinstance(supported, Example) else whole
    if isinstance(item, BadRecord):
        return Ticket(_hash(f"{seed}\n{item.id}"), frozenset())
    titles = {passage.title for passage in item.passages}
    paragraphs = whole.passages if isinstance(whole, Example) else ()
    context = _texts(item.passages)
    texts = context | _texts(each for each in paragraphs if each.title in titles)
    return Ticket(_hash("\n".join([str(seed), *sorted(context)])), frozenset(map(_hash, texts)))


def assign_splits(
    tickets: Sequence[Ticket], shares: Mapping[Split, float], split_by: SplitBy
) -> list[Split]:
    """Each record's split. It depends on the records' content, but not on their order."""
    lots = _group_lots(tickets) if split_by == "passage" else [each.lot for each in tickets]
    sizes = Counter(lots)
    if len(sizes) <= len(shares):
        raise DqgError(
            f"the training file has too few groups of records with no {split_by} in common "
            f"({len(sizes)}) to split off {' and '.join(shares)}; {OWN_FILES}"
        )
    wanted = {split: max(1, round(share * len(lots))) for split, share in shares.items()}
    drawn = (_draw_groups if split_by == "passage" else _draw_contexts)(sizes, wanted)
    return [drawn.get(lot, "train") for lot in lots]


def _group_lots(tickets: Sequence[Ticket]) -> list[bytes]:
    """One lot for all records that a chain of shared passages connects."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and cached graphs need none

    groups = DisjointSet(each.lot for each in tickets)
    first_with: dict[bytes, bytes] = {}
    for each in tickets:
        for passage in each.passages:
            groups.merge(each.lot, first_with.setdefault(passage, each.lot))
    # A group takes the lot of one member. With the smallest lot, large groups would be drawn first.
    group_lots: dict[bytes, bytes] = {}
    for each in sorted(tickets, key=lambda each: (sorted(each.passages), each.lot)):
        group_lots.setdefault(groups[each.lot], each.lot)
    return [group_lots[groups[each.lot]] for each in tickets]


def _draw_groups(sizes: Counter[bytes], wanted: Mapping[Split, int]) -> dict[bytes, Split]:
    """Fill each split in the order of the lots, passing over groups that are too large for it."""
    undrawn = sorted(sizes)
    largest = max(reversed(undrawn), key=sizes.__getitem__)
    undrawn.remove(largest)  # It stays in train, which therefore is never empty.
    drawn: dict[bytes, Split] = {}
    for split, target in wanted.items():
        chosen, size = [], 0
        for lot in undrawn:
            if size < target and size + sizes[lot] <= (1 + SHARE_TOLERANCE) * target:
                chosen.append(lot)
                size += sizes[lot]
        if size < (1 - SHARE_TOLERANCE) * target:
            # Only large groups are left, as in a file of a few paragraphs with many questions each.
            if not (left := set(undrawn) - set(chosen)):
                raise DqgError(
                    f"{sizes[largest]:,} of the training file's {sizes.total():,} records are tied "
                    f"together by shared passages, which leaves {size:,} for {split} where "
                    f"{target:,} are wanted; lower the shares, or {OWN_FILES}"
                )
            chosen.append(min(left, key=lambda lot: (sizes[lot], lot)))
        drawn |= dict.fromkeys(chosen, split)
        undrawn = [lot for lot in undrawn if lot not in drawn]
    return drawn


def _draw_contexts(sizes: Counter[bytes], wanted: Mapping[Split, int]) -> dict[bytes, Split]:
    """Fill each split in the order of the lots. Stored runs rely on this draw never changing."""
    undrawn = sorted(sizes, reverse=True)
    drawn: dict[bytes, Split] = {}
    for turn, (split, missing) in enumerate(wanted.items()):
        splits_waiting = len(wanted) - turn  # train among them; each must get something
        while missing > 0 and len(undrawn) > splits_waiting:
            lot = undrawn.pop()
            drawn[lot] = split
            missing -= sizes[lot]
    return drawn


def _texts(passages: Iterable[Passage]) -> set[str]:
    return {" ".join(passage.text.lower().split()) for passage in passages} - {""}


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()
