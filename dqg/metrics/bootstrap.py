"""The bootstrap over examples (Efron 1979), for any score that is a function of summed statistics.

Systems that are resampled with the same counts meet the same examples, which pairs them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtrit

RESAMPLES = 1000
MIN_EXAMPLES = 20  # With fewer, resamples are too alike to show how uncertain a figure is.
MIN_FREEDOM = 4  # Student's t with fewer degrees of freedom would make intervals absurdly wide.


def resample_counts(examples: int, resamples: int = RESAMPLES, seed: int = 0) -> np.ndarray:
    """How often each resample draws each example: (resamples, examples).

    `counts @ statistics` then sums per-example statistics over every resample at once.
    """
    random = np.random.default_rng(seed)
    counts = np.empty((resamples, examples))
    for row in counts:
        row[:] = np.bincount(random.integers(examples, size=examples), minlength=examples)
    return counts


def weightings(examples: int, resamples: int = RESAMPLES, seed: int = 0) -> np.ndarray:
    """[examples, 1 + resamples] how often each example counts: once, then as the bootstrap draws.

    A single example gets no resamples, whose interval would have no width and look certain.
    """
    drawn = resample_counts(examples, resamples if examples > 1 else 0, seed)
    return np.ascontiguousarray(np.vstack([np.ones(examples), drawn]).T, dtype=np.float32)


def interval(samples: ArrayLike, axis: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the 95% percentile interval. Resamples that have no score (NaN) are left out."""
    low, high = np.nanpercentile(np.asarray(samples), [2.5, 97.5], axis=axis)
    return low, high


def simultaneous_intervals(values: ArrayLike, examples: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The ends of 95% intervals that hold for all rows at once, by the bootstrap of the maximum.

    Each row of `values` is a figure followed by its resamples, and rests on that row's number of
    `examples`. Its interval is the figure plus or minus a multiple of its standard error. The
    multiple is one that, in 95% of the resamples, no row's deviation exceeds. A row with no
    figure, or with no resample that has one, gets NaN.
    """
    table = np.ma.masked_invalid(np.asarray(values, dtype=float))
    if table.shape[1] == 1:
        return np.full(len(table), np.nan), np.full(len(table), np.nan)
    figures, sizes = table[:, 0], np.broadcast_to(examples, len(table))
    deviations = abs(table[:, 1:] - figures[:, None])
    errors = np.ma.sqrt((deviations**2).mean(axis=1))
    scaled = (deviations / errors[:, None]).filled(0)
    # A figure from a handful of examples jumps between resamples, and would widen all intervals.
    steady = (sizes >= MIN_EXAMPLES) & scaled.any(axis=1)
    largest = scaled[steady if steady.any() else slice(None)].max(axis=0)
    multiple = max(np.quantile(largest, 0.95), ndtri(0.975))
    # The standard error is itself an estimate, so move from the normal distribution to Student's.
    widened = -stdtrit(np.maximum(sizes - 1, MIN_FREEDOM), ndtr(-multiple))
    half = widened * errors
    return (figures - half).filled(np.nan), (figures + half).filled(np.nan)


class Comparison(NamedTuple):
    difference: float
    low: float
    high: float
    p: float


def paired_test(difference: float, resampled: np.ndarray) -> Comparison:
    """Whether an observed `difference` of two scores is real, given its value in each resample.

    The p-value is two-sided and inverts the percentile interval: twice the share of resamples on
    the rarer side of zero. One is added to the count, as no finite resampling shows that p is 0.
    """
    defined = resampled[~np.isnan(resampled)]
    rarer_side = min(np.sum(defined <= 0), np.sum(defined >= 0))
    p = min(1.0, 2 * (rarer_side + 1) / (len(defined) + 1))
    low, high = interval(defined)
    return Comparison(difference, float(low), float(high), float(p))


@dataclass(frozen=True)
class Measure:
    """A corpus score, kept as per-example statistics so that it can be resampled."""

    statistics: np.ndarray  # (examples, k)
    formula: Callable[[np.ndarray], float]  # from the k sums to the score

    @classmethod
    def mean(cls, values: ArrayLike, among: ArrayLike = True) -> "Measure":
        """The mean of values from 0 to 1, in percent, over the examples that `among` marks."""
        scores, counted = np.broadcast_arrays(np.asarray(values, dtype=float), among)
        statistics = np.column_stack([scores * counted, counted])
        return cls(statistics, lambda sums: 100 * sums[0] / sums[1] if sums[1] else np.nan)

    @property
    def score(self) -> float:
        """NaN for a mean over no examples."""
        return float(self.formula(self.statistics.sum(axis=0)))

    def among(self, examples: ArrayLike) -> "Measure":
        """The same score over only these examples, given as positions."""
        return Measure(self.statistics[np.asarray(examples)], self.formula)

    def resampled(self, counts: np.ndarray) -> np.ndarray:
        """The score of each resample."""
        return np.array([self.formula(sums) for sums in counts @ self.statistics])

    def compare(self, other: "Measure", counts: np.ndarray) -> Comparison:
        """This score minus that of another system on the same examples, in the same order."""
        differences = self.resampled(counts) - other.resampled(counts)
        return paired_test(self.score - other.score, differences)
