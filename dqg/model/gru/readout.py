"""From decoder states to one distribution over generated and copied words.

p(w) = (1 - g) softmax(vocabulary logits)[w] + g (the attention on source words that are w)
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad

from dqg.model.gru.vocabulary_loss import TINY, log_softmax_at
from dqg.model.kernels.linear import Linear, reused_linear
from dqg.model.search import BLOCK, Next

TIED_SCALE = 0.25  # Embeddings are larger than an output layer starts out.
SUREST_GATE = 60.0  # logit; its exponential must stay finite


class Readout(nn.Module):
    """Its methods take the encoder's embedding table, which it uses if it is tied to it."""

    def __init__(
        self, input_size: int, size: int, target_size: int, tied: bool, dropout: float
    ) -> None:
        super().__init__()
        self.maxout = Linear(input_size, 2 * size)
        self.dropout = nn.Dropout(dropout)
        self.copy_gate = Linear(input_size, 1)
        self.vocabulary = None if tied else Linear(size, target_size, bias=False)
        self.bias = nn.Parameter(torch.zeros(target_size))

    def log_probability(
        self, inputs: Tensor, table: Tensor, copyable: Tensor, words: Tensor
    ) -> tuple[Tensor, Tensor]:
        """log p of the words [n], given the attention [n] on their occurrences in the source."""
        known = words < len(self.bias)
        generated = log_softmax_at(
            self._pool(inputs), self._weight(table), self.bias, words * known
        )
        gate = self.copy_gate(inputs).squeeze(1).float()
        generated = (logsigmoid(-gate) + generated).masked_fill(~known, -torch.inf)
        copied = logsigmoid(gate) + copyable.clamp(min=TINY).log()
        return torch.logaddexp(generated, copied), (copied - generated).sigmoid()

    def extended_layer(self, table: Tensor, length: int) -> Callable[[Tensor], Tensor]:
        """The output layer, with a row that is never generated for each source position.
        Its logits then have room to become the whole distribution in place."""
        length += -(len(self.bias) + length) % BLOCK  # Whole blocks are faster to fill and search.
        weight = pad(self._weight(table), (0, 0, 0, length))
        return reused_linear(weight, pad(self.bias, (0, length), value=-torch.inf))

    def distribution(
        self, inputs: Tensor, layer: Callable[[Tensor], Tensor], attention: Tensor, extended: Tensor
    ) -> Next:
        """What may come next, by extended id, given the source's [B, S]. It has no gradient."""
        logits = layer(self._pool(inputs)).float()
        gate = self.copy_gate(inputs).float().clamp(max=SUREST_GATE)
        generated = torch.softmax(logits, dim=2, out=logits)
        # With 1 - g taken out as the scale, copying keeps g / (1 - g).
        ids, copied = extended.unsqueeze(1).expand_as(attention), gate.exp() * attention
        return Next(generated.scatter_add_(2, ids, copied), logsigmoid(-gate).squeeze(2))

    def _pool(self, inputs: Tensor) -> Tensor:
        pooled = self.dropout(torch.maximum(*self.maxout(inputs).chunk(2, dim=-1)))
        return pooled if self.vocabulary else pooled * TIED_SCALE

    def _weight(self, table: Tensor) -> Tensor:
        return self.vocabulary.weight if self.vocabulary else table[: len(self.bias)]
