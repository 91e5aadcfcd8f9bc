"""`F.linear` and `torch.bmm`."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor

from dqg.model.kernels.onednn import prepared_product, product, weight_gradient
from dqg.model.kernels.reuse import ReusedMatrix

_MIN_REUSED = 2**15  # numbers. For a smaller matrix, autograd's own way is faster.


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.numel() >= _MIN_REUSED and (reused := _ReusedWeight.of(weight)):
        return reused(input, bias)
    return product(input, weight, bias)


def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    # Search has no gradients, and drops examples as it goes: a record would keep their memory.
    if torch.is_grad_enabled() and (reused := _ReusedBatch.of(mat2)):
        return reused(input)
    return torch.bmm(input, mat2)


class _ReusedWeight(ReusedMatrix):
    output_axis = 0

    @cached_property
    def multiply(self) -> Callable[[Tensor, Tensor | None], Tensor]:
        return prepared_product(self.value)

    @cached_property
    def _transposed(self) -> Callable[[Tensor, Tensor | None], Tensor]:
        return prepared_product(self.value.T)

    def input_gradient(self, gradient: Tensor) -> Tensor:
        return self._transposed(gradient, None)

    @staticmethod
    def matrix_gradient(gradients: list[Tensor], inputs: list[Tensor]) -> Tensor:
        return weight_gradient(torch.stack(gradients), torch.stack(inputs))


class _ReusedBatch(ReusedMatrix):
    output_axis = 2

    def multiply(self, input: Tensor, bias: None) -> Tensor:  # type: ignore[override]
        return torch.bmm(input, self.value)

    def input_gradient(self, gradient: Tensor) -> Tensor:
        return torch.bmm(gradient, self.value.mT)

    @staticmethod
    def matrix_gradient(gradients: list[Tensor], inputs: list[Tensor]) -> Tensor:
        return torch.cat(inputs, dim=1).mT @ torch.cat(gradients, dim=1)
