"""`nn.GRUCell` and a one-layer `nn.GRU`, whose weights hold the gates in this order:

r = sigmoid(W_ir x + W_hr h)    z = sigmoid(W_iz x + W_hz h)    n = tanh(W_in x + r * W_hn h)
h' = (1 - z) n + z h
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from dqg.model.kernels.onednn import prepared_product, weight_gradient
from dqg.model.kernels.products import linear


def gru_cell(
    input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None, b_hh: Tensor | None
) -> Tensor:
    """torch's cell with the faster `linear`. Autograd differentiates the gates."""
    sizes = 2 * hx.size(-1), hx.size(-1)
    input_gates, input_new = linear(input, w_ih, b_ih).split(sizes, -1)
    hidden_gates, hidden_new = linear(hx, w_hh, b_hh).split(sizes, -1)
    reset, update = (input_gates + hidden_gates).sigmoid().chunk(2, -1)
    new = (input_new + reset * hidden_new).tanh()
    return new + update * (hx - new)


def gru(input: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor, b_hh: Tensor) -> Tensor:
    """The states [B, T, H] for the input [B, T, D], from a first state of zeros."""
    gates = linear(input.transpose(0, 1).contiguous(), w_ih, b_ih)
    return _Recurrence.apply(gates, w_hh.to(gates.dtype), b_hh.to(gates.dtype)).transpose(0, 1)


class _Recurrence(torch.autograd.Function):
    """From the input's products [T, B, 3H] to the states [T, B, H].

    Only the product with the recurrent weight depends on the order of the steps. All other work
    of the backward pass runs once over all steps, where autograd takes some twenty calls for each.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        size, from_state = weight.size(1), prepared_product(weight)
        gates, products = inputs.clone(), []
        states = inputs.new_zeros(len(inputs) + 1, inputs.size(1), size)
        parts = *gates.split(2 * size, -1), states[:-1], states[1:]
        for both, new, previous, state in zip(*parts, strict=True):
            to_both, to_new = from_state(previous, bias).split_with_sizes((2 * size, size), -1)
            reset, update = both.add_(to_both).sigmoid_().chunk(2, -1)
            torch.lerp(new.addcmul_(reset, to_new).tanh_(), previous, update, out=state)
            products.append(to_new)
        if any(ctx.needs_input_grad):
            ctx.save_for_backward(weight, gates, torch.stack(products), states[:-1])
        return states[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, gates, to_new, previous = ctx.saved_tensors
        reset, update, new = gates.chunk(3, -1)
        # The derivatives of each state by the three thirds of its recurrent product.
        by_new = torch.ops.aten.tanh_backward(1 - update, new)
        by_reset = torch.ops.aten.sigmoid_backward(by_new * to_new, reset)
        by_update = torch.ops.aten.sigmoid_backward(previous - new, update)
        thirds = torch.stack([by_reset, by_update, by_new * reset], dim=2)

        # Going back in time, each state's gradient gains what the next step hands back.
        gradient = gradient.clone(memory_format=torch.contiguous_format)
        to_state, handed_back = prepared_product(weight.T), torch.zeros_like(gradient[0])
        for own, third, z in reversed(list(zip(gradient, thirds, update, strict=True))):
            third.mul_(own.add_(handed_back).unsqueeze(1))
            handed_back = to_state(third.flatten(1), None).addcmul_(own, z)

        flat, for_weight, for_bias = thirds.flatten(2), None, None
        if any(ctx.needs_input_grad[1:]):
            for_weight, for_bias = weight_gradient(flat, previous), flat.sum((0, 1))
        # The input's product has the same gradient, but for the reset gate in its last third.
        torch.mul(gradient, by_new, out=thirds[:, :, 2])
        return flat, for_weight, for_bias
