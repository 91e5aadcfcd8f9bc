"""Integrated gradients (Sundararajan et al., 2017), from no edges to all of them."""

from dataclasses import dataclass

import numpy as np
import torch

from dqg.analysis.explainers.base import Attribution, Explainer
from dqg.analysis.targets import Targets


@dataclass(frozen=True)
class IntegratedGradients(Explainer):
    """A target's weights add up to its probability with all its links, less that with none."""

    steps: int = 16

    def explain(self, targets: Targets, seed: int) -> Attribution:
        points, shares = np.polynomial.legendre.leggauss(self.steps)
        total = torch.zeros_like(targets.ones())
        # Substituting w = t^3 crowds the points near 0, where a softmax changes fastest.
        for t, share in zip((points + 1) / 2, shares / 2, strict=True):
            weights = (targets.ones() * t**3).requires_grad_()
            (slope,) = torch.autograd.grad(targets.log_probability(weights).exp().sum(), weights)
            total += share * 3 * t**2 * slope
        return Attribution(total)
