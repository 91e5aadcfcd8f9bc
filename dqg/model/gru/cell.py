"""A GRU cell and its slopes, for the loops whose backward passes are written out.

Its two products, with the input and with the state, are [..., 3H] in nn.GRU's order: reset,
update, candidate.
"""

from typing import NamedTuple

import torch
from torch import Tensor


class Slopes(NamedTuple):
    """Of each number of the new state, in the numbers at the same place of..."""

    recurrent: Tensor  # [..., 3, H] the product with the state
    candidate: Tensor  # [..., H] the last third of that with the input; the rest are as above
    previous: Tensor  # [..., H] the old state, apart from its product


def advance(gates: Tensor, recurrent: Tensor, previous: Tensor) -> Tensor:
    """The new state. `gates` is the product with the input, and is activated in place."""
    size = previous.size(-1)
    both, candidate = gates.split_with_sizes((2 * size, size), -1)
    to_both, to_candidate = recurrent.split_with_sizes((2 * size, size), -1)
    reset, update = both.add_(to_both).sigmoid_().chunk(2, -1)
    return candidate.addcmul_(reset, to_candidate).tanh_().lerp(previous, update)


def slopes(gates: Tensor, recurrent: Tensor, previous: Tensor) -> Slopes:
    """From the arguments of any number of steps, as `advance` left them."""
    (reset, update, candidate), to_candidate = gates.chunk(3, -1), recurrent.chunk(3, -1)[2]
    thirds = torch.empty_like(gates).unflatten(-1, (3, -1))
    by_reset, by_update, by_recurrent = thirds.unbind(-2)
    kept = 1 - update
    torch.ops.aten.sigmoid_backward(previous - candidate, update, grad_input=by_update)
    by_candidate = torch.ops.aten.tanh_backward(kept, candidate, grad_input=kept)
    torch.mul(by_candidate, reset, out=by_recurrent)
    torch.mul(by_candidate, to_candidate, out=by_reset)
    torch.ops.aten.sigmoid_backward(by_reset, reset, grad_input=by_reset)
    return Slopes(thirds, by_candidate, update)
