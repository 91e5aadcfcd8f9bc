"""Running one job of a Hydra command, in this process or in one of its own.

A sweep's job gets its own, so that its memory, crashes and W&B run are its alone. So does a job
on several devices: Lightning starts the other ranks by repeating the process's command.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dqg.cli.process import quiet_lightning, set_up_process
from dqg.errors import DqgError
from dqg.files import write_text
from dqg.signals import exit_on_signals


@dataclass(frozen=True)
class Job:
    command: str  # a function in dqg.cli, such as "train.train"
    config: dict[str, Any]  # resolved
    overrides: list[str]  # as typed, less any + in front
    folder: Path
    name: str  # for loggers and the sweep's table: the overrides that set this job apart
    sweep: str | None  # the name of its sweep's folder


@dataclass(frozen=True)
class Ending:
    status: int  # as a process's exit status
    score: float | None = None
    error: str | None = None


def run_here(job: Job) -> float | None:
    module, _, name = job.command.partition(".")
    command = getattr(importlib.import_module(f"dqg.cli.{module}"), name)
    quiet_lightning()
    return command(job)


def run_apart(job: Job) -> Ending:
    """If this process is told to stop, the job is told too, and has time to save."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "ending.json")
        described = json.dumps(asdict(job) | {"folder": str(job.folder)})
        # -P and PYTHONPATH: the job imports just what this process would.
        command = [sys.executable, "-P", "-m", "dqg.cli.jobs", described, str(report)]
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        status = _wait(subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}))
        ending = json.loads(report.read_bytes()) if report.exists() else {}
    return Ending(128 - status if status < 0 else status, **ending)


def _wait(child: subprocess.Popen[bytes]) -> int:
    try:
        with exit_on_signals():  # A launcher's worker process has not been through `main`.
            return child.wait()
    finally:
        child.terminate()  # Nothing, if it has ended.
        child.wait()


def _serve(described: str, report: str) -> None:
    set_up_process()
    fields = json.loads(described)
    try:
        with exit_on_signals():
            score = run_here(Job(**fields | {"folder": Path(fields["folder"])}))
    except (DqgError, OSError) as error:
        write_text(Path(report), json.dumps({"error": str(error)}))
        sys.exit(1)
    if score is not None:
        write_text(Path(report), json.dumps({"score": score}))


if __name__ == "__main__":
    _serve(*sys.argv[1:])
