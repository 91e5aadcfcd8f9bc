"""Each input word's part in a prediction. A word's weight multiplies its embedding in the
encoder; its features, the graph, and what copying it would write all stay as they are."""

import warnings

import numpy as np
import torch
from torch import Tensor

from dqg.analysis.goals import Goal, NodeGoal
from dqg.analysis.reruns import Reruns
from dqg.analysis.targets import QUESTION, BaseTargets
from dqg.config.analysis import WORD_EXPLAINERS, AnalysisSettings
from dqg.errors import DqgError

STEPS = AnalysisSettings().word_steps
POWER = 2
MOST_MISSED = 0.1  # of the probability, before a warning
# Occlusion reads the whole input once per word, so its cost grows as the square of the length.
MOST_OCCLUDED = 1000


class WordTargets(BaseTargets):
    """One prediction for one example. Its candidates are all the words."""

    def __init__(self, reruns: Reruns, goal: Goal) -> None:
        self.reruns, self.goal, self.seeds = reruns, goal, reruns.batch.seeds
        self.example = torch.zeros_like(self.seeds)
        self.node = self.example + (goal.node if isinstance(goal, NodeGoal) else QUESTION)
        self.owner = torch.zeros_like(reruns.batch.source.words[0])

    @property
    def number(self) -> Tensor:
        return torch.arange(len(self.owner), device=self.owner.device)

    def log_probabilities(self, weights: Tensor) -> Tensor:
        return self.reruns.measure(self.goal.log_probability, "words", weights)


def occlusion(targets: WordTargets) -> Tensor:
    """[S] the exact fall in probability when one word's embedding is zeroed."""
    words = len(targets.owner)
    if words > MOST_OCCLUDED:
        raise DqgError(
            f"occlusion takes at most {MOST_OCCLUDED:,} words, not {words:,}; "
            "integrated_gradients has no limit"
        )
    # The last row occludes nothing.
    weights = 1 - torch.eye(words + 1, words, device=targets.owner.device)
    probabilities = targets.log_probabilities(weights).exp().squeeze(1)
    return probabilities[-1] - probabilities[:-1]


def integrated_gradients(targets: WordTargets, steps: int = STEPS) -> Tensor:
    """[S] integrated gradients (Sundararajan et al., 2017), from all embeddings zeroed to none.

        weight of word i = integral, as every factor w goes from 0 to 1, of dp / dw_i

    The sum is Gauss-Legendre's in t, where w = t ** POWER. That crowds the points near 0, where
    T5's layer normalisation turns even a tiny embedding into a full-sized one.
    """
    roots, widths = np.polynomial.legendre.leggauss(steps)
    t = (roots + 1) / 2
    rule = np.stack([t**POWER, widths / 2 * POWER * t ** (POWER - 1)], axis=1)
    points = torch.from_numpy(rule).float().to(targets.owner.device)

    weights, probabilities = torch.zeros_like(targets.ones()), []
    for part in points.split(targets.reruns.copies_per_pass):
        factors = (part[:, :1] * targets.ones()).requires_grad_()
        probability = targets.log_probabilities(factors).exp().squeeze(1)
        weights += torch.autograd.grad(probability @ part[:, 1], factors)[0].sum(0)
        probabilities += probability.tolist()
    # The first and last points lie close enough to the path's ends to check the sum against.
    if not abs(probabilities[-1] - probabilities[0] - weights.sum()) <= MOST_MISSED:  # NaN too
        advice = "raise analysis.word_steps, or use occlusion"
        warnings.warn(f"Some words' integrated gradients don't add up: {advice}", stacklevel=1)
    return weights


def weigh_words(targets: WordTargets, name: str, settings: AnalysisSettings) -> Tensor:
    if name == "integrated_gradients":
        return integrated_gradients(targets, settings.word_steps)
    if name == "occlusion":
        return occlusion(targets)
    if name == "random":  # The baseline that the others have to beat.
        return targets.chance(settings.seed, 0)
    raise DqgError(f"no word explainer {name!r}: use {', '.join(WORD_EXPLAINERS)}")
