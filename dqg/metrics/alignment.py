"""Whether questions stand beside the right references, when only their order says so.

Even a weak system's question shares more content words with its own example than with another.
"""

from collections.abc import Sequence

import numpy as np

from dqg.graphs.labels import is_content_word
from dqg.metrics.content import WORD
from dqg.metrics.prediction import Prediction

MIN_QUESTIONS = 10  # Fewer different questions are no evidence either way.
SHIFTS = (1, -1, 2, -2, 3, -3)  # what a lost or added line or three would cause
STRETCH = 20  # the lines over which a shift must fit better


def first_misaligned(system: Sequence[Prediction]) -> int | None:
    """Roughly where the questions stop matching their references; None if they match throughout."""
    asked = [_content_words(each.text) for each in system]
    if (informative := len(set(asked) - {frozenset()})) < MIN_QUESTIONS:
        return None
    golds = [_content_words(each.reference) for each in system]
    contexts = [_content_words(" ".join(each.passages)) for each in system]

    def overlaps(shift: int) -> np.ndarray:
        others = np.roll(np.arange(len(system)), shift)
        pairs = zip(asked, others, strict=True)
        return np.array([len(own & golds[at]) + len(own & contexts[at]) for own, at in pairs])

    # A sign test against the example half the file away, as neighbours may share a passage.
    own = overlaps(0)
    votes = np.sign(own - overlaps(len(system) // 2))
    if votes.sum() <= 3 * np.sqrt(abs(votes).sum()) and votes.sum() < informative / 2:
        return 0
    stretch = np.ones(min(STRETCH, len(system)))
    leads = [np.convolve(np.sign(overlaps(shift) - own), stretch, "valid") for shift in SHIFTS]
    shifted = np.flatnonzero(np.max(leads, axis=0) >= 0.7 * len(stretch))
    return int(shifted[0]) if len(shifted) else None


def _content_words(text: str) -> frozenset[str]:
    return frozenset(filter(is_content_word, WORD.findall(text.lower())))
