"""Intervals over seeds, and the rules that turn them into verdicts."""

import math

import pytest
from scipy import stats

from experiments.paper.verdicts import FAILS, HOLDS, UNTOLD, Estimate, Expect, judge, over_seeds


@pytest.mark.parametrize("values", [[1.0, 2.5], [50.2, 51.0, 49.9], [-3, 0.5, 2, 7, 1]])
def test_the_interval_is_students(values):
    found = over_seeds(values)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    assert (found.mean, found.seeds) == pytest.approx((stats.tmean(values), len(values)))


@pytest.mark.parametrize("values", [[], [9.0], [9.0, math.nan, 9.1]])
@pytest.mark.parametrize("expect", Expect)
def test_without_an_interval_nothing_can_be_told(values, expect):
    assert judge(over_seeds(values), expect, 1).word == UNTOLD


@pytest.mark.parametrize(
    ("low", "high", "gain", "no_gain", "no_difference", "at_least"),
    [
        (1.5, 3, HOLDS, FAILS, FAILS, HOLDS),
        (0.2, 3, HOLDS, UNTOLD, UNTOLD, UNTOLD),
        (0.2, 0.8, FAILS, HOLDS, HOLDS, FAILS),
        (-0.5, 0.5, FAILS, HOLDS, HOLDS, FAILS),
        (-0.5, 3, UNTOLD, UNTOLD, UNTOLD, UNTOLD),
        (-3, 3, UNTOLD, UNTOLD, UNTOLD, UNTOLD),
        (-3, 0.5, FAILS, HOLDS, UNTOLD, FAILS),
        (-3, -1.5, FAILS, HOLDS, FAILS, FAILS),
    ],
)
def test_verdicts_at_a_margin_of_one(low, high, gain, no_gain, no_difference, at_least):
    found = Estimate((low + high) / 2, low, high, 3)
    words = [judge(found, expect, 1).word for expect in Expect]
    assert words == [gain, no_gain, no_difference, at_least]


@pytest.mark.parametrize(
    ("low", "high", "reason"),
    [
        (-0.5, 0.5, "no difference"),
        (-3, 0.5, "any gain is below the margin"),
        (-3, -2, "the reverse"),
    ],
)
def test_no_difference_needs_the_interval_inside_the_margin(low, high, reason):
    assert judge(Estimate(0, low, high, 3), Expect.GAIN, 1).reason == reason
