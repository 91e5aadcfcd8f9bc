"""`F.linear` and `torch.bmm`."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from dqg.model.kernels.onednn import prepared_product, product, weight_gradient, with_round_rows
from dqg.model.kernels.reuse import ReusedMatrix

_MIN_REUSED = 2**15  # numbers. For a smaller matrix, autograd's own way is faster.


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.numel() >= _MIN_REUSED and (reused := _ReusedWeight.of(weight)):
        return reused(input, bias)
    padded = with_round_rows(input)
    if padded is input:
        return product(input, weight, bias)
    output = product(padded, weight, bias)[: input.shape[:-1].numel()]
    return output.view(*input.shape[:-1], -1)


def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    # Search has no gradients, and drops examples as it goes: a record would keep their memory.
    if torch.is_grad_enabled() and (reused := _ReusedBatch.of(mat2)):
        return reused(input)
    return _weighted_sums(input, mat2) if input.dtype == mat2.dtype else torch.bmm(input, mat2)


class _ReusedWeight(ReusedMatrix):
    output_axis = 0

    @cached_property
    def multiply(self) -> Callable[[Tensor, Tensor | None], Tensor]:  # type: ignore[override]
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
        return _weighted_sums(input, self.value)

    @cached_property
    def _transposed(self) -> Tensor:
        return self.value.mT.contiguous()

    def input_gradient(self, gradient: Tensor) -> Tensor:
        return _weighted_sums(gradient, self._transposed)

    @staticmethod
    def matrix_gradient(gradients: list[Tensor], inputs: list[Tensor]) -> Tensor:
        return torch.cat(inputs, dim=1).mT @ torch.cat(gradients, dim=1)


def _weighted_sums(weights: Tensor, values: Tensor) -> Tensor:
    """`bmm` for a few rows of weights, where torch spends most of its time rearranging `values`."""
    table = values.flatten(0, 1)
    rows = torch.arange(len(table)).view(len(values), 1, -1).expand_as(weights)
    sums = F.embedding_bag(
        rows.flatten(0, 1), table, mode="sum", per_sample_weights=weights.flatten(0, 1)
    )
    return sums.view(*weights.shape[:2], -1)
