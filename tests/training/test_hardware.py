"""Machines that cannot be had here, simulated by what torch and SLURM would report."""

import pytest
import torch

from dqg.devices import working_device
from dqg.errors import DqgError
from dqg.training.fitting import trainer_for
from dqg.training.hardware import check_slurm

QUIET = {"logger": False, "enable_checkpointing": False}


def test_a_mac_trains_on_its_cpu(monkeypatch):
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setattr("pytorch_lightning.accelerators.MPSAccelerator.is_available", lambda: True)
    assert trainer_for({"accelerator": "auto"}, **QUIET).strategy.root_device.type == "cpu"


def test_a_gpu_that_this_torch_has_no_kernels_for_is_told_what_to_install(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nfor execution")

    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    with pytest.raises(DqgError, match=r"no kernel image .* TORCH_INDEX=\S+cu126"):
        working_device("cuda:0")
    with pytest.raises(DqgError, match="there is no device 'cuda:1'"):
        working_device("cuda:1")


@pytest.mark.parametrize(
    ("job", "tasks", "devices", "fits"),
    [("mine", 1, 4, False), ("mine", 4, 1, False), ("mine", 4, 4, True), ("mine", 1, 1, True),
     ("bash", 1, 4, True), ("bash", 4, 4, False)],
)  # fmt: skip
def test_slurms_tasks_must_match_the_devices(monkeypatch, job, tasks, devices, fits):
    slurm = {"JOB_NAME": job, "JOB_ID": 7, "PROCID": 0, "LOCALID": 0, "NODEID": 0}
    slurm |= dict.fromkeys(("NTASKS", "NTASKS_PER_NODE", "STEP_NUM_TASKS"), tasks)
    for name, value in slurm.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    options = {"accelerator": "cpu", "devices": devices}
    if fits:
        check_slurm(trainer := trainer_for(options, **QUIET))
        assert trainer.world_size == devices
    else:
        with pytest.raises(DqgError, match=r"SLURM started \d task|--ntasks-per-node"):
            check_slurm(trainer_for(options, **QUIET))
