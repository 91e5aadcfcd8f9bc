"""The decoder's loop: a GRU with input feeding, and additive attention with coverage."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from dqg.model.gru.shared_factor import SharedFactor
from dqg.model.linear import Linear


class State(NamedTuple):
    """K hypotheses for each of B examples, after `steps` words."""

    hidden: Tensor  # [B, K, size]
    context: Tensor  # [B, K, memory_size]
    attention: Tensor  # [B, K, S] this step's
    attended: Tensor  # [B, K, S] summed over all steps, this one included


class Attended(NamedTuple):
    """What stays the same through the loop. An example's hypotheses share it."""

    keys: Tensor  # [B, 1, S, attention_size]
    padding: Tensor  # [B, 1, S] minus infinity on padding, else zero
    values: SharedFactor  # [B, S, memory_size]


class Weights(NamedTuple):
    from_context: SharedFactor
    from_hidden: SharedFactor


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
        keys = self.key(memory).unsqueeze(1)
        padding = torch.zeros_like(mask, dtype=torch.float32).masked_fill(~mask, -torch.inf)
        # keys.dtype is the precision that autocast multiplies in: cast once, not at each step.
        attended = Attended(keys, padding.unsqueeze(1), SharedFactor(memory.to(keys.dtype)))
        layers = self.from_context, self.from_hidden
        return attended, Weights(*(SharedFactor(each.weight.to(keys.dtype).T) for each in layers))

    def start(self, hidden: Tensor, length: int) -> State:
        nothing = hidden.new_zeros(len(hidden), 1, length, dtype=torch.float32)
        context = hidden.new_zeros(len(hidden), 1, self.from_context.in_features)
        return State(hidden.unsqueeze(1), context, nothing, nothing)

    def forward(
        self, word: Tensor, cues: Tensor, state: State, step: int, on: Attended, weights: Weights
    ) -> State:
        """One step, from `from_word` of the last word [B, K, 3 size] and its cues [B, K, S, c]."""
        size = state.hidden.size(2)
        inputs = word + weights.from_context(state.context)
        recurrent = weights.from_hidden(state.hidden) + self.from_hidden.bias.to(word.dtype)
        input_gates, input_candidate = inputs.split([2 * size, size], dim=2)
        recurrent_gates, recurrent_candidate = recurrent.split([2 * size, size], dim=2)
        reset, update = (input_gates + recurrent_gates).sigmoid().chunk(2, dim=2)
        candidate = torch.addcmul(input_candidate, reset, recurrent_candidate).tanh()
        hidden = candidate.lerp(state.hidden, update)

        query, trust = self.query(hidden).unsqueeze(2).split([on.keys.size(3), cues.size(3)], dim=3)
        coverage = (state.attended / max(step, 1)).to(query.dtype).unsqueeze(3)
        energy = torch.addcmul(on.keys + query, coverage, self.coverage.to(query.dtype)).tanh()
        scores = self.score(energy).squeeze(3).float()
        if cues.size(3):
            scores = scores + (trust * cues).sum(3)
        attention = (scores + on.padding).softmax(dim=2)
        return State(hidden, on.values(attention), attention, state.attended + attention)
