"""How a pretrained model's tokeniser fares on some examples."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dqg.data.subwords import subwords_of
from dqg.data.vocabulary import Pretrained
from dqg.errors import DqgError

log = logging.getLogger(__name__)

SHOWN = 8


class Spelling(NamedTuple):
    """Numbers of subwords, by example."""

    source: np.ndarray
    question: np.ndarray
    unknown: np.ndarray


class TooLong(DqgError):
    def __init__(self, message: str, reasons: dict[int, str]) -> None:
        super().__init__(message)
        self.reasons = reasons  # by the examples' positions


def check_spelling(name: str, chunks: Iterable[pa.RecordBatch], model: Pretrained) -> Spelling:
    """Refuse examples that are too long, and warn of text that has no subwords."""
    subwords, unknown = subwords_of(model), Counter[str]()
    counts, too_long = [], {}
    for position, example in enumerate(chain.from_iterable(map(subwords.spell, chunks))):
        counts.append((len(example.source), len(example.question), len(example.unknown)))
        unknown.update(example.unknown)
        if reason := subwords.why_too_long(example):
            too_long[position] = reason
    if too_long:
        more = f" (and {len(too_long) - 1:,} more are)" * (len(too_long) > 1)
        raise TooLong(f"{name}: {too_long[min(too_long)]}{more}", too_long)
    spelling = Spelling(*np.array(counts, dtype=np.int64).reshape(-1, 3).T)
    if unknown:
        commonest = ", ".join(repr(text) for text, _ in unknown.most_common(SHOWN))
        log.warning(
            f"{name}: {np.count_nonzero(spelling.unknown):,} of {len(counts):,} examples have "
            f"text that the tokeniser cannot spell, in {unknown.total():,} places: {commonest}"
        )
    return spelling
