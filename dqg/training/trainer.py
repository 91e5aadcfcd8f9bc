"""From the `trainer` settings to Lightning's Trainer."""

import inspect
import sys
from typing import Any

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from dqg.errors import DqgError

PRECISIONS = ("32", "32-true", "bf16", "bf16-mixed", "16", "16-mixed")
# Lightning's arguments that dqg sets itself, or that would leave test examples unscored.
NOT_READ = {
    "callbacks",
    "default_root_dir",
    "enable_checkpointing",
    "inference_mode",
    "limit_predict_batches",
    "limit_test_batches",
    "logger",
    "plugins",
    "use_distributed_sampler",
}


def resolve(options: dict[str, Any], earlier: dict[str, Any] | None = None) -> dict[str, Any]:
    """Check the settings, and replace `precision=auto` by what it meant for the run's `earlier`
    start, or else means on this machine."""
    for key in options:
        if key in NOT_READ or key not in inspect.signature(Trainer).parameters:
            raise DqgError(f"nothing reads the setting 'trainer.{key}'")
    precision = options.get("precision", "auto")
    if options.get("strategy", "auto") not in ("auto", "ddp"):
        raise DqgError(f"trainer.strategy={options['strategy']}: use auto or ddp")
    if options.get("check_val_every_n_epoch", 1) is None:  # Each resume would shift it a step.
        raise DqgError("trainer.check_val_every_n_epoch=null: use val_check_interval by itself")
    if precision == "auto" and earlier:
        precision = earlier["precision"]
    elif precision == "auto":
        precision = "bf16-mixed" if _has_bf16(options.get("accelerator", "auto")) else "32-true"
    elif str(precision) not in PRECISIONS:
        raise DqgError(f"trainer.precision={precision}: use auto, 32-true, bf16-mixed or 16-mixed")
    return {**options, "precision": precision}


def make_trainer(options: dict[str, Any], **ours: Any) -> Trainer:
    defaults: dict[str, Any] = {
        "enable_progress_bar": sys.stdout.isatty(),
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "log_every_n_steps": 1,
    }
    try:
        return Trainer(
            **defaults | options, enable_checkpointing=False, use_distributed_sampler=False, **ours
        )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise DqgError(f"trainer: {error}") from error


def scoring_trainer(options: dict[str, Any], **ours: Any) -> Trainer:
    """On the first of the same devices, in fp32 and without any limit on batches."""
    devices = options.get("devices")
    first = devices[:1] if isinstance(devices, list) else 1
    return make_trainer(
        {"accelerator": options.get("accelerator", "auto"), "devices": first}, logger=False, **ours
    )


def _has_bf16(accelerator: str) -> bool:
    if accelerator != "cpu" and torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
