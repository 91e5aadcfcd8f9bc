"""Matrix products in a loop, with the shared factor's gradient computed once.

Autograd would make a full-size gradient of a recurrent weight, or of the attended memory, at
every step and add them up. Stacking the steps makes that one large product instead.
"""

from typing import Any

import torch
from torch import Tensor

from dqg.model.linear import linear

_Steps = dict[int, tuple[Tensor, Tensor]]  # each step's input and output gradient


class SharedFactor:
    """`SharedFactor(w)(x)` is `x @ w`, for x [B, K, in] and w [in, out] or [B, in, out]."""

    def __init__(self, factor: Tensor) -> None:
        self.factor, self.calls = factor, 0
        self.steps: _Steps = {}
        self.deferred = factor.requires_grad and torch.is_grad_enabled()
        self.anchor = _Collect.apply(factor, self.steps) if self.deferred else None

    def __call__(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.factor.dtype)
        if not self.deferred:
            return _product(inputs, self.factor)
        self.calls += 1
        return _Multiply.apply(inputs, self.factor.detach(), self.anchor, self.steps, self.calls)


def _product(inputs: Tensor, factor: Tensor) -> Tensor:
    wide = factor.dim() == 2 and factor.dtype == torch.float32
    return linear(inputs, factor.T) if wide else inputs @ factor


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, factor: Tensor, anchor: Tensor, steps: _Steps, step: int
    ) -> Tensor:
        ctx.save_for_backward(inputs, factor)
        ctx.steps, ctx.step = steps, step
        return _product(inputs, factor)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, factor = ctx.saved_tensors
        ctx.steps[ctx.step] = inputs.detach(), gradient  # Detached, or the graph would leak.
        return _product(gradient, factor.mT), None, None, None, None


class _Collect(torch.autograd.Function):
    """Every step depends on this node's output, so its backward runs after all of theirs."""

    @staticmethod
    def forward(ctx: Any, factor: Tensor, steps: _Steps) -> Tensor:
        ctx.steps, ctx.batched = steps, factor.dim() == 3
        return factor.new_zeros(())

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, None]:
        inputs, gradients = (torch.cat(side, 1) for side in zip(*ctx.steps.values(), strict=True))
        ctx.steps.clear()
        if ctx.batched:
            return inputs.mT @ gradients, None
        # Transposed twice, to match the layout of the nn.Linear weight that it flows into.
        return _product(gradients.flatten(0, 1).T, inputs.flatten(0, 1)).T, None
