"""From decoder states to one distribution over generated and copied words.

p(w) = (1 - g) softmax(vocabulary logits)[w] + g (the attention on source words that are w)
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, logsigmoid

from dqg.model.dropout import Dropout

TINY = 1e-30  # keeps the logarithm of a vanishing copy probability, and its gradient, finite
TIED_SCALE = 0.25  # Embeddings are larger than an output layer starts out.


class Readout(nn.Module):
    def __init__(
        self, input_size: int, size: int, target_size: int, tied: bool, dropout: float
    ) -> None:
        super().__init__()
        self.maxout = nn.Linear(input_size, 2 * size)
        self.dropout = Dropout(dropout)
        self.copy_gate = nn.Linear(input_size, 1)
        self.vocabulary = None if tied else nn.Linear(size, target_size, bias=False)
        self.bias = nn.Parameter(torch.zeros(target_size))

    def logits(self, inputs: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """The vocabulary's logits [..., V] and the copy gate's [..., 1]."""
        pooled = self.dropout(torch.maximum(*self.maxout(inputs).chunk(2, dim=-1)))
        if self.vocabulary:
            logits = linear(pooled, self.vocabulary.weight, self.bias)
        else:
            logits = linear(pooled * TIED_SCALE, embeddings, self.bias)
        return logits.float(), self.copy_gate(inputs).float()


def log_probability(logits: Tensor, gate: Tensor, copyable: Tensor, words: Tensor) -> Tensor:
    """log p of the words [n], given the attention [n] on their occurrences in the source."""
    known = words < logits.size(1)
    generated = -nn.functional.cross_entropy(logits, words * known, reduction="none")
    gate = gate.squeeze(1)
    return torch.logaddexp(
        (logsigmoid(-gate) + generated).masked_fill(~known, -torch.inf),
        logsigmoid(gate) + copyable.clamp(min=TINY).log(),
    )


def distribution(logits: Tensor, gate: Tensor, attention: Tensor, extended: Tensor) -> Tensor:
    """p over all extended ids [B, K, V + S], given the source's [B, S]."""
    generated = logits.softmax(dim=2).mul_(torch.sigmoid(-gate))
    mixture = nn.functional.pad(generated, (0, extended.size(1)))
    return mixture.scatter_add_(
        2, extended.unsqueeze(1).expand_as(attention), gate.sigmoid() * attention
    )
