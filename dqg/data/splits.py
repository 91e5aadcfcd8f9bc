"""The splits that the settings describe, as graphs, and which examples a model has seen."""

import logging
from typing import Any

import numpy as np

from dqg.config.components import instantiate
from dqg.config.settings import Settings
from dqg.config.trust import refuse_untrusted
from dqg.data.cache import GraphCache
from dqg.data.ids import UniqueIds
from dqg.data.overlap import example_hashes
from dqg.data.rows import content_seed
from dqg.data.sources import Source, Split
from dqg.data.store import GraphStore, content_hash
from dqg.errors import DqgError
from dqg.graphs.example import Example
from dqg.graphs.kinds import builder_from
from dqg.runs.checkpoint import Checkpoint

log = logging.getLogger(__name__)


def source_of(settings: Settings) -> Source:
    return instantiate("data", settings.data, Source)


def open_splits(
    settings: Settings, *splits: Split, narrow: bool = False
) -> dict[Split, GraphStore]:
    """Build the graphs that the cache lacks. With `narrow`, a long example keeps only the
    sentences of its best chain."""
    source = source_of(settings)
    for split in splits:
        if not source.has(split):
            raise DqgError(f"the data has no {split} split: name a file with data.{split}=")
    cache = GraphCache(settings.cache_dir, source, builder_from(settings.graph), narrow)
    return cache.prepare(splits)


def split_hashes(settings: Settings, split: Split) -> np.ndarray:
    """Of a split that is not going to be scored, and so needs no graphs."""
    return _hashes(_examples(settings.data, split))


def training_hashes(checkpoint: Checkpoint, settings: Settings) -> np.ndarray | None:
    """Of the examples that the checkpoint was trained on, or None if that cannot be known.

    A checkpoint in format 1 doesn't hold them. They are then taken from its training file, or
    from the one in `settings`, whichever still has the content that the run recorded.
    """
    if checkpoint.trained_on is not None:
        return checkpoint.trained_on
    own, recorded = checkpoint.config["data"], checkpoint.splits.get("train")
    candidates: list[dict[str, Any]] = [own]
    if own.get("train") and settings.data.get("train") not in (None, own["train"]):
        candidates.append(own | {"train": settings.data["train"]})
    unconfirmed = []
    for data in candidates:
        try:
            if data["_target_"] != settings.data["_target_"]:  # The user has named only that one.
                refuse_untrusted({"data": data}, (), "data")
            examples, unique = _examples(data, "train"), UniqueIds()
        except DqgError:
            continue
        if content_hash((unique(e.id), content_seed(e), e.question) for e in examples) == recorded:
            return _hashes(examples)
        unconfirmed.append(_hashes(examples))
    if unconfirmed and not recorded:  # With no record to ask, leaving them out is the safe side.
        return np.concatenate(unconfirmed)
    log.warning(
        "This checkpoint doesn't list its training examples, and its training file is missing "
        "or has changed, so they cannot be kept out of scores. data.train=FILE names that file."
    )
    return None


def _examples(data: dict[str, Any], split: Split) -> list[Example]:
    source = instantiate("data", data, Source).model_copy(update={"skip_unanswerable": True})
    return [item for item in source.examples(split) if isinstance(item, Example)]


def _hashes(examples: list[Example]) -> np.ndarray:
    return example_hashes(([p.text for p in e.passages], e.answer, e.question) for e in examples)
