"""From decoder states to one distribution over generated and copied words.

p(w) = (1 - g) softmax(vocabulary logits)[w] + g (the attention on source words that are w)
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from dqg.model.dropout import Dropout
from dqg.model.gru.vocabulary_loss import TINY, log_softmax_at
from dqg.model.linear import Linear, linear

TIED_SCALE = 0.25  # Embeddings are larger than an output layer starts out.


class Readout(nn.Module):
    """Its methods take the encoder's embedding table, which it uses if it is tied to it."""

    def __init__(
        self, input_size: int, size: int, target_size: int, tied: bool, dropout: float
    ) -> None:
        super().__init__()
        self.maxout = Linear(input_size, 2 * size)
        self.dropout = Dropout(dropout)
        self.copy_gate = Linear(input_size, 1)
        self.vocabulary = None if tied else Linear(size, target_size, bias=False)
        self.bias = nn.Parameter(torch.zeros(target_size))

    def log_probability(
        self, inputs: Tensor, table: Tensor, copyable: Tensor, words: Tensor
    ) -> Tensor:
        """log p of the words [n], given the attention [n] on their occurrences in the source."""
        known = words < len(self.bias)
        generated = log_softmax_at(*self._output_layer(inputs, table), words * known)
        gate = self.copy_gate(inputs).squeeze(1).float()
        return torch.logaddexp(
            (logsigmoid(-gate) + generated).masked_fill(~known, -torch.inf),
            logsigmoid(gate) + copyable.clamp(min=TINY).log(),
        )

    def distribution(
        self, inputs: Tensor, table: Tensor, attention: Tensor, extended: Tensor
    ) -> Tensor:
        """p over all extended ids [B, K, V + S], given the source's [B, S]. It has no gradient."""
        logits, gate = (
            linear(*self._output_layer(inputs, table)).float(),
            self.copy_gate(inputs).float(),
        )
        mixture = logits.new_empty(*attention.shape[:2], len(self.bias) + extended.size(1))
        generated, copied_only = mixture.split([len(self.bias), extended.size(1)], dim=2)
        torch.mul(torch.softmax(logits, dim=2, out=logits), torch.sigmoid(-gate), out=generated)
        copied_only.zero_()
        ids = extended.unsqueeze(1).expand_as(attention)
        return mixture.scatter_add_(2, ids, gate.sigmoid() * attention)

    def _output_layer(self, inputs: Tensor, table: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Its input, weight and bias."""
        pooled = self.dropout(torch.maximum(*self.maxout(inputs).chunk(2, dim=-1)))
        if self.vocabulary:
            return pooled, self.vocabulary.weight, self.bias
        return pooled * TIED_SCALE, table[: len(self.bias)], self.bias
