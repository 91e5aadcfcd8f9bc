"""Whether the links that an explanation ranks first are the ones that the prediction needs."""

from collections.abc import Iterator

import torch
from torch import Tensor

from dqg.analysis.hashed_random import rank_within
from dqg.analysis.targets import Targets

PERCENTS = (10, 20, 40, 60, 80)


@torch.no_grad()
def measure_fidelity(targets: Targets, weights: Tensor) -> Iterator[tuple[float, Tensor, Tensor]]:
    """For each share of a target's candidates, rounded up: the fall in probability [T] when its
    top links are deleted (fidelity+), and when only they are kept (fidelity-)."""
    whole = targets.log_probability(targets.ones()).exp()
    places = rank_within(targets.owner, -weights, targets.chance(0, 2))  # Chance breaks ties.
    sizes = targets.owner.bincount()[targets.owner]
    for percent in PERCENTS:
        top = (100 * places < percent * sizes).float()
        plus, minus = (whole - targets.log_probability(kept).exp() for kept in (1 - top, top))
        yield percent / 100, plus, minus
