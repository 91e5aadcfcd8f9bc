"""`dqg train`, with the time and memory of each step. It imports no more than the command does."""

import os
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

from torch.optim.optimizer import register_optimizer_step_post_hook

from dqg.cli.main import main


class Step(NamedTuple):
    finished: float  # by the wall clock, which processes share
    own_gib: float  # less mapped files, whose pages the system takes back when it needs them
    peak_gib: float  # with them


def watch_training(arguments: list[str]) -> list[Step]:
    steps = []
    register_optimizer_step_post_hook(
        lambda *_: steps.append(Step(time.time(), _gib("RssAnon"), _gib("VmHWM")))
    )
    try:
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            main(["train", *arguments])
    except SystemExit as stop:
        if stop.code:
            raise RuntimeError(stop.code) from None
    return steps


def _gib(figure: str) -> float:
    """One of Linux's figures for this process."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(figure)) / 2**20
