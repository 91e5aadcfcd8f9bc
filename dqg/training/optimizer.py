"""The optimiser that the settings name, and the norm and clipping of gradients."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from dqg.config.settings import OptimizerSettings, Settings
from dqg.errors import DqgError
from dqg.model.network import Network
from dqg.training.components import build


def build_optimizer(network: Network, settings: Settings, precision: str) -> Optimizer:
    rates, pretrained = settings.optimizer, set(network.backbone.pretrained_parameters())
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [{"params": [w for w in trained if w not in pretrained]}]
    if old := [weight for weight in trained if weight in pretrained]:
        rate = rates.pretrained_lr or rates.lr
        groups = [groups[0] | {"name": "new"}, {"params": old, "lr": rate, "name": "pretrained"}]
    return optimizer_for([group for group in groups if group["params"]], rates, precision)


def optimizer_for(groups: Any, settings: OptimizerSettings, precision: str) -> Optimizer:
    component = {**(settings.model_extra or {}), "lr": settings.lr}
    # The fused kernel computes the same update, several times faster. Under fp16's loss scaling
    # it would unscale the gradients only after they had been clipped.
    fuses = precision != "16-mixed" and not component.get("foreach")
    if component.get("fused") and precision == "16-mixed":
        raise DqgError("optimizer.fused: with 16-mixed, scaled gradients would be clipped")
    optimizer = build("optimizer", component, groups, **({"fused": True} if fuses else {}))
    if not isinstance(optimizer, Optimizer):
        raise DqgError(f"optimizer._target_={component['_target_']} makes no optimiser")
    return optimizer


def named_rates(optimizer: Optimizer) -> dict[str, float]:
    """Each group's learning rate, under the name that LearningRateMonitor gives it."""
    name = f"lr-{type(optimizer).__name__}"
    return {
        f"{name}/{group['name']}" if "name" in group else name: float(group["lr"])
        for group in optimizer.param_groups
    }


def gradient_norm(weights: Iterable[Tensor]) -> Tensor:
    gradients = [weight.grad for weight in weights if weight.grad is not None]
    if not (gradients and gradients[0].is_cpu):
        return torch.nn.utils.get_total_norm(gradients)
    # On a CPU, torch's norm runs on one core and its dot product on all.
    return torch.stack([flat.dot(flat) for flat in map(torch.ravel, gradients)]).sum().sqrt()


def clip_gradients(weights: Iterable[Tensor], limit: float, by_value: bool) -> None:
    weights = list(weights)
    if by_value:
        torch.nn.utils.clip_grad_value_(weights, limit)
        return
    norm = gradient_norm(weights)
    if not norm.is_cpu or norm > limit:  # A GPU would have to stop and wait for the comparison.
        torch.nn.utils.clip_grads_with_norm_(weights, limit, norm)
