"""The decoder's loop over a given question, with the backward pass written out.

Autograd would make a full-size gradient of each weight, and of the attended memory, at every
step and add them up. Here each is one product over all steps.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from dqg.model.gru.cell import slopes
from dqg.model.gru.recurrence import Attended, Loop, Weights
from dqg.model.kernels.linear import reused_linear, reused_weighted_sum, weight_gradient


def unrolled(
    words: Tensor, cues: Tensor, first: Tensor, on: Attended, weights: Weights
) -> tuple[Tensor, Tensor, Tensor]:
    """`Loop`'s hidden states, contexts and attention [B, T, ...], for the inputs of T steps."""
    return _Unrolled.apply(words, cues, first, *on, *weights)


class _Unrolled(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, words: Tensor, cues: Tensor, first: Tensor, *fixed: Tensor
    ) -> tuple[Tensor, ...]:
        loop, steps, energies = Loop(first, *_named(fixed)), [], []
        for word, cue in zip(words.split(1, 1), cues.split(1, 1), strict=True):
            *trace, energy = loop.step(word, cue)
            steps.append((*loop.state[:3], *trace))
            energies.append(energy)
        history = _joined(steps)
        ctx.save_for_backward(cues, first, *history, *fixed, *energies)
        return tuple(history[:3])

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        cues, first, *saved = ctx.saved_tensors
        hidden, context, attention, gates, recurrent, coverage, *rest = saved
        length = hidden.size(1)
        (on, weights), energies = _named(rest[:-length]), rest[-length:]
        previous = torch.cat([first.unsqueeze(1), hidden[:, :-1]], dim=1)
        by_recurrent, by_candidate, by_previous = slopes(gates, recurrent, previous)
        by_gates = torch.cat([by_recurrent[:, :, :2], by_candidate.unsqueeze(2)], dim=2)
        to_context, to_hidden, to_query = (
            reused_linear(weight.T)
            for weight in (weights.from_context, weights.from_hidden, weights.query)
        )
        to_attention = reused_weighted_sum(on.values.mT)
        by_coverage = weights.score * weights.coverage

        # d_x is the gradient of x. To the `outer` ones of the outputs, later steps add these:
        d_hidden, d_context, d_attended = (torch.zeros_like(part[:, :1]) for part in outer)
        d_keys, steps = torch.zeros_like(on.keys), []
        for step in reversed(range(length)):
            now = slice(None), slice(step, step + 1)
            d_context += outer[1][now]
            d_attention = d_attended + outer[2][now] + to_attention(d_context)
            d_scores = _through_softmax(d_attention, attention[now]).to(hidden.dtype).unsqueeze(3)
            # Of the sigmoid's input, but for the factor `score`, which can wait for the sums.
            d_energy = torch.ops.aten.sigmoid_backward(d_scores, energies[step])
            d_keys += d_energy
            d_attended += (d_energy @ by_coverage.T).squeeze(3) / max(step, 1)
            d_query = torch.cat([d_energy.sum(2) * weights.score, (d_scores * cues[now]).sum(2)], 2)
            d_score = d_scores.view(1, -1) @ energies[step].flatten(0, 2)
            d_coverage = coverage[now].reshape(1, -1) @ d_energy.flatten(0, 2)

            d_hidden.add_(outer[0][now]).add_(to_query(d_query))
            d_gates = (by_gates[now] * d_hidden.unsqueeze(2)).flatten(2)
            d_recurrent = (by_recurrent[now] * d_hidden.unsqueeze(2)).flatten(2)
            steps.append((d_context, d_query, d_score, d_coverage, d_gates, d_recurrent))
            d_hidden = to_hidden(d_recurrent).addcmul_(d_hidden, by_previous[now])
            d_context = to_context(d_gates)

        d_context, d_query, d_score, d_coverage, d_gates, d_recurrent = _joined(steps[::-1])
        d_values = attention.to(hidden.dtype).mT @ d_context
        for_inputs = d_gates, None, d_hidden.squeeze(1), d_keys * weights.score, None, d_values
        if not any(ctx.needs_input_grad[len(for_inputs) :]):  # as when a model is explained
            return for_inputs + (None,) * len(weights)
        return for_inputs + Weights(
            from_context=weight_gradient(d_gates, pad(context[:, :-1], (0, 0, 1, 0))),
            from_hidden=weight_gradient(d_recurrent, previous),
            hidden_bias=d_recurrent.sum((0, 1)),
            query=weight_gradient(d_query, hidden),
            coverage=d_coverage.view(length, -1).sum(0) * weights.score[0],
            score=d_score.view(1, length, -1).sum(1),
        )


def _named(fixed: Sequence[Tensor]) -> tuple[Attended, Weights]:
    return Attended(*fixed[: len(Attended._fields)]), Weights(*fixed[len(Attended._fields) :])


def _joined(steps: Sequence[Sequence[Tensor]]) -> list[Tensor]:
    return [torch.cat(parts, dim=1) for parts in zip(*steps, strict=True)]


def _through_softmax(gradient: Tensor, output: Tensor) -> Tensor:
    return output * (gradient - (gradient * output).sum(2, keepdim=True))
