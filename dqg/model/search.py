"""Batched beam search. It knows nothing of the model but a step function."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from dqg.config.decoding import SearchSettings
from dqg.data.vocabulary import END, PAD, START, UNKNOWN

BLOCK = 64  # tokens; the best ones are found through the maxima of such blocks


class Hypotheses(NamedTuple):
    """Best first. If an example has fewer than `beams`, the rest score minus infinity."""

    tokens: Tensor  # [B, beams, max_length + 1], closed by END and padded
    scores: Tensor  # [B, beams]


class Next(NamedTuple):
    """Each token's probability is its weight times the scale, which spares a pass over them."""

    weights: Tensor  # [B, K, V], which search may overwrite
    log_scale: Tensor | float = 0.0  # [B, K]


class Stepper(Protocol):
    """A decoder in the middle of writing K hypotheses for each of B examples."""

    def step(self, previous: Tensor) -> Next:
        """What may follow the last tokens [B, K]."""

    def follow(self, parents: Tensor) -> None:
        """Continue from these hypotheses [B, K] of each example."""

    def keep(self, examples: Tensor) -> None:
        """Drop all examples but these."""


@torch.no_grad()
def beam_search(
    stepper: Stepper, examples: int, settings: SearchSettings, device: torch.device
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
        steps, log_scale = stepper.step(history[..., -1])
        _forbid(steps, history[..., 1:], settings)
        # At most one candidate per parent ends, so twice the beam leaves a full beam alive.
        totals, parents, tokens = _best_continuations(steps, totals + log_scale, 2 * beams)
        del steps  # The next step can then have its memory.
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


def _forbid(steps: Tensor, written: Tensor, settings: SearchSettings) -> None:
    """Rule tokens out without renormalising, so that scores stay the model's probabilities."""
    steps[..., [PAD, UNKNOWN, START]] = 0
    length, n = written.size(2), settings.block_ngrams
    if length == 0:
        steps[..., END] = 0
    if length == settings.max_length:
        steps[..., END + 1 :] = 0
        steps[..., END].clamp_(min=torch.finfo(steps.dtype).tiny)  # It must be able to end.
    if 0 < n <= length:
        ngrams = written.unfold(2, n, 1)  # [B, K, length - n + 1, n]
        repeats = (ngrams[..., :-1] == written[..., None, length - n + 1 :]).all(dim=3)
        steps.scatter_(2, ngrams[..., -1].where(repeats, PAD), 0)


def _best_continuations(steps: Tensor, totals: Tensor, k: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each example's top k of `totals + log steps`: their values, hypotheses and tokens."""
    (examples, hypotheses, size), device = steps.shape, steps.device
    blocks = size // BLOCK if size >= k * BLOCK else 0
    # Places in an example's steps laid end to end. First those that fill no whole block.
    starts = torch.arange(hypotheses, device=device).unsqueeze(1) * size
    places = starts + torch.arange(blocks * BLOCK, size, device=device)
    places = places.flatten().expand(examples, -1)
    if blocks:  # The top k lie in the k blocks with the top maxima, which are far faster to find.
        maxima = totals.unsqueeze(2) + steps.unfold(2, BLOCK, BLOCK).amax(3).log()
        best = maxima.flatten(1).topk(k).indices.unsqueeze(2)
        inside = best // blocks * size + best % blocks * BLOCK + torch.arange(BLOCK, device=device)
        places = torch.cat([inside.flatten(1), places], dim=1)
    candidates = totals.gather(1, places // size) + steps.flatten(1).gather(1, places).log()
    top, chosen = candidates.topk(min(k, candidates.size(1)))
    places = places.gather(1, chosen)
    return top, places // size, places % size


def _pick(sequences: Tensor, chosen: Tensor) -> Tensor:
    return sequences.take_along_dim(chosen.unsqueeze(2), dim=1)
