"""The decoder's loop: a GRU with input feeding, and additive attention with coverage.

score of word s = v . tanh(key_s + query + w coverage_s) + trust . cues_s

As tanh(x) = 2 sigmoid(2x) - 1, and a CPU's sigmoid is several times faster, the loop is given
twice the keys, the query, w and v.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from dqg.model.gru.cell import advance
from dqg.model.kernels.linear import Linear, reused_linear, reused_weighted_sum


class State(NamedTuple):
    """K hypotheses for each of B examples."""

    hidden: Tensor  # [B, K, size]
    context: Tensor  # [B, K, memory_size]
    attention: Tensor  # [B, K, S] this step's
    attended: Tensor  # [B, K, S] summed over all steps, this one included


class Trace(NamedTuple):
    """What else the backward pass needs of a step."""

    gates: Tensor  # [B, K, 3 size]
    recurrent: Tensor  # [B, K, 3 size]
    coverage: Tensor  # [B, K, S]
    energy: Tensor  # [B, K, S, attention_size]


class Attended(NamedTuple):
    """What stays the same through the loop. An example's hypotheses share it."""

    keys: Tensor  # [B, 1, S, attention_size]
    padding: Tensor  # [B, 1, S] minus infinity on padding, else zero
    values: Tensor  # [B, S, memory_size]


class Weights(NamedTuple):
    from_context: Tensor
    from_hidden: Tensor
    hidden_bias: Tensor
    query: Tensor
    coverage: Tensor
    score: Tensor


class Recurrence(nn.Module):
    def __init__(
        self, embedding_size: int, memory_size: int, size: int, attention_size: int, cues: int
    ) -> None:
        super().__init__()
        # The three parts of a GRU cell's input, apart so that the word's stays out of the loop.
        self.from_word = Linear(embedding_size, 3 * size)
        self.from_context = Linear(memory_size, 3 * size, bias=False)
        self.from_hidden = Linear(size, 3 * size)
        self.key = Linear(memory_size, attention_size)
        self.query = Linear(size, attention_size + cues, bias=False)  # and how much each cue counts
        self.coverage = nn.Parameter(torch.empty(attention_size).uniform_(-1, 1))
        self.score = Linear(attention_size, 1, bias=False)

    def prepare(self, memory: Tensor, mask: Tensor) -> tuple[Attended, Weights]:
        keys = 2 * self.key(memory).unsqueeze(1)
        padding = torch.zeros_like(mask, dtype=torch.float32).masked_fill(~mask, -torch.inf)
        query, trust = self.query.weight.tensor_split([len(self.coverage)])
        weights = Weights(
            self.from_context.weight,
            self.from_hidden.weight,
            self.from_hidden.bias,
            torch.cat([2 * query, trust]),
            2 * self.coverage,
            2 * self.score.weight,
        )
        # keys.dtype is the precision that autocast multiplies in: cast once, not at each step.
        attended = Attended(keys, padding.unsqueeze(1), memory.to(keys.dtype))
        return attended, Weights(*(weight.to(keys.dtype) for weight in weights))


class Loop:
    """Takes steps without gradients. `unrolled` has those of a whole question."""

    def __init__(self, hidden: Tensor, on: Attended, weights: Weights) -> None:
        """From the first hidden state [B, size]."""
        self.on, self.weights, self.steps = on, weights, 0
        self.from_context = reused_linear(weights.from_context)
        self.from_hidden = reused_linear(weights.from_hidden, weights.hidden_bias)
        self.query = reused_linear(weights.query)
        self.read = reused_weighted_sum(on.values)
        self.centre = weights.score.sum(1) / -2  # Scores near zero lose least to rounding.
        nothing = torch.zeros_like(on.padding)
        context = torch.zeros_like(on.values[:, :1])
        self.state = State(hidden.unsqueeze(1), context, nothing, nothing)

    def step(self, word: Tensor, cues: Tensor) -> Trace:
        """From `from_word` of the last word [B, K, 3 size], and its cues [B, K, S, c]."""
        state, on, weights = self.state, self.on, self.weights
        gates = self.from_context(state.context).add_(word)
        recurrent = self.from_hidden(state.hidden)
        hidden = advance(gates, recurrent, state.hidden)

        query, trust = self.query(hidden).unsqueeze(2).tensor_split([on.keys.size(3)], dim=3)
        coverage = (state.attended / max(self.steps, 1)).to(query.dtype)
        energy = (on.keys + query).addcmul_(coverage.unsqueeze(3), weights.coverage).sigmoid_()
        scores = on.padding + nn.functional.linear(energy, weights.score, self.centre).squeeze(3)
        if cues.size(3):
            scores += (trust * cues).sum(3)
        attention = scores.softmax(dim=2)
        context = self.read(attention.to(hidden.dtype))
        self.state = State(hidden, context, attention, state.attended + attention)
        self.steps += 1
        return Trace(gates, recurrent, coverage, energy)

    def follow(self, examples: Tensor, parents: Tensor) -> None:
        self.state = State(*(part[examples, parents] for part in self.state))

    def keep(self, examples: Tensor) -> None:
        self.state = State(*(part[examples] for part in self.state))
        self.on = Attended(*(part[examples] for part in self.on))
        self.read = reused_weighted_sum(self.on.values)
