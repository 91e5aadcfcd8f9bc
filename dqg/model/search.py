"""Batched beam search. It knows nothing of the model but a step function.

score = log p(question) / (its tokens, with END) ** length_penalty
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from dqg.config.decoding import SearchSettings
from dqg.data.vocabulary import END, PAD, START, UNKNOWN
from dqg.model import kernels

TopK = Callable[[Tensor, int], tuple[Tensor, Tensor]]


class Hypotheses(NamedTuple):
    """Best first. If an example has fewer than `beams`, the rest score minus infinity."""

    tokens: Tensor  # [B, beams, max_length + 1], closed by END and padded
    scores: Tensor  # [B, beams]


class Stepper(Protocol):
    """A decoder in the middle of writing K hypotheses for each of B examples."""

    def step(self, previous: Tensor) -> Tensor:
        """The probabilities [B, K, V] of the token after the last ones [B, K]. Search may
        overwrite them."""

    def follow(self, parents: Tensor) -> None:
        """Continue from these hypotheses [B, K] of each example."""

    def keep(self, examples: Tensor) -> None:
        """Drop all examples but these."""


@torch.no_grad()
@kernels.loop()
def beam_search(
    stepper: Stepper,
    examples: int,
    settings: SearchSettings,
    device: torch.device,
    topk: TopK = torch.topk,
) -> Hypotheses:
    """An example stops once `beams` hypotheses have ended, whatever else is in its batch."""
    beams, width = settings.beams, settings.max_length + 1
    best = Hypotheses(
        torch.full((examples, beams, width), PAD, device=device),
        torch.full((examples, beams), -torch.inf, device=device),
    )
    active = torch.arange(examples, device=device)
    history = torch.full((examples, 1, 1), START, device=device)  # [B, K, length]
    totals = torch.zeros(examples, 1, device=device)  # [B, K] log probabilities

    for length in range(1, width + 1):
        probabilities = stepper.step(history[..., -1])
        _forbid(probabilities, history[..., 1:], settings)
        # At most one candidate per parent ends, so twice the beam leaves a full beam alive.
        totals, parents, tokens = _best_continuations(probabilities, totals, 2 * beams, topk)
        del probabilities  # The next step can then reuse their memory.
        history = torch.cat([_pick(history, parents), tokens.unsqueeze(2)], dim=2)

        ended = (tokens == END)[:, :beams]
        scores = (totals[:, :beams] / length**settings.length_penalty).where(ended, -torch.inf)
        finished = torch.nn.functional.pad(history[:, :beams, 1:], (0, width - length), value=PAD)
        best.scores[active], order = torch.cat([best.scores[active], scores], dim=1).topk(beams)
        best.tokens[active] = _pick(torch.cat([best.tokens[active], finished], dim=1), order)

        totals, alive = totals.masked_fill(tokens == END, -torch.inf).topk(ended.size(1))
        history = _pick(history, alive)
        stepper.follow(parents.gather(1, alive))

        going = best.scores[active, -1].isinf() & totals[:, 0].isfinite()
        if not going.all():
            kept = going.nonzero().squeeze(1)
            if not len(kept):
                break
            active, history, totals = active[kept], history[kept], totals[kept]
            stepper.keep(kept)
    return best


def _forbid(probabilities: Tensor, written: Tensor, settings: SearchSettings) -> None:
    """Rule tokens out without renormalising, so that scores stay the model's probabilities."""
    probabilities[..., [PAD, UNKNOWN, START]] = 0
    length, n = written.size(2), settings.block_ngrams
    if length == 0:
        probabilities[..., END] = 0
    if length == settings.max_length:
        probabilities[..., END + 1 :] = 0
        # The question must be able to end, however unlikely the model finds that.
        probabilities[..., END].clamp_(min=torch.finfo(probabilities.dtype).tiny)
    if 0 < n <= length:
        ngrams = written.unfold(2, n, 1)  # [B, K, length - n + 1, n]
        repeats = (ngrams[..., :-1] == written[..., None, length - n + 1 :]).all(dim=3)
        probabilities.scatter_(2, ngrams[..., -1].where(repeats, PAD), 0)


def _best_continuations(
    probabilities: Tensor, totals: Tensor, k: int, topk: TopK
) -> tuple[Tensor, Tensor, Tensor]:
    """Each example's top k of `totals + log probabilities`: their values, hypotheses and tokens."""
    likeliest, tokens = topk(probabilities, min(k, probabilities.size(2)))
    candidates = (totals.unsqueeze(2) + likeliest.log()).flatten(1)
    top, chosen = candidates.topk(min(k, candidates.size(1)))
    return top, chosen // tokens.size(2), tokens.flatten(1).gather(1, chosen)


def _pick(sequences: Tensor, chosen: Tensor) -> Tensor:
    return sequences.take_along_dim(chosen.unsqueeze(2), dim=1)
