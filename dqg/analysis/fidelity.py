"""Whether the links or words that an explanation ranks first are those the prediction needs."""

from collections.abc import Iterator

import torch
from torch import Tensor

from dqg.analysis.hashed_random import rank_within
from dqg.analysis.targets import BaseTargets

PERCENTS = (10, 20, 40, 60, 80)


@torch.no_grad()
def measure_fidelity(
    targets: BaseTargets, weights: Tensor
) -> Iterator[tuple[float, Tensor, Tensor]]:
    """For each share of a target's candidates, rounded up: the fall in probability [T] when its
    top candidates are deleted (fidelity+), and when only they are kept (fidelity-)."""
    places = rank_within(targets.owner, -weights, targets.chance(0, 2))  # Chance breaks ties.
    sizes = targets.owner.bincount()[targets.owner]
    top = torch.stack([100 * places < percent * sizes for percent in PERCENTS]).float()
    probability = targets.log_probabilities(torch.cat([targets.ones()[None], 1 - top, top])).exp()
    plus, minus = (probability[0] - probability[1:]).chunk(2)
    return zip((percent / 100 for percent in PERCENTS), plus, minus, strict=True)
