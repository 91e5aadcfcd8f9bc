"""Choosing a device and precision, and refusing those that would make a result wrong."""

import os
from typing import Any

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.plugins.environments import SLURMEnvironment
from pytorch_lightning.strategies import DDPStrategy, SingleDeviceStrategy

from dqg.errors import DqgError

PRECISIONS = ("32-true", "bf16-mixed", "16-mixed")


def choose_accelerator(accelerator: Any) -> Any:
    """Lightning's `auto` takes a Mac's GPU, on which dqg has not been tested."""
    return "cpu" if accelerator == "auto" and torch.backends.mps.is_available() else accelerator


def best_precision(accelerator: Any) -> str:
    if accelerator != "cpu" and torch.cuda.is_available():
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = torch.cpu._is_avx512_bf16_supported()
    return "bf16-mixed" if has_bf16 else "32-true"


def describe_hardware(trainer: Trainer) -> str:
    device = trainer.strategy.root_device
    if device.type == "cuda":
        name = f"{device} ({torch.cuda.get_device_name(device)})"
    else:
        name = f"{device.type} ({torch.get_num_threads()} threads)"
    processes = f", {trainer.world_size} processes" * (trainer.world_size > 1)
    return f"Device: {name}{processes}; precision: {trainer.precision}"


def check_trainer(trainer: Trainer) -> None:
    if trainer.precision not in PRECISIONS:
        raise DqgError(
            f"trainer.precision={trainer.precision}: scores need 32-bit weights, "
            f"so use {', '.join(PRECISIONS)} or auto"
        )
    if not isinstance(trainer.strategy, SingleDeviceStrategy | DDPStrategy) or any(
        name in type(trainer.strategy).__name__ for name in ("DeepSpeed", "XLA")
    ):
        raise DqgError(
            f"trainer.strategy is {type(trainer.strategy).__name__}: scoring and checkpoints "
            "need the whole model in each process, so use auto or a kind of ddp"
        )


def gather(trainer: Trainer, ours: Any) -> list[Any]:
    """Every process's value, in the order of their ranks."""
    every = [ours] * trainer.world_size
    if len(every) > 1:
        torch.distributed.all_gather_object(every, ours)
    return every


def check_slurm(trainer: Trainer) -> None:
    """Under SLURM, Lightning starts no process itself and takes each task for one device's."""
    managed = SLURMEnvironment.detect()  # It is not in an interactive job.
    tasks = os.environ.get("SLURM_STEP_NUM_TASKS") or (managed and os.environ["SLURM_NTASKS"]) or 1
    devices, nodes = trainer.num_devices, trainer.num_nodes
    if int(tasks) != (devices * nodes if managed else 1):
        raise DqgError(
            f"SLURM started {tasks} task(s), but the trainer has {devices} device(s) on {nodes} "
            "node(s). Each device needs one task of a batch job: srun --nodes=M "
            "--ntasks-per-node=N python train.py trainer=ddp trainer.num_nodes=M trainer.devices=N"
        )
