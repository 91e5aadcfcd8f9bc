"""Linear layers that multiply fp32 at the CPU's full width.

torch hands fp32 products to MKL, which leaves AVX-512 unused on AMD's processors. oneDNN, which
torch also ships and uses for bf16, is twice as fast there, in the same precision.
"""

from typing import Any

import torch
from torch import Tensor, nn

_WIDE = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_WORTH_A_KERNEL = 2**22  # multiplications: oneDNN compiles a kernel for each new shape


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    # bf16 comes here only to have its bias added in the same pass.
    suited = inputs.dtype in (torch.float32, torch.bfloat16) and inputs.dtype == weight.dtype
    large = inputs.numel() * len(weight) >= _WORTH_A_KERNEL
    if _WIDE and inputs.is_cpu and suited and large and not torch.is_autocast_enabled("cpu"):
        return _OneDNNLinear.apply(inputs, weight, bias)
    return nn.functional.linear(inputs, weight, bias)


def product_type(like: Tensor) -> torch.dtype:
    """The type in which a linear layer would multiply this tensor."""
    device = like.device.type
    casts = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return torch.get_autocast_dtype(device) if casts else like.dtype


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs if weight.requires_grad else None, weight)
        return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weight), rows = ctx.saved_tensors, gradient.flatten(0, -2)
        for_inputs, for_weight, for_bias = ctx.needs_input_grad
        return (
            linear(gradient, weight.T) if for_inputs else None,
            linear(rows.T, inputs.flatten(0, -2).T) if for_weight else None,
            rows.sum(0) if for_bias else None,
        )
