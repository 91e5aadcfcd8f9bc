"""`F.cross_entropy` of a linear layer's output, with a single buffer the size of the logits."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from dqg.model.kernels.onednn import prepared_product, product, product_type

_LOGITS_PER_CHUNK = 2**25
_MIN_ROWS_TO_PREPARE = 256  # A batch repays rearranging the weight; one question doesn't.
_SMALLEST = 1e-30  # A smaller probability may have lost digits to underflow.


def linear_cross_entropy(
    input: Tensor, weight: Tensor, target: Tensor, bias: Tensor | None, ignore_index: int
) -> Tensor:
    """Each row's loss [n], in at least fp32. No work goes on the ignored rows."""
    dtype = product_type(input)
    dtype = torch.float32 if dtype == torch.float16 else dtype  # Rare words underflow in fp16.
    bias = weight.new_zeros(len(weight)) if bias is None else bias
    input, weight, bias = input.to(dtype), weight.to(dtype), bias.to(dtype)
    counted = (target != ignore_index).nonzero().squeeze(1)
    with torch.autocast("cpu", enabled=False):
        chunks = [
            _CrossEntropy.apply(input[rows], weight, bias, target[rows])
            for rows in counted.split(_LOGITS_PER_CHUNK // len(weight))
        ]
    return chunks[0].new_zeros(len(target)).index_copy(0, counted, torch.cat(chunks))


class _CrossEntropy(torch.autograd.Function):
    """The logits turn into the softmax in place, and that into their own gradient, which is the
    softmax less 1 at the target."""

    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor, target: Tensor) -> Tensor:
        many = len(input) >= _MIN_ROWS_TO_PREPARE
        buffer = prepared_product(weight)(input, bias) if many else product(input, weight, bias)
        exact = torch.promote_types(input.dtype, torch.float32)
        # In bf16, gather and scatter would each first copy the whole buffer to fp32.
        at = torch.arange(len(target)), target
        chosen = torch.softmax(buffer, dim=1, out=buffer)[at].to(exact)
        # Near 1, bf16 is too coarse for 1 - p, but not for the sum of the other probabilities.
        buffer[at] = 0
        others = buffer.sum(1)
        buffer[at] = -others
        ctx.save_for_backward(input, weight, buffer)

        losses = -torch.where(chosen > 0.5, (-others.to(exact)).log1p(), chosen.log())
        if len(lost := (chosen < _SMALLEST).nonzero().squeeze(1)):
            logits = F.linear(input[lost], weight, bias).to(exact)
            losses[lost] = F.cross_entropy(logits, target[lost], reduction="none")
        return losses

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        input, weight, buffer = ctx.saved_tensors
        scale = gradient.to(buffer.dtype).unsqueeze(1)
        for_input = product(buffer, weight.T) * scale
        if not any(ctx.needs_input_grad[1:]):
            return for_input, None, None, None
        # The bias is the weight of an input that is always 1.
        for_layer = buffer.T @ (F.pad(input, (0, 1), value=1) * scale)
        return for_input, for_layer[:, :-1], for_layer[:, -1], None
