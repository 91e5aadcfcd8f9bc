"""Beam search that favours the words of a plan until it has written them.

    searched score = log p(question) + plan_bonus * (planned words in the question)

The scores that it returns are without the bonus, so they are still the model's.
"""

import math

import torch
from torch import Tensor

from dqg.config.decoding import SearchSettings
from dqg.data.text_batch import Source
from dqg.data.vocabulary import PAD
from dqg.model.search import Hypotheses, Stepper, TopK, beam_search


def guided_search(
    stepper: Stepper,
    source: Source,
    settings: SearchSettings,
    topk: TopK = torch.topk,
    choices: Tensor | None = None,
) -> Hypotheses:
    """`choices` [B, V] has the ids that the stepper's probabilities are for, if not all ids."""
    how = len(source.words), settings, source.words.device, topk
    if source.wanted is None or not settings.plan_bonus:
        return beam_search(stepper, *how)
    wanted = _planned_only(source.wanted)
    if choices is not None:  # An id that is no choice gets place 0, which is PAD's.
        wanted = (wanted.unsqueeze(3) == choices[:, None, None]).byte().argmax(3)
    tokens, scores = beam_search(_Guide(stepper, wanted, settings.plan_bonus), *how)

    written = tokens != PAD
    matches = (wanted[:, None, :, :, None] == tokens[:, :, None, None]).any(3)  # [B, K, W, T]
    rewarded = (matches & (matches.cumsum(3) == 1)).any(2) & written
    length = written.sum(2).clamp(min=1)
    scores = scores - settings.plan_bonus * rewarded.sum(2) / length**settings.length_penalty
    scores, order = scores.sort(descending=True, stable=True)
    return Hypotheses(tokens.take_along_dim(order.unsqueeze(2), dim=1), scores)


class _Guide:
    """A stepper that keeps track of the words which each hypothesis has yet to write."""

    def __init__(self, stepper: Stepper, wanted: Tensor, bonus: float) -> None:
        self.stepper, self.factor = stepper, math.exp(bonus)
        self.left = wanted.unsqueeze(1)  # [B, K, W, spellings]; PAD once the word is written

    def step(self, previous: Tensor) -> Tensor:
        is_written = (self.left == previous[..., None, None]).any(3, keepdim=True)
        self.left = self.left.masked_fill(is_written, PAD)
        probabilities, ids = self.stepper.step(previous), self.left.flatten(2)
        return probabilities.scatter_(2, ids, probabilities.gather(2, ids) * self.factor)

    def follow(self, parents: Tensor) -> None:
        self.stepper.follow(parents)
        self.left = self.left.take_along_dim(parents[..., None, None], dim=1)

    def keep(self, examples: Tensor) -> None:
        self.stepper.keep(examples)
        self.left = self.left[examples]


def _planned_only(wanted: Tensor) -> Tensor:
    """From [B, S, spellings] to [B, W, spellings], where W is the longest plan's words."""
    is_wanted = (wanted != PAD).any(2)
    first = is_wanted.byte().topk(max(1, int(is_wanted.sum(1).max()))).indices
    return wanted.take_along_dim(first.unsqueeze(2), dim=1)
