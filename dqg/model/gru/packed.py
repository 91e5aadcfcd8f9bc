"""Several GRUs over packed sequences, with the backward pass written out.

Only the products with the recurrent weights depend on the order of steps. All other work of the
backward pass runs once over every step, where autograd would take some twenty calls per step.
"""

from typing import Any

import torch
from torch import Tensor

from dqg.model.gru.cell import advance, slopes
from dqg.model.kernels.linear import reused_linears


class PackedGRU(torch.autograd.Function):
    """G GRUs of width H. Step t has `sizes[t]` rows, which continue the first rows of step t - 1.

    From each GRU's projection of its inputs [G, rows, 3H], which it overwrites, the recurrent
    weights [G, 3H, H] and their biases [G, 3H], to the states [G, rows, H].
    """

    @staticmethod
    def forward(ctx: Any, gates: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]) -> Tensor:
        from_state = reused_linears(weight, bias)
        states = [weight.new_zeros(len(weight), sizes[0], weight.size(2))]
        previous, recurrent = [], []
        for step, size in zip(gates.split(sizes, dim=1), sizes, strict=True):
            previous.append(states[-1].narrow(1, 0, size))
            recurrent.append(from_state(previous[-1]))
            states.append(advance(step, recurrent[-1], previous[-1]))
        if any(ctx.needs_input_grad):
            ctx.sizes = sizes
            ctx.save_for_backward(weight, gates, torch.cat(recurrent, 1), torch.cat(previous, 1))
        return torch.cat(states[1:], dim=1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, gates, recurrent, previous = ctx.saved_tensors
        products, by_candidate, by_previous = slopes(gates, recurrent, previous)
        gradient, to_state = gradient.clone(), reused_linears(weight.mT)

        steps = [whole.split(ctx.sizes, dim=1) for whole in (gradient, products, by_previous)]
        carried = None
        for own, product, z in reversed(list(zip(*steps, strict=True))):
            if carried is not None:
                own.narrow(1, 0, carried.size(1)).add_(carried)
            carried = to_state(product.mul_(own.unsqueeze(2)).flatten(2)).addcmul_(own, z)

        flat = products.flatten(2)
        for_weight, for_bias = flat.mT @ previous, flat.sum(1)
        torch.mul(gradient, by_candidate, out=products[:, :, 2])
        return flat, for_weight, for_bias, None
