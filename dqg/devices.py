"""Making sure that a device can run this build of torch, before any long work starts."""

import torch

from dqg.errors import DqgError


def working_device(device: torch.device | str) -> torch.device:
    """The device, once a kernel has run on it. torch also lists GPUs that it has no code for."""
    try:
        chosen = torch.device(device)
    except RuntimeError:
        raise DqgError(f"there is no device '{device}'; use cpu, cuda or cuda:N") from None
    try:
        torch.ones(1, device=chosen).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        if chosen.type != "cuda" or (chosen.index or 0) >= torch.cuda.device_count():
            raise DqgError(f"there is no device '{device}' here: {cause}") from error
        raise DqgError(
            f"torch {torch.__version__} cannot run on {device}: {cause}. A V100, or a driver from "
            "before CUDA 13, needs another build: make setup "
            "TORCH_INDEX=https://download.pytorch.org/whl/cu126. Or set trainer.accelerator=cpu"
        ) from error
    return chosen
