"""Running a command under Hydra, with its faults as one line each."""

import logging
import math
import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from dqg.cli.first_checks import check_job
from dqg.cli.jobs import Ending, Job, run_apart, run_here
from dqg.cli.sweeps import report, table_despite_faults
from dqg.config.composing import CONF, one_line, resolve, with_plus
from dqg.config.rules import Kind, rule_for
from dqg.errors import DqgError

log = logging.getLogger(__name__)

FOLDERS = {"hydra.run.dir", "hydra.sweep.dir"}


def run_jobs(command: str, config_name: str, arguments: list[str]) -> None:
    """Run one job or a sweep."""
    typed = {word.lstrip("+").lower() for word in arguments}
    keys = {word.partition("=")[0] for word in typed}
    if keys >= FOLDERS:  # Whichever is read, the results go where they were meant to.
        keys -= FOLDERS
    if "hydra.run.dir" in keys and typed & {"-m", "--multirun"}:
        raise DqgError("nothing reads hydra.run.dir in a sweep: name it with hydra.sweep.dir")
    faults: list[Exception] = []

    def task(config: DictConfig) -> float | None:
        runtime = HydraConfig.get()
        folder = Path(runtime.runtime.output_dir)
        overrides = [override.lstrip("+") for override in runtime.overrides.task]
        sweep = Path(runtime.sweep.dir) if runtime.mode is RunMode.MULTIRUN else None
        # Hydra has cut `seed=0,1` down to this job's `seed=0`, which nobody typed.
        swept = [word for word in overrides if sweep and word.lower() not in typed]
        telling = [word for word in overrides if not word.startswith(("data.", "logger"))]
        name = " ".join(swept or telling) or folder.name
        job = Job(command, {}, overrides, folder, name, sweep.absolute().name if sweep else None)
        try:
            if sweep:
                return _run_in_sweep(job, config, config_name, sweep, runtime.job.num)
            if idle := sorted(key for key in keys if rule_for(key, Kind.NEEDS_SWEEP)):
                raise DqgError(f"nothing reads the setting '{idle[0]}' without -m")
            job = replace(job, config=resolve(config, config_name))
            check_job(job)
            return _run_alone(job)
        except (DqgError, OSError, OmegaConfBaseException) as error:
            if sweep:
                raise
            faults.append(error)  # Raised here, it would get a heading from Hydra.
            return None
        finally:
            with suppress(OSError):
                folder.rmdir()  # Hydra made it; if it is still empty, nothing needs it.

    sys.argv = ["dqg", *map(with_plus if config_name == "config" else _any_key, arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises in place of printing and exiting.
    try:
        with table_despite_faults():
            hydra.main(str(CONF), config_name, version_base="1.3")(task)()
        if faults:
            raise faults[0]
    except (HydraException, OmegaConfBaseException) as error:
        raise DqgError(one_line(error)) from error


def _any_key(word: str) -> str:
    """No file lists a trained model's settings, so none of them needs a + in front."""
    return f"++{word}" if re.match(r"(?!(data|graph)=|hydra)[\w.]+=", word) else word


def _run_alone(job: Job) -> float | None:
    trainer = job.config.get("trainer", {})
    if trainer.get("devices", 1) == trainer.get("num_nodes", 1) == 1:
        return run_here(job)
    ending = run_apart(job)
    if ending.error:
        raise DqgError(ending.error)
    if ending.status:
        sys.exit(ending.status)
    return ending.score


def _run_in_sweep(
    job: Job, config: DictConfig, config_name: str, sweep: Path, number: int
) -> float:
    """A failed job raises nothing, which would end the sweep. It scores NaN."""
    if reports := os.environ.get("SLURM_PROCID", "0") == "0":  # SLURM runs this once per device.
        with suppress(OSError):  # If the fault lasts, the second report raises it.
            report(sweep, number, job, ending=None)
    try:
        job = replace(job, config=resolve(config, config_name))
        check_job(job)
        ending = run_apart(job)
    except DqgError as error:
        ending = Ending(1, error=str(error))
    except (OSError, OmegaConfBaseException) as error:
        ending = Ending(1, error=one_line(error))
    if ending.error:
        log.error(f"Job {number} failed: {ending.error}")
    if reports:
        report(sweep, number, job, ending)
    return math.nan if ending.score is None else ending.score
