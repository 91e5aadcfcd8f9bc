"""Several GRUs over packed sequences, with the backward pass written out.

Only the products with the recurrent weights depend on the order of steps. All other work of the
backward pass runs once over every step, where autograd would take some twenty calls per step.
"""

from typing import Any

import torch
from torch import Tensor


class PackedGRU(torch.autograd.Function):
    """G GRUs of width H. Step t has `sizes[t]` rows, which continue the first rows of step t - 1.

    From the inputs' projections [G, rows, 3H], the recurrent weights [G, 3H, H] and their
    biases [G, 3H], in nn.GRU's order (reset, update, candidate), to the states [G, rows, H].
    """

    @staticmethod
    def forward(
        ctx: Any, projected: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]
    ) -> Tensor:
        width, transposed, bias = weight.size(2), weight.mT.contiguous(), bias.unsqueeze(1)
        gates, candidate = (part.clone() for part in projected.split(2 * width, dim=2))
        reset, update = gates.chunk(2, dim=2)
        states = torch.empty_like(candidate)
        state, previous, recurrent = torch.zeros_like(states[:, : sizes[0]]), [], []
        steps = (whole.split(sizes, dim=1) for whole in (gates, reset, update, candidate, states))
        for both, r, z, n, output in zip(*steps, strict=True):
            previous.append(state[:, : output.size(1)])
            to_gates, to_candidate = torch.baddbmm(bias, previous[-1], transposed).split(
                2 * width, 2
            )
            recurrent.append(to_candidate)
            both.add_(to_gates).sigmoid_()
            state = torch.lerp(n.addcmul_(r, to_candidate).tanh_(), previous[-1], z, out=output)
        if any(ctx.needs_input_grad):
            ctx.sizes = sizes
            history = torch.cat(previous, dim=1), torch.cat(recurrent, dim=1)
            ctx.save_for_backward(weight, gates, candidate, *history)
        return states

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, gates, candidate, previous, recurrent = ctx.saved_tensors
        reset, update = gates.chunk(2, dim=2)
        # The slope of each state in the candidate's input, then in the three recurrent products.
        kept = 1 - update
        by_candidate = torch.ops.aten.tanh_backward(kept, candidate)
        slopes = [
            torch.ops.aten.sigmoid_backward(by_candidate * recurrent, reset),
            (previous - candidate).mul_(update).mul_(kept),
            by_candidate * reset,
        ]
        products, gradient = torch.stack(slopes, dim=2), gradient.clone()  # [G, rows, 3, H]

        steps = [whole.split(ctx.sizes, dim=1) for whole in (gradient, products, update)]
        carried = None
        for own, product, z in reversed(list(zip(*steps, strict=True))):
            if carried is not None:
                own[:, : carried.size(1)] += carried
            carried = torch.bmm(product.mul_(own.unsqueeze(2)).flatten(2), weight).addcmul_(own, z)

        flat = products.flatten(2)
        for_weight, for_bias = flat.mT @ previous, flat.sum(1)
        torch.mul(gradient, by_candidate, out=products[:, :, 2])  # The input skips the reset gate.
        return flat, for_weight, for_bias, None
