"""Products in a loop that multiplies by the same matrix at every step.

Autograd would make a full-size gradient of the matrix at each step, and add them all up. Here
each step only passes on its input and its output's gradient, and one large product turns those of
all steps into the matrix's gradient. This is the product's own derivative, so it stays right
whatever else the loop computes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, Self

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from dqg.model.kernels.onednn import product_type

_STEPS_AT_ONCE = 64  # A longer loop takes one large product for each so many steps.

_matrices: ContextVar[dict[Any, Any] | None] = ContextVar("matrices", default=None)


@contextmanager
def loop() -> Iterator[None]:
    """Tell the kernels that the code inside uses its weights many times, and doesn't change them.

    It is only a hint for speed: results and gradients are the same without it.
    """
    token = _matrices.set({})
    try:
        yield
    finally:
        _matrices.reset(token)


class ReusedMatrix:
    """The right-hand factor of a product. A subclass says how it multiplies."""

    output_axis: ClassVar[int]  # the axis of the matrix that becomes the last one of the output

    def __init__(self, matrix: Tensor, dtype: torch.dtype) -> None:
        self.matrix, self.value = matrix, matrix.detach().to(dtype)
        self.placeholders: dict[torch.Size, list[Tensor]] = {}  # by the shape of the input

    @classmethod
    def of(cls, matrix: Tensor) -> Self | None:
        """The current loop's record of this matrix, or None outside a loop."""
        if (matrices := _matrices.get()) is None:
            return None
        dtype = product_type(matrix)
        if (key := (cls, id(matrix), dtype)) not in matrices:
            matrices[key] = cls(matrix, dtype)
        return matrices[key]

    def __call__(self, input: Tensor, bias: Tensor | None = None) -> Tensor:
        input = input.to(self.value.dtype)
        bias = None if bias is None else bias.to(input.dtype)
        if not torch.is_grad_enabled():
            return self.multiply(input, bias)
        if not self.matrix.requires_grad:
            return _Step.apply(self, input, bias, None, None)
        if not (free := self.placeholders.setdefault(input.shape, [])):
            free += _AllSteps.apply(self.matrix, type(self), input.shape, input.dtype)
        return _Step.apply(self, input, bias, free.pop(), free.pop())

    def multiply(self, input: Tensor, bias: Tensor | None) -> Tensor:
        raise NotImplementedError

    def input_gradient(self, gradient: Tensor) -> Tensor:
        raise NotImplementedError

    @staticmethod
    def matrix_gradient(gradients: list[Tensor], inputs: list[Tensor]) -> Tensor:
        raise NotImplementedError


class _AllSteps(torch.autograd.Function):
    """Makes two empty placeholders for each step. A step returns its input and its output's
    gradient as if they were the placeholders' gradients, so autograd delivers all of them here."""

    @staticmethod
    def forward(
        ctx: Any, matrix: Tensor, kind: type[ReusedMatrix], shape: torch.Size, dtype: torch.dtype
    ) -> tuple[Tensor, ...]:
        ctx.kind = kind
        ctx.set_materialize_grads(False)
        zero = matrix.new_zeros((), dtype=dtype)
        shapes = (*shape[:-1], matrix.size(kind.output_axis)), shape
        return tuple(zero.expand(each) for each in shapes * _STEPS_AT_ONCE)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *delivered: Tensor | None) -> tuple[Tensor | None, ...]:
        used = [part for part in delivered if part is not None]
        return ctx.kind.matrix_gradient(used[::2], used[1::2]), None, None, None


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: ReusedMatrix, input: Tensor, bias: Tensor | None, *_: Any) -> Any:
        ctx.matrix = matrix
        ctx.save_for_backward(input if matrix.matrix.requires_grad else None, matrix.value)
        return matrix.multiply(input, bias)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (input, _), (_, for_input, for_bias, *_) = ctx.saved_tensors, ctx.needs_input_grad
        return (
            None,
            ctx.matrix.input_gradient(gradient) if for_input else None,
            gradient.flatten(0, -2).sum(0) if for_bias else None,
            input,
            None if input is None else gradient,
        )
