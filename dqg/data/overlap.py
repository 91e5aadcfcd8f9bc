"""Keeping training examples out of the scores, by hash.

Two examples are the same if they have the same answer, and either the same passages, in any
order, or the same question. Letter case and spacing don't count.
"""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.errors import DqgError

log = logging.getLogger(__name__)

Text = tuple[Iterable[str], str, str | None]  # passages, answer and question


def example_hashes(examples: Iterable[Text]) -> np.ndarray:
    """[examples, 2]: of the answer with the passages, and of the answer with the question."""
    hashes = [
        (_hash("passages", answer, *passages), _hash("question", answer, question or ""))
        for passages, answer, question in examples
    ]
    return np.array(hashes, dtype=np.int64).reshape(-1, 2)


@lru_cache(maxsize=8)
def store_hashes(store: GraphStore) -> np.ndarray:
    def texts() -> Iterator[Text]:
        for rows in store:
            for row in rows.select(["context", "answer", "question"]).to_pylist():
                yield (each["text"] for each in row["context"]), row["answer"], row["question"]

    return example_hashes(texts())


def is_among(hashes: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(np.isin(hashes, others).any(axis=1))


def without_trained(store: GraphStore, split: Split, trained_on: np.ndarray | None) -> GraphStore:
    """The examples that a model can fairly be judged on. The training split stays whole."""
    if split == "train" or trained_on is None:
        return store
    seen = is_among(store_hashes(store), trained_on)
    if seen.all():
        raise DqgError(
            f"the model was trained on all {len(store):,} examples of this {split} split: "
            f"name other examples with data.{split}=FILE"
        )
    if seen.any():
        log.warning(
            f"{split}: leaving out {seen.sum():,} of {len(store):,} examples, "
            "which the model was trained on"
        )
        return store.without(np.flatnonzero(seen))
    return store


def _hash(kind: str, answer: str, *texts: str) -> int:
    first, *rest = (" ".join(text.lower().split()) for text in (answer, *texts))
    key = "\n".join([kind, first, *sorted(set(rest) - {""})]).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(key, digest_size=7).digest())
