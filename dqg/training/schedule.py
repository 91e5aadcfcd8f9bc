"""The learning rate over a run:

rate = the scheduler's rate x min(1, step / warmup_steps) x (1 - step / all steps, if linear_decay)
"""

import math
from typing import Any

from pytorch_lightning import Trainer
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from dqg.config.settings import Settings
from dqg.errors import DqgError
from dqg.training.components import build

# What torch's and transformers' schedulers call the length of a run.
LENGTH_NAMES = ("T_max", "total_steps", "total_iters", "num_training_steps")


class Schedule(LRScheduler):
    """Warm-up and linear decay on top of any of torch's schedulers, which sees only its own rates.

    It steps a ReduceLROnPlateau itself, because Lightning skips that in a resumed epoch.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        inner: LRScheduler | None,
        every: int,
        warmup_steps: int,
        decay_steps: float,
    ) -> None:
        """`inner` takes a step after each `every` steps of the optimiser."""
        self.optimizer, self.inner, self.every = optimizer, inner, every
        self.warmup_steps, self.decay_steps, self.steps = warmup_steps, decay_steps, 0
        self._scale([group["lr"] for group in optimizer.param_groups])

    def step(self, epoch: int | None = None) -> None:
        self.steps += 1
        due = self.steps % self.every == 0 and not isinstance(self.inner, ReduceLROnPlateau)
        self._advance(due)

    def after_validation(self, score: float) -> None:
        self._advance(isinstance(self.inner, ReduceLROnPlateau), score)

    def state_dict(self) -> dict[str, Any]:
        inner = self.inner.state_dict() if self.inner else {}
        return {"steps": self.steps, "rates": self.rates, "inner": inner}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.steps = state_dict["steps"]
        if self.inner:
            self.inner.load_state_dict(state_dict["inner"])
        self._scale(state_dict["rates"])

    def _advance(self, step_inner: bool, *arguments: Any) -> None:
        groups = self.optimizer.param_groups
        for group, rate, scaled in zip(groups, self.rates, self._last_lr, strict=True):
            if group["lr"] == scaled:  # Otherwise a callback has set a rate, which then holds.
                group["lr"] = rate
        if self.inner and step_inner:
            self.inner.step(*arguments)
        self._scale([group["lr"] for group in groups])

    def _scale(self, rates: list[float]) -> None:
        warmth = min(1, (self.steps + 1) / max(1, self.warmup_steps))
        factor = warmth * max(0, 1 - self.steps / self.decay_steps)
        self.rates, self._last_lr = rates, [rate * factor for rate in rates]
        for group, rate in zip(self.optimizer.param_groups, self._last_lr, strict=True):
            group["lr"] = rate


def build_schedule(optimizer: Optimizer, settings: Settings, trainer: Trainer) -> Schedule:
    steps = trainer.estimated_stepping_batches  # This also loads the data, if training ends.
    if settings.scheduler.get("interval") == "epoch":
        trainer.fit_loop.setup_data()
    per_epoch = trainer.num_training_batches / trainer.accumulate_grad_batches
    return schedule_for(optimizer, settings, steps if steps > 0 else math.inf, per_epoch)


def schedule_for(
    optimizer: Optimizer, settings: Settings, steps: float, steps_per_epoch: float
) -> Schedule:
    rates, component = settings.optimizer, dict(settings.scheduler)
    if not component.get("_target_"):
        plateau = None
        if rates.plateau_decay < 1:
            plateau = ReduceLROnPlateau(
                optimizer, "max", rates.plateau_decay, patience=0, threshold=0, eps=0
            )
        decay_steps = steps if rates.linear_decay else math.inf
        return Schedule(optimizer, plateau, 1, rates.warmup_steps, decay_steps)

    if (interval := component.pop("interval", "step")) not in ("step", "epoch"):
        raise DqgError(f"scheduler.interval={interval}: use step or epoch")
    every = math.ceil(steps_per_epoch) if interval == "epoch" else 1
    offered: dict[str, Any] = {}
    if math.isfinite(steps):
        offered = dict.fromkeys(LENGTH_NAMES, math.ceil(steps / every))
    if component["_target_"].endswith(".ReduceLROnPlateau"):
        offered["mode"] = "max"  # It follows the valid score, not a loss.
    inner = build("scheduler", component, optimizer, **offered)
    if not isinstance(inner, LRScheduler):
        raise DqgError(f"scheduler._target_={component['_target_']} makes no scheduler")
    return Schedule(optimizer, inner, every, rates.warmup_steps, math.inf)
