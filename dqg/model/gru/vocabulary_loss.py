"""The log softmax of one word per row, with a single buffer the size of the logits."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from dqg.model.kernels.linear import product, product_type, reused_linear, with_round_rows

TINY = 1e-30  # keeps the logarithm of a vanishing probability, and its gradient, finite
LOGITS_PER_CHUNK = 2**25
ROWS_WORTH_ARRANGING = 256  # A batch repays rearranging the weight; one question doesn't.


def log_softmax_at(inputs: Tensor, weight: Tensor, bias: Tensor, words: Tensor) -> Tensor:
    """`log_softmax(linear(inputs, weight, bias))[row, words[row]]`, in fp32."""
    dtype = product_type(inputs)
    dtype = torch.float32 if dtype == torch.float16 else dtype  # Rare words underflow in fp16.
    inputs, weight, bias = inputs.to(dtype), weight.to(dtype), bias.to(dtype)
    rows = LOGITS_PER_CHUNK // len(weight)
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        chunks = zip(inputs.split(rows), words.split(rows), strict=True)
        return torch.cat(
            [_LogSoftmaxAt.apply(with_round_rows(x), weight, bias, chosen) for x, chosen in chunks]
        )


class _LogSoftmaxAt(torch.autograd.Function):
    """The logits turn into the softmax in place, and that into minus their own gradient.

    Rows beyond the number of `words` count for nothing.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, words: Tensor) -> Tensor:
        many = len(inputs) >= ROWS_WORTH_ARRANGING
        buffer = reused_linear(weight, bias)(inputs) if many else product(inputs, weight, bias)
        # In bf16, gather and scatter would each first copy the whole buffer to fp32.
        at = torch.arange(len(words), device=words.device), words
        chosen = torch.softmax(buffer, dim=1, out=buffer)[at].float()
        # Near 1, bf16 is too coarse for 1 - p; the sum of the other words is not.
        buffer[at] = buffer.new_zeros(())
        others = buffer[: len(words)].sum(1)
        buffer[at] = -others
        ctx.save_for_backward(inputs, weight, buffer)
        return torch.where(chosen > 0.5, (-others.float()).log1p(), chosen.clamp(min=TINY).log())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, buffer = ctx.saved_tensors
        scale = pad(-gradient, (0, len(inputs) - len(gradient))).to(buffer.dtype).unsqueeze(1)
        for_inputs = product(buffer, weight.T) * scale
        if not any(ctx.needs_input_grad[1:]):
            return for_inputs, None, None, None
        # The bias is the weight of an input that is always 1.
        for_layer = buffer.T @ (pad(inputs, (0, 1), value=1) * scale)
        return for_inputs, for_layer[:, :-1], for_layer[:, -1], None
