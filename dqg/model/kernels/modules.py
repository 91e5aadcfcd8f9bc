"""The modules through which a network reaches the kernels, and their switch."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dqg.model.kernels.cross_entropy import linear_cross_entropy
from dqg.model.kernels.gru import gru, gru_cell
from dqg.model.kernels.products import bmm, linear
from dqg.model.kernels.topk import topk


class Kernel(nn.Module):
    enabled = True

    def applies_to(self, input: Tensor) -> bool:
        return self.enabled and input.is_cpu


def use_kernels(network: nn.Module, enabled: bool) -> None:
    """Turn all of one network's kernels on or off. Its weights stay as they are."""
    for module in network.modules():
        if isinstance(module, Kernel):
            module.enabled = enabled


class Linear(Kernel, nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return (linear if self.applies_to(input) else F.linear)(input, self.weight, self.bias)


class GRUCell(Kernel, nn.GRUCell):
    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        if hx is None or not self.applies_to(input):
            return super().forward(input, hx)
        return gru_cell(input, hx, self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)


class GRU(Kernel, nn.GRU):
    """The kernel serves one layer in one direction, with the batch first. torch does the rest."""

    def forward(self, input: Tensor, hx: Tensor | None = None) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        simple = self.batch_first and self.bias and self.num_layers == 1 and not self.bidirectional
        padded = isinstance(input, Tensor) and input.dim() == 3
        if not (simple and padded and hx is None and self.applies_to(input)):
            return super().forward(input, hx)
        states = gru(input, *self.all_weights[0])
        return states, states[None, :, -1]


class Functional(Kernel):
    """Operations without weights of their own. They are a module so that the switch finds them."""

    def linear(self, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return (linear if self.applies_to(input) else F.linear)(input, weight, bias)

    def bmm(self, input: Tensor, mat2: Tensor) -> Tensor:
        return bmm(input, mat2) if self.applies_to(input) else torch.bmm(input, mat2)

    def topk(self, input: Tensor, k: int) -> tuple[Tensor, Tensor]:
        return topk(input, k) if self.applies_to(input) else torch.topk(input, k)

    def linear_cross_entropy(
        self,
        input: Tensor,
        linear_weight: Tensor,
        target: Tensor,
        *,
        linear_bias: Tensor | None = None,
        ignore_index: int = -100,
    ) -> Tensor:
        """`F.linear_cross_entropy` (torch 2.13) with `reduction="none"`."""
        if self.applies_to(input):
            return linear_cross_entropy(input, linear_weight, target, linear_bias, ignore_index)
        logits = F.linear(input, linear_weight, linear_bias)
        return F.cross_entropy(logits, target, ignore_index=ignore_index, reduction="none")
