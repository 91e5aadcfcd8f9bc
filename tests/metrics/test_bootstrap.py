import math

import numpy as np
import pytest
from scipy import stats

from dqg.metrics.bootstrap import (
    Measure,
    interval,
    paired_test,
    resample_counts,
    simultaneous_intervals,
    weightings,
)


def test_each_resample_draws_as_many_examples_as_there_are_with_replacement():
    counts = resample_counts(200, resamples=500)
    assert counts.shape == (500, 200)
    assert (counts.sum(axis=1) == 200).all()
    assert (counts == 0).mean() == pytest.approx(1 / math.e, abs=0.01)
    assert counts.mean(axis=0) == pytest.approx(np.ones(200), abs=0.2)


def test_the_seed_decides_the_resamples():
    assert (resample_counts(20, seed=1) == resample_counts(20, seed=1)).all()
    assert (resample_counts(20, seed=1) != resample_counts(20, seed=2)).any()


def test_the_interval_of_a_mean_is_scipys():
    values = np.random.default_rng(0).beta(1, 4, size=300)
    expected = stats.bootstrap(
        (100 * values,), np.mean, method="percentile", random_state=1
    ).confidence_interval
    samples = Measure.mean(values).resampled(resample_counts(300, resamples=5000))
    assert interval(samples) == pytest.approx(expected, abs=0.1)


def test_intervals_run_along_an_axis():
    low, high = interval(np.arange(201) * np.array([[1], [2]]), axis=1)
    assert (low.tolist(), high.tolist()) == ([5, 10], [195, 390])


def test_a_mean_counts_only_the_marked_examples():
    measure = Measure.mean([1, 0, 1], among=[True, True, False])
    assert measure.score == 50
    samples = measure.resampled(np.array([[3, 0, 0], [0, 2, 1], [0, 0, 3]]))
    np.testing.assert_array_equal(samples, [100, 0, np.nan])
    assert interval(samples) == (2.5, 97.5)


@pytest.mark.parametrize("gain", [0.0, 0.004, 0.008, -0.01])
def test_the_paired_test_agrees_with_the_paired_t_test(gain):
    random = np.random.default_rng(0)
    first = random.uniform(size=400)
    second = first + random.normal(gain, 0.1, size=400)
    counts = resample_counts(400, resamples=4000)
    result = Measure.mean(second).compare(Measure.mean(first), counts)
    expected = stats.ttest_rel(100 * second, 100 * first)
    assert result.difference == pytest.approx(100 * (second - first).mean())
    assert result.p == pytest.approx(expected.pvalue, abs=0.04)
    assert (result.low, result.high) == pytest.approx(expected.confidence_interval(), abs=0.1)


def test_p_is_one_for_equal_systems_and_never_zero():
    assert paired_test(0.0, np.zeros(999)) == (0, 0, 0, 1)
    assert paired_test(1.0, np.ones(999)).p == 2 / 1000


def means_and_resamples(samples, resamples=2000):
    return samples @ weightings(samples.shape[1], resamples) / samples.shape[1]


@pytest.mark.parametrize(("rows", "copies"), [(1, 1), (30, 1), (1, 30)])
def test_simultaneous_intervals_are_sidaks_for_the_rows_that_are_independent(rows, copies):
    samples = np.random.default_rng(0).normal(size=(rows, 400)).repeat(copies, axis=0)
    low, high = simultaneous_intervals(means_and_resamples(samples), 400)
    multiple = stats.t.isf((1 - 0.95 ** (1 / rows)) / 2, 399)
    assert (high - low) / 2 == pytest.approx(multiple * stats.sem(samples, axis=1), rel=0.08)
    assert (high + low) / 2 == pytest.approx(samples.mean(axis=1))


def test_simultaneous_intervals_cover_all_rows_in_95_percent_of_samples():
    random, counts = np.random.default_rng(0), weightings(25, 300)
    covered = []
    for _ in range(400):
        samples = random.normal(size=(12, 25)) + random.normal(size=25)
        low, high = simultaneous_intervals(samples @ counts / 25, 25)
        covered.append(((low < 0) & (high > 0)).all())
    assert 0.92 <= np.mean(covered) <= 0.98


def test_rare_constant_and_undefined_rows_do_not_widen_the_others():
    samples = np.random.default_rng(0).normal(size=(3, 100))
    alone = simultaneous_intervals(means_and_resamples(samples), 100)
    odd = np.vstack([np.eye(100)[:40], np.zeros(100), np.full(100, np.nan)])
    values = means_and_resamples(np.vstack([samples, odd]))
    low, high = simultaneous_intervals(values, [100] * 3 + [1] * 40 + [100] * 2)
    np.testing.assert_allclose([low[:3], high[:3]], alone)
    assert (low[3:43] < 0).all()  # One example never shows that a mean is above zero.
    np.testing.assert_equal([low[-2:], high[-2:]], [[0, np.nan], [0, np.nan]])
    assert np.isnan(simultaneous_intervals([[1.0]], 1)).all()
