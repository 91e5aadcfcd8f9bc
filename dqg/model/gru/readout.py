"""From the decoder's features f to one distribution over generated and copied words.

A maxout layer (Goodfellow et al., 2013) scores the vocabulary, and a gate mixes that with the
attention, as in See et al. (2017, Eq. 8-9):

    logits = W maxout(f) + b        g = sigmoid(w . f + c)
    p(word) = (1 - g) softmax(logits)[word] + g (the attention on that word's places in the source)
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dqg.data.vocabulary import PAD
from dqg.model.kernels import Functional, Linear

# Tied embeddings start with larger numbers than an output layer would, so its input is scaled down.
TIED_SCALE = 0.25
TINY = 1e-30  # keeps the logarithm of a vanishing probability, and its gradient, finite


class Readout(nn.Module):
    """Its methods are given the encoder's `embeddings`, which are W if the two are tied."""

    def __init__(
        self, input_size: int, size: int, target_size: int, tied: bool, dropout: float
    ) -> None:
        super().__init__()
        self.maxout = Linear(input_size, 2 * size)
        self.dropout = nn.Dropout(dropout)
        self.copy_gate = Linear(input_size, 1)
        self.vocabulary = None if tied else Linear(size, target_size, bias=False)
        self.bias = nn.Parameter(torch.zeros(target_size))
        self.ops = Functional()

    def output_weight(self, embeddings: Tensor) -> Tensor:
        return self.vocabulary.weight if self.vocabulary else embeddings[: len(self.bias)]

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """maxout(f) [B, T, size], and the logit of g [B, T]."""
        pooled = self.dropout(torch.maximum(*self.maxout(features).chunk(2, dim=-1)))
        gate = self.copy_gate(features).squeeze(-1).to(self.bias.dtype)
        return pooled if self.vocabulary else pooled * TIED_SCALE, gate

    def extended_layer(self, embeddings: Tensor, source_length: int) -> tuple[Tensor, Tensor]:
        """W and b with a row for every extended id. The added ones can never be generated."""
        weight = F.pad(self.output_weight(embeddings), (0, 0, 0, source_length))
        return weight, F.pad(self.bias, (0, source_length), value=-torch.inf)

    def distribution(
        self,
        pooled: Tensor,
        gate: Tensor,
        extended_layer: tuple[Tensor, Tensor],
        attention: Tensor,
        source_ids: Tensor,
    ) -> Tensor:
        """p of every word [B, T, target_size + S], by extended id."""
        logits, gate = self.ops.linear(pooled, *extended_layer).to(gate.dtype), gate.unsqueeze(2)
        out = None if logits.requires_grad else logits  # Search reuses this large tensor's memory.
        generated = torch.mul(torch.softmax(logits, 2, out=out), torch.sigmoid(-gate), out=out)
        copied = attention * torch.sigmoid(gate)
        return generated.scatter_add_(2, source_ids.unsqueeze(1).expand_as(copied), copied)

    def log_terms(
        self,
        pooled: Tensor,
        gate: Tensor,
        embeddings: Tensor,
        attention_on_word: Tensor,
        words: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The logarithms of p's two terms, for just the given words [B, T]. Training needs no
        more, and this is much faster than the whole `distribution`."""
        weight, only_copied = self.output_weight(embeddings), words >= len(self.bias)
        targets = words.masked_fill(only_copied, PAD).flatten()
        losses = self.ops.linear_cross_entropy(
            pooled.flatten(0, 1), weight, targets, linear_bias=self.bias, ignore_index=PAD
        )
        generated = F.logsigmoid(-gate) - losses.view_as(words)
        copied = F.logsigmoid(gate) + attention_on_word.clamp(min=TINY).log()
        return generated.masked_fill(only_copied, -torch.inf), copied
