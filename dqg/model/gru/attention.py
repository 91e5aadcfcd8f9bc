"""The decoder's attention over the source's words. `backbone.attention._target_` names the class.

Shapes: B examples, K hypotheses for each (1 in training), and S source words.
"""

import torch
from torch import Tensor, nn

from dqg.model.kernels import Linear


class DecoderAttention(nn.Module):
    """attention = softmax(score(query, keys, coverage) + bias)

    A subclass defines `keys` and `score`. Its constructor is given `query_size`, `memory_size`
    and `size` (`backbone.attention_size`), and then its own settings.
    """

    def keys(self, memory: Tensor) -> Tensor:
        """From the words' states [B, S, memory_size], what every step shares: [B, S, ...]."""
        raise NotImplementedError

    def score(self, query: Tensor, keys: Tensor, coverage: Tensor) -> Tensor:
        """[B, K, S], from the decoder's state [B, K, query_size] and the mean of the earlier
        steps' attention [B, K, S]."""
        raise NotImplementedError

    def forward(self, query: Tensor, keys: Tensor, coverage: Tensor, bias: Tensor) -> Tensor:
        """`bias` is minus infinity on padding, and elsewhere holds the copy cues' scores."""
        return torch.softmax(self.score(query, keys, coverage) + bias, dim=-1)


class AdditiveAttention(DecoderAttention):
    """Bahdanau et al. (2015, section A.1.2), with the coverage term of See et al. (2017, Eq. 11).

    score_s = v . tanh(W_key memory_s + W_query query + w coverage_s)
    """

    def __init__(self, query_size: int, memory_size: int, size: int) -> None:
        super().__init__()
        self.key = Linear(memory_size, size)
        self.query = Linear(query_size, size, bias=False)
        self.coverage = nn.Parameter(torch.empty(size).uniform_(-1, 1))
        self.energy = Linear(size, 1, bias=False)

    def keys(self, memory: Tensor) -> Tensor:
        return self.key(memory)

    def score(self, query: Tensor, keys: Tensor, coverage: Tensor) -> Tensor:
        # Each of the three terms broadcasts to [B, K, S, size].
        summed = keys[:, None] + self.query(query)[:, :, None] + self.coverage * coverage[..., None]
        return self.energy(torch.tanh(summed)).squeeze(3)


class DotProductAttention(DecoderAttention):
    """Vaswani et al. (2017, Eq. 1), with one head. It doesn't read the coverage.

    score_s = (W_query query) . (W_key memory_s) / sqrt(size)
    """

    def __init__(self, query_size: int, memory_size: int, size: int) -> None:
        super().__init__()
        self.key = Linear(memory_size, size, bias=False)
        self.query = Linear(query_size, size, bias=False)

    def keys(self, memory: Tensor) -> Tensor:
        return self.key(memory)

    def score(self, query: Tensor, keys: Tensor, coverage: Tensor) -> Tensor:
        return self.query(query) @ keys.mT / keys.size(2) ** 0.5
