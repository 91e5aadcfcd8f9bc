"""Integrated gradients (Sundararajan et al., 2017), from no edges to all of them.

An edge with a high attention score takes over its softmax while its weight is still tiny, so a
prediction can change within a sliver of the path, which fixed points would miss. After a few even
steps, each target therefore halves the stretch whose gradients least account for its change.
"""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from dqg.analysis.explainers.base import Attribution, Explainer
from dqg.analysis.targets import Targets

EVEN_STEPS = 6
POWER = 5  # Every link weighs t ** POWER, which crowds the points near 0.
LEAST_T = 1e-30 ** (1 / POWER)  # Gradients grow as 1 / weight, and below this they overflow fp32.
MOST_MISSED = 0.1  # of a target's probability, before a warning


class Point(NamedTuple):
    """A place on each target's path, or several such, stacked."""

    t: Tensor  # [T]
    probability: Tensor  # [T]
    slope: Tensor  # [T] of the probability in t
    link_slopes: Tensor  # [P] each candidate's part of that


@dataclass(frozen=True)
class IntegratedGradients(Explainer):
    """A target's weights add up to its probability with all its links, less that with none."""

    steps: int = 32

    def explain(self, targets: Targets, seed: int) -> Attribution:
        even = torch.linspace(0, 1, EVEN_STEPS, device=targets.link.device)
        points = [_visit(targets, t.expand(len(targets))) for t in even]
        while len(points) < self.steps:
            points.append(_visit(targets, _worst_middle(_in_order(targets, points))))
        path = _in_order(targets, points)
        weights = torch.trapezoid(path.link_slopes, path.t[:, targets.owner], dim=0)
        missed = path.probability[-1] - path.probability[0] - targets.total(weights)
        if not (missed.abs() <= MOST_MISSED).all():  # NaN too
            advice = "attention is too sharp for them, so check them against deletion"
            warnings.warn(f"Some integrated gradients don't add up: {advice}", stacklevel=1)
        return Attribution(weights)


def _visit(targets: Targets, t: Tensor) -> Point:
    by_link = t[targets.owner].requires_grad_()
    probability = targets.log_probability(by_link**POWER).exp()
    (slopes,) = torch.autograd.grad(probability.sum(), by_link)
    return Point(t, probability.detach(), targets.total(slopes), slopes)


def _in_order(targets: Targets, points: list[Point]) -> Point:
    t, probability, slope, link_slopes = map(torch.stack, zip(*points, strict=True))
    order = t.argsort(dim=0)
    by_target = (each.gather(0, order) for each in (t, probability, slope))
    return Point._make([*by_target, link_slopes.gather(0, order[:, targets.owner])])


def _worst_middle(path: Point) -> Tensor:
    estimated = path.t.diff(dim=0) * _middles(path.slope)
    error, middles = (path.probability.diff(dim=0) - estimated).abs(), _middles(path.t)
    worst = error.masked_fill(middles < LEAST_T, -1).argmax(dim=0, keepdim=True)
    return middles.gather(0, worst).squeeze(0)


def _middles(values: Tensor) -> Tensor:
    return (values[:-1] + values[1:]) / 2
