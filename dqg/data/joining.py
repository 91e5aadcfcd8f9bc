"""Finding each prediction's reference, and refusing files that don't belong together."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dqg.data.ids import UniqueIds
from dqg.errors import DqgError
from dqg.metrics.alignment import first_misaligned
from dqg.metrics.content import WORD
from dqg.metrics.prediction import Prediction, bare


@dataclass(frozen=True, slots=True)
class Entry:
    """One example's part of a file. A references file leaves the prediction's text empty."""

    where: str
    prediction: Prediction
    fault: str | None = None  # why the generator or the reader could not use the example


CONTENT = ("reference", "answer", "passages")  # the fields that tell which example an entry is of
Pairs = list[tuple[Entry, Entry]]  # each prediction with its reference


def join(
    entries: Sequence[Entry],
    golds: Sequence[Entry],
    paths: tuple[Path, Path],
    optional: Collection[str] = (),
    trust_order: bool = False,
) -> tuple[list[Entry], list[Entry]]:
    """The entries with their references, and those that neither file has anything usable for.

    The references whose ids are `optional` need no prediction. `trust_order` skips the check that
    questions resemble their references, which is made unless ids or content join them.
    """
    try:
        pairs, unusable = _by_id_or_position(entries, golds, paths, optional)
        for entry, gold in pairs:
            _check_same_example(entry, gold)
    except DqgError:
        # The references may be the same examples in another order, which renumbers them.
        if not (_only_numbered(entries) and (pairs := _by_content(entries, golds, optional))):
            raise
        unusable = [gold for gold in golds if gold.fault]

    joined = []
    for entry, gold in pairs:
        if not gold.fault:
            joined.append(replace(entry, prediction=_merged(entry.prediction, gold.prediction)))
        elif entry.prediction.text:
            raise DqgError(gold.fault)
        else:
            unusable.append(entry)
    by_id = all(entry.prediction.id for entry in entries) and _has_real_ids(golds)
    by_content = all(_comparable(entry, gold) for entry, gold in pairs if entry.prediction.text)
    if not (trust_order or by_id or by_content):
        _check_resemblance(joined, paths)
    return joined, unusable


def _check_ids(entries: Sequence[Entry]) -> None:
    """All entries have an id, and no two the same; or none has one."""
    if not any(entry.prediction.id for entry in entries):
        return
    seen = set()
    for entry in entries:
        if (id := entry.prediction.id) is None:
            raise DqgError(f"{entry.where}: id is missing, though other records have one")
        if id in seen:
            raise DqgError(f"{entry.where}: the id {id!r} was used before")
        seen.add(id)


def _by_id_or_position(
    entries: Sequence[Entry],
    golds: Sequence[Entry],
    paths: tuple[Path, Path],
    optional: Collection[str],
) -> tuple[Pairs, list[Entry]]:
    """The pairs, and the unusable references that have no prediction."""
    ids, gold_ids = ([entry.prediction.id for entry in side] for side in (entries, golds))
    if ids != gold_ids:  # `dqg generate` keeps its input's order, and any id that it repeats.
        _check_ids(entries)
        if all(ids) and all(gold_ids):
            return _by_id(entries, golds, paths[1], optional)
    if len(entries) != len(golds):
        raise DqgError(
            f"{paths[0]} has {len(entries):,} predictions but {paths[1]} has {len(golds):,} "
            "references; an empty line counts as one"
        )
    return list(zip(entries, golds, strict=True)), []


def _by_id(
    entries: Sequence[Entry], golds: Sequence[Entry], references: Path, optional: Collection[str]
) -> tuple[Pairs, list[Entry]]:
    # A run numbers a repeated id among the records that it could use, so those come first.
    unique, usable_first = UniqueIds(), sorted(golds, key=lambda gold: bool(gold.fault))
    unclaimed = {unique(gold.prediction.id or ""): gold for gold in usable_first}
    pairs = []
    for entry in entries:
        if (gold := unclaimed.pop(entry.prediction.id or "", None)) is None:
            raise DqgError(f"{entry.where}: the id {entry.prediction.id!r} is not in {references}")
        pairs.append((entry, gold))
    if lacking := [id for id, gold in unclaimed.items() if not gold.fault and id not in optional]:
        where = unclaimed[lacking[0]].where
        raise DqgError(
            f"{where}: no prediction has the id {lacking[0]!r} ({len(lacking):,} lack one)"
        )
    return pairs, [gold for gold in unclaimed.values() if gold.fault]


def _by_content(
    entries: Sequence[Entry], golds: Sequence[Entry], optional: Collection[str]
) -> Pairs:
    """Empty, unless what the predictions say of their examples pairs them with a dataset's."""
    usable = [gold for gold in golds if not gold.fault]
    if len(usable) - len(entries) not in (0, len(optional)):
        return []
    sides = [entry.prediction for entry in (*entries, *usable)]
    shared = [name for name in CONTENT if all(getattr(each, name) for each in sides)]
    if not shared or not all(gold.prediction.passages for gold in usable):
        return []

    def key(entry: Entry) -> tuple[str, ...]:
        return tuple(bare("".join(getattr(entry.prediction, name))) for name in shared)

    candidates = defaultdict(list)
    for gold in usable:
        candidates[key(gold)].append(gold)
    pairs = []
    for entry in entries:
        found = candidates[key(entry)]
        if len({(gold.prediction.reference, gold.prediction.passages) for gold in found}) != 1:
            return []
        pairs.append((entry, found.pop()))
    return pairs


