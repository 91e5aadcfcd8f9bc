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
STRETCH = 20  # the lines over which a shift must fit better, and the fewest that are tested apart
# A stretch is unrelated if its mean vote is under this share of the other lines', and so many
# standard errors below theirs. The second keeps a weak system's bad luck from counting.
UNRELATED_SHARE, STANDARD_ERRORS = 0.25, 5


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
    if len(shifted):
        return int(shifted[0])
    # An empty or repeated question says nothing about the stretch that it is in.
    lines = sorted({words: at for at, words in enumerate(asked) if words}.values())
    start = _unrelated_stretch(votes[lines])
    return None if start is None else lines[start]


def _unrelated_stretch(votes: np.ndarray) -> int | None:
    """The start of the stretch whose votes fall most clearly from the others' to about chance."""
    totals = np.concatenate([[0], np.cumsum(votes)])
    clearest, start, size = STANDARD_ERRORS * votes.std(), None, STRETCH
    while (others := len(votes) - size) > 0:
        sums = totals[size:] - totals[:-size]
        inside, outside = sums.min() / size, (totals[-1] - sums.min()) / others
        fall = (outside - inside) / np.sqrt(1 / size + 1 / others)
        if inside < UNRELATED_SHARE * outside and fall > clearest:
            clearest, start = fall, int(sums.argmin())
        size += size // 4
    return start


def _content_words(text: str) -> frozenset[str]:
    return frozenset(filter(is_content_word, WORD.findall(text.lower())))
