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
}


def resolve(options: dict[str, Any]) -> dict[str, Any]:
    """Check the settings, and replace `precision=auto` by what it means on this machine."""
    for key in options:
        if key in NOT_READ or key not in inspect.signature(Trainer).parameters:
            raise DqgError(f"nothing reads the setting 'trainer.{key}'")
    precision = options.get("precision", "auto")
    if precision == "auto":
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
        trainer = Trainer(**defaults | options, enable_checkpointing=False, **ours)
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise DqgError(f"trainer: {error}") from error
    if trainer.world_size > 1:
        raise DqgError("dqg runs on one device: set trainer.devices=1")
    return trainer


def scoring_trainer(options: dict[str, Any], **ours: Any) -> Trainer:
    """On the same device, but in fp32 and without any limit on batches."""
    kept = {key: options[key] for key in options if key in ("accelerator", "devices")}
    return make_trainer(kept, logger=False, **ours)


def _has_bf16(accelerator: str) -> bool:
    if accelerator != "cpu" and torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