def _only_numbered(entries: Sequence[Entry]) -> bool:
    """Their ids, if any, may be those that dqg gave to the records of a file without ids."""
    return all((entry.prediction.id or "0").isdigit() for entry in entries)


def _has_real_ids(golds: Sequence[Entry]) -> bool:
    """False if the ids are only row numbers, which would match those of any other file too."""
    ids = {gold.prediction.id for gold in golds}
    return all(ids) and not ids <= set(map(str, range(len(golds) + 1)))


def _comparable(entry: Entry, gold: Entry) -> bool:
    return any(
        getattr(entry.prediction, name) and getattr(gold.prediction, name) for name in CONTENT
    )


def _check_same_example(entry: Entry, gold: Entry) -> None:
    ours, theirs = entry.prediction, gold.prediction
    if ours.reference and theirs.reference:
        differs = "gold question" * (bare(ours.reference) != bare(theirs.reference))
    elif ours.answer and theirs.answer and bare(ours.answer) != bare(theirs.answer):
        differs = "answer"
    else:
        # One side may have whole paragraphs, and the other only their supporting sentences.
        own, other = (set(WORD.findall(" ".join(p.passages).lower())) for p in (ours, theirs))
        differs = "context" * (len(own & other) < 0.8 * min(len(own), len(other)))
    if differs:
        raise DqgError(f"{entry.where}: its {differs} is not that of {gold.where}")


def _merged(ours: Prediction, gold: Prediction) -> Prediction:
    """A run's own passages and answer stay, as they are what its model read."""
    known = ours if ours.passages or not gold.passages else gold
    return Prediction(
        ours.text,
        gold.reference or ours.reference,
        ours.id or gold.id,
        known.answer or gold.answer or ours.answer,
        known.passages,
        {**ours.columns, **gold.columns},
    )


def _check_resemblance(joined: Sequence[Entry], paths: tuple[Path, Path]) -> None:
    if (at := first_misaligned([entry.prediction for entry in joined])) is not None:
        raise DqgError(
            f"{joined[at].where}: from about here, the predictions share no more words with their "
            f"references in {paths[1]} than with other references. Is it another split, in another "
            "order, or shifted by a line? If the files do belong together, add --trust-order"
        )
