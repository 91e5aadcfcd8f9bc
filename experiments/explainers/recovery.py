"""How well an explanation ranks the links that are known to matter."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import mannwhitneyu

from dqg.analysis.results import estimate, weightings
from dqg.metrics.bootstrap import RESAMPLES


def auc(weights: ArrayLike, planted: ArrayLike) -> float:
    """The chance that a planted link outweighs another; a tie counts half."""
    weights, planted = np.asarray(weights), np.asarray(planted)
    wins = mannwhitneyu(weights[planted], weights[~planted], method="asymptotic").statistic
    return float(wins / (planted.sum() * (~planted).sum()))


def with_interval(scores: ArrayLike) -> str:
    """The mean, and its 95% bootstrap interval."""
    scores = np.asarray(scores)
    means = scores @ weightings(len(scores), RESAMPLES, seed=0) / len(scores)
    return "{:.3f} ({:.3f} to {:.3f})".format(*estimate("mean", means).values())
