"""Matrix products that get the most out of oneDNN, the library behind torch's bf16 on a CPU.

torch hands fp32 products to MKL, which leaves AVX-512 unused on AMD's processors. oneDNN is twice
as fast there, in the same precision. But it compiles code for each new shape, and rearranges the
weight at each call.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
_USE_ONEDNN = _AVX512 and torch.backends.mkldnn.is_available()
_MIN_MULTIPLICATIONS = 2**22  # A smaller product doesn't repay compiling code for its shape.
_MIN_WEIGHTS = 2**15  # A smaller weight doesn't repay rearranging it in advance.
_USUAL_ROWS = 32  # oneDNN lays a prepared weight out for about this many rows of input.


def product(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`, through oneDNN if that is faster."""
    large = input.numel() * len(weight) >= _MIN_MULTIPLICATIONS
    suited = _suits_onednn(input) and input.dtype == weight.dtype
    if large and suited and not torch.is_autocast_enabled("cpu"):
        return _OneDNNLinear.apply(input, weight, bias)
    return F.linear(input, weight, bias)


def prepared_product(weight: Tensor) -> Callable[[Tensor, Tensor | None], Tensor]:
    """`F.linear` of an input and a bias, without gradients. The weight is rearranged only once."""
    if not (_suits_onednn(weight) and weight.numel() >= _MIN_WEIGHTS):
        return lambda input, bias: F.linear(input, weight, bias)
    return partial(_onednn_linear, torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS))


def weight_gradient(gradient: Tensor, input: Tensor) -> Tensor:
    """The gradient of a linear layer's weight, from that of its output."""
    gradient, input = gradient.flatten(0, -2), input.flatten(0, -2)
    return product(gradient.T, input.T) if input.dtype == torch.float32 else gradient.T @ input


def product_type(like: Tensor) -> torch.dtype:
    """The type in which a linear layer would multiply this tensor."""
    device = like.device.type
    casts = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return torch.get_autocast_dtype(device) if casts else like.dtype


def _suits_onednn(factor: Tensor) -> bool:
    return _USE_ONEDNN and factor.dtype in (torch.float32, torch.bfloat16)


def _onednn_linear(weight: Tensor, input: Tensor, bias: Tensor | None) -> Tensor:
    kernel = torch.ops.mkldnn._linear_pointwise.default
    return kernel(input.contiguous(), weight, bias, "none", [], "")


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(input if weight.requires_grad else None, weight)
        return _onednn_linear(weight, input, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        input, weight = ctx.saved_tensors
        for_input, for_weight, for_bias = ctx.needs_input_grad
        return (
            product(gradient, weight.T) if for_input else None,
            weight_gradient(gradient, input) if for_weight else None,
            gradient.flatten(0, -2).sum(0) if for_bias else None,
        )
