"""Adam and gradient clipping for models whose embedding tables have sparse gradients."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from dqg.errors import Diverged


class Adam(torch.optim.Adam):
    """A table with a sparse gradient gets Adam with no momentum, on the touched rows alone.

    Momentum would spread a rare word's step over the next few dozen updates, and so rewrite the
    whole table each time. Without it the word moves about as far, at once.
    """

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            for table in group["params"]:
                if table.grad is not None and table.grad.is_sparse:
                    self._update_rows(table, table.grad.coalesce(), group)
                    table.grad = None
        super().step()
        # Lightning would keep them through the next forward pass, and they would split the heap.
        self.zero_grad()
        return loss

    @torch.no_grad()
    def _update_rows(self, table: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state, decay = self.state[table], group["betas"][1]
        if not state:
            state.update(
                step=torch.zeros(()),
                exp_avg_sq=torch.zeros_like(table),
                touched=table.new_zeros(len(table), 1),
            )
        state["step"] += 1
        rows, values, step = gradient.indices()[0], gradient.values(), state["step"]
        # A row's mean square catches up on its decay when the row is next touched.
        squares = state["exp_avg_sq"].index_select(0, rows)
        squares.mul_(decay ** (step - state["touched"][rows]))
        squares.addcmul_(values, values, value=1 - decay)
        state["exp_avg_sq"].index_copy_(0, rows, squares)
        state["touched"][rows] = step
        spread = squares.div_(1 - decay ** float(step)).sqrt_().add_(group["eps"])
        table.index_add_(0, rows, values / spread, alpha=-group["lr"])


def clip_gradients(weights: Iterable[Tensor], limit: float, by_value: bool) -> None:
    gradients = []
    for weight in weights:
        if weight.grad is not None and weight.grad.is_sparse:
            weight.grad = weight.grad.coalesce()
        if weight.grad is not None:
            gradients.append(weight.grad.values() if weight.grad.is_sparse else weight.grad)
    if by_value:
        for gradient in gradients:
            gradient.clamp_(-limit, limit)
        return
    norm = _total_norm(gradients)
    # Asking a GPU would make it wait. There, each save and validation checks for divergence.
    if norm.is_cpu and not norm.isfinite():
        raise Diverged
    if not norm.is_cpu or norm > limit:
        torch._foreach_mul_(gradients, (limit / norm).clamp(max=1))


def _total_norm(gradients: list[Tensor]) -> Tensor:
    if not (gradients and gradients[0].is_cpu):
        return torch.nn.utils.get_total_norm(gradients)
    # A CPU's norm keeps to one core; its dot product doesn't.
    return torch.stack([flat.dot(flat) for flat in map(torch.ravel, gradients)]).sum().sqrt()
