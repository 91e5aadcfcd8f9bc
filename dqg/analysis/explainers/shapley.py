"""Sampled Shapley values (Štrumbelj and Kononenko, 2010).

The links are added one by one, in a random order, and each is credited with the rise in probability
that it brings. Unlike deletion, this gives credit to links that can replace each other.
"""

from dataclasses import dataclass

import torch

from dqg.analysis.explainers.base import Attribution, Explainer
from dqg.analysis.hashed_random import rank_within
from dqg.analysis.targets import Targets
from dqg.config.analysis import AnalysisSettings


@dataclass(frozen=True)
class Shapley(Explainer):
    """A target's weights add up to its probability with all its links, less that with none."""

    uses_seed = exact = True
    samples: int = AnalysisSettings().shapley_samples

    def explain(self, targets: Targets, seed: int) -> Attribution:
        owner, total = targets.owner, torch.zeros_like(targets.ones())
        if not len(owner):
            return Attribution(total)
        sizes = torch.arange(int(owner.bincount().max()) + 1, device=owner.device).unsqueeze(1)
        for sample in range(self.samples):
            # Every second order reverses the one before, which cancels much of the sampling error.
            draws = targets.chance(seed, 3, sample // 2)
            places = rank_within(owner, -draws if sample % 2 else draws)
            # Row k holds each target's probability with its first k links.
            probability = targets.log_probabilities((places < sizes).float()).exp()
            total += probability[places + 1, owner] - probability[places, owner]
        return Attribution(total / self.samples)
