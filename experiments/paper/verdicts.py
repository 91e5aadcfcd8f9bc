"""From one value per seed to an interval, and from the interval to a verdict."""

import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

HOLDS, FAILS, UNTOLD = "holds", "fails", "cannot be told"
ERROR_RATE = 0.05
WIDE = "the interval is too wide"


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float
    seeds: int


def over_seeds(values: Sequence[float], error_rate: float = ERROR_RATE) -> Estimate:
    """The mean with Student's interval. One undefined value leaves all of it undefined."""
    if len(values) < 2:
        return Estimate(values[0] if len(values) else math.nan, math.nan, math.nan, len(values))
    mean, error = np.mean(values), np.std(values, ddof=1) / math.sqrt(len(values))
    reach = stdtrit(len(values) - 1, 1 - error_rate / 2) * error
    return Estimate(float(mean), float(mean - reach), float(mean + reach), len(values))


def over_examples(found: Estimate, resamples: Sequence[ArrayLike]) -> Estimate:
    """The same mean with the bootstrap's normal interval, from each seed's resampled values."""
    if not resamples:
        return found
    means = np.mean(np.broadcast_arrays(*resamples), axis=0)
    means = means[np.isfinite(means)]
    reach = ndtri(1 - ERROR_RATE / 2) * means.std(ddof=1) if means.size > 1 else math.nan
    return found._replace(low=found.mean - float(reach), high=found.mean + float(reach))


class Expect(Enum):
    """What a claim says of its measure, and the rule that judges it."""

    GAIN = (
        "holds if the interval is above 0 and reaches the margin; fails if it is below the margin"
    )
    NO_GAIN = "holds if the interval is below the margin; fails if it is above"
    NO_DIFFERENCE = "holds if the interval is inside the margin; fails if it is wholly outside"
    AT_LEAST = "holds if the interval is above the margin; fails if it is below"

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Verdict(NamedTuple):
    word: str
    reason: str = ""


def judge(found: Estimate, expect: Expect, margin: float) -> Verdict:
    if math.isnan(found.low):
        return Verdict(UNTOLD, "a single seed" if found.seeds == 1 else "undefined in some run")
    above, below = found.low > margin, found.high < margin
    inside = below and found.low > -margin
    holds, fails = {
        Expect.GAIN: (found.low > 0 and not below, below),
        Expect.NO_GAIN: (below, above),
        Expect.NO_DIFFERENCE: (inside, above or found.high < -margin),
        Expect.AT_LEAST: (above, below),
    }[expect]
    if holds:
        slight = expect is Expect.GAIN and found.mean < margin
        return Verdict(HOLDS, "but the mean is below the margin" if slight else "")
    if not fails:
        return Verdict(UNTOLD, WIDE)
    if expect is not Expect.GAIN:
        return Verdict(FAILS)
    if inside:
        return Verdict(FAILS, "no difference")
    return Verdict(FAILS, "the reverse" if found.high < 0 else "any gain is below the margin")
