"""Linear layers that get the most out of oneDNN, the library behind torch's bf16 on a CPU.

torch hands fp32 products to MKL, which leaves AVX-512 unused on AMD's processors. oneDNN is twice
as fast there, in the same precision. But it compiles a kernel for each new shape, and rearranges
the weight at each call.
"""

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

import torch
from torch import Tensor, nn

_WIDE = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_WORTH_A_KERNEL = 2**22  # multiplications
_WORTH_ARRANGING = 2**15  # weights
_WORTH_A_CALL_EACH = 2**17  # weights
_COUNTS_PER_DOUBLING = 8  # of rows. More would waste less work, but crowd the cache of kernels.
_ROWS_PER_BLOCK = 32


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """torch's `linear`, for inputs whose number of rows changes from batch to batch."""
    padded = with_round_rows(inputs)
    if padded is inputs:
        return product(inputs, weight, bias)
    outputs = product(padded, weight, bias)[: inputs.shape[:-1].numel()]
    return outputs.view(*inputs.shape[:-1], -1)


def with_round_rows(inputs: Tensor) -> Tensor:
    rows = inputs.shape[:-1].numel()
    if not (spare := spare_rows(rows, inputs)):
        return inputs
    return torch.cat([inputs.reshape(rows, -1), inputs.new_zeros(spare, inputs.size(-1))])


def spare_rows(rows: int, like: Tensor) -> int:
    """In bf16, a few more rows cost less than a kernel for each count of words or nodes."""
    if not (like.is_cpu and product_type(like) == torch.bfloat16):
        return 0
    return -rows % max(2 ** rows.bit_length() // (2 * _COUNTS_PER_DOUBLING), _ROWS_PER_BLOCK)


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`linear` on just the given rows."""
    # bf16 comes here only to have its bias added in the same pass.
    large = inputs.numel() * len(weight) >= _WORTH_A_KERNEL
    suited = _suits_onednn(inputs) and inputs.dtype == weight.dtype
    if large and suited and not torch.is_autocast_enabled("cpu"):
        return _OneDNNLinear.apply(inputs, weight, bias)
    return nn.functional.linear(inputs, weight, bias)


def reused_linear(weight: Tensor, bias: Tensor | None = None) -> Callable[[Tensor], Tensor]:
    """A layer for a loop without gradients: its weight is rearranged once."""
    if not (_suits_onednn(weight) and weight.numel() >= _WORTH_ARRANGING):
        return partial(nn.functional.linear, weight=weight, bias=bias)
    arranged = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _ROWS_PER_BLOCK)
    return partial(_onednn_linear, weight=arranged, bias=bias)


def reused_linears(weights: Tensor, biases: Tensor | None = None) -> Callable[[Tensor], Tensor]:
    """`reused_linear` for G layers [G, out, in] and their inputs [G, rows, in]."""
    if _suits_onednn(weights) and weights[0].numel() >= _WORTH_A_CALL_EACH:
        layers = list(map(reused_linear, weights, repeat(None) if biases is None else biases))
        return lambda inputs: torch.stack([f(x) for f, x in zip(layers, inputs, strict=True)])
    factor = weights.mT.contiguous()
    if biases is None:
        return partial(torch.bmm, mat2=factor)
    return partial(torch.baddbmm, biases.unsqueeze(1), batch2=factor)


def reused_weighted_sum(values: Tensor) -> Callable[[Tensor], Tensor]:
    """`shares @ values` in a loop without gradients, for values [B, n, size] and a few rows of
    shares each. A CPU's product would spend most of its time rearranging the values."""
    if not values.is_cpu:
        return partial(torch.bmm, mat2=values)
    table = values.detach().contiguous().flatten(0, 1)
    rows = torch.arange(len(table)).view(len(values), 1, -1)

    def weighted_sum(shares: Tensor) -> Tensor:
        bags, weights = rows.expand_as(shares).flatten(0, 1), shares.flatten(0, 1)
        sums = nn.functional.embedding_bag(bags, table, mode="sum", per_sample_weights=weights)
        return sums.view(*shares.shape[:2], -1)

    return weighted_sum


def weight_gradient(gradient: Tensor, inputs: Tensor) -> Tensor:
    """Of a linear layer, from that of its outputs."""
    gradient, inputs = gradient.flatten(0, -2), inputs.flatten(0, -2)
    return product(gradient.T, inputs.T) if inputs.dtype == torch.float32 else gradient.T @ inputs


def product_type(like: Tensor) -> torch.dtype:
    """The type in which a linear layer would multiply this tensor."""
    device = like.device.type
    casts = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return torch.get_autocast_dtype(device) if casts else like.dtype


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


def _suits_onednn(factor: Tensor) -> bool:
    return _WIDE and factor.is_cpu and factor.dtype in (torch.float32, torch.bfloat16)


def _onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    kernel = torch.ops.mkldnn._linear_pointwise.default
    return kernel(inputs.contiguous(), weight, bias, "none", [], "")


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs if weight.requires_grad else None, weight)
        return _onednn_linear(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = ctx.saved_tensors
        for_inputs, for_weight, for_bias = ctx.needs_input_grad
        return (
            product(gradient, weight.T) if for_inputs else None,
            weight_gradient(gradient, inputs) if for_weight else None,
            gradient.flatten(0, -2).sum(0) if for_bias else None,
        )
