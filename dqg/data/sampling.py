"""Which examples share a batch. Like lengths go together, so that little work goes on padding."""

import math
from collections.abc import Iterator

import numpy as np

BATCHES_PER_POOL = 144  # Examples are sorted within pools, so batches differ between epochs.
WORDS_PER_EXAMPLE = 256  # Beyond this on average, a batch for scoring takes fewer examples.
WORDS_PER_PASS = 2**16  # of a training batch, with padding; more go through in parts


class TrainingBatches:
    """Each example once per epoch, in an order that only the seed and the epoch decide."""

    def __init__(
        self,
        source_lengths: np.ndarray,
        question_lengths: np.ndarray | None,
        batch_size: int,
        seed: int,
        share: slice = slice(None),
        start: tuple[int, int] = (0, 0),
    ) -> None:
        """`share` is this process's part of each batch; `start` an epoch and batch to resume at."""
        self.source_lengths, self.question_lengths = source_lengths, question_lengths
        self.share, self.start = share, start
        # Loader processes begin to read before Lightning calls `set_epoch`, so it is set here too.
        self.batch_size, self.seed, self.epoch = batch_size, seed, start[0]

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return -(-len(self.source_lengths) // self.batch_size)

    def __iter__(self) -> Iterator[np.ndarray]:
        generator = np.random.default_rng([self.seed, self.epoch])
        order = generator.permutation(len(self.source_lengths))
        pool = min(BATCHES_PER_POOL, len(self))
        order = _sort_within(order, self.source_lengths, pool * self.batch_size)
        if self.question_lengths is not None:
            order = _sort_within(order, self.question_lengths, math.isqrt(pool) * self.batch_size)
        done = self.start[1] if self.epoch == self.start[0] else 0
        for first in generator.permutation(len(self))[done:] * self.batch_size:
            yield order[first : first + self.batch_size][self.share]


def scoring_batches(source_lengths: np.ndarray, batch_size: int) -> list[np.ndarray]:
    """Each example once, longest first; a long passage doesn't pad a full batch to its length."""
    order, batches = np.argsort(-source_lengths, kind="stable"), []
    while len(order):
        size = np.clip(batch_size * WORDS_PER_EXAMPLE // source_lengths[order[0]], 1, batch_size)
        batches.append(order[:size])
        order = order[size:]
    return batches


def parts_by_size(source_lengths: np.ndarray) -> list[np.ndarray]:
    """A batch's examples in groups of like length, if it is huge or would be mostly padding."""
    examples = len(source_lengths)
    padded = examples * source_lengths.max()
    if padded <= min(WORDS_PER_PASS, max(examples * WORDS_PER_EXAMPLE, 2 * source_lengths.sum())):
        return [np.arange(examples)]
    return scoring_batches(source_lengths, examples)


def _sort_within(order: np.ndarray, key: np.ndarray, span: int) -> np.ndarray:
    return order[np.lexsort((key[order], np.arange(len(order)) // span))]
