"""Running a command under Hydra, with its faults as one line each."""

import logging
import math
import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dqg.cli.jobs import Ending, Job, run_apart, run_here
from dqg.cli.sweeps import report, table_despite_faults
from dqg.errors import DqgError

log = logging.getLogger(__name__)

# A wheel carries conf/ inside the package; a checkout keeps it beside it.
_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

FOLDERS = {"hydra.run.dir", "hydra.sweep.dir"}
FOR_SWEEPS = {"launcher", "hydra/launcher", "hydra.sweep.dir"}
# Settings that exist only once a group's value is chosen.
NEEDS = {"heads": "model=multihead"} | {
    f"data.{key}": "data=files" for key in ("train", "valid", "test")
}


def run_jobs(command: str, config_name: str, arguments: list[str], open_keys: str) -> None:
    """Run one job or a sweep. Keys that match `open_keys` need no + though no file lists them."""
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
            if idle := sorted(keys & FOR_SWEEPS):
                raise DqgError(f"nothing reads the setting '{idle[0]}' without -m")
            return _run_alone(replace(job, config=resolve(config, config_name)))
        except (DqgError, OSError, OmegaConfBaseException) as error:
            if sweep:
                raise
            faults.append(error)  # Raised here, it would get a heading from Hydra.
            return None
        finally:
            with suppress(OSError):
                folder.rmdir()  # Hydra made it; if it is still empty, nothing needs it.

    opened = [f"++{word}" if re.match(f"({open_keys})=", word) else word for word in arguments]
    sys.argv = ["dqg", *opened]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises in place of printing and exiting.
    try:
        with table_despite_faults():
            hydra.main(str(CONF), config_name, version_base="1.3")(task)()
        if faults:
            raise faults[0]
    except (HydraException, OmegaConfBaseException) as error:
        raise DqgError(_one_line(error)) from error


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
        ending = run_apart(replace(job, config=resolve(config, config_name)))
    except (OSError, OmegaConfBaseException) as error:
        ending = Ending(1, error=_one_line(error))
    if ending.error:
        log.error(f"Job {number} failed: {ending.error}")
    if reports:
        report(sweep, number, job, ending)
    return math.nan if ending.score is None else ending.score


def resolve(config: DictConfig, config_name: str = "config") -> dict[str, Any]:
    """Plain values, less the top-level keys that exist to be read by others, such as `heads`."""
    plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    referenced = set(re.findall(r"\$\{(\w+)\}", OmegaConf.to_yaml(config)))
    for key in referenced - _top_level_keys("config", config_name, "folders"):
        plain.pop(key, None)
    _make_paths_absolute(plain.get("data") or {}, plain.get("graph") or {})
    return plain


def _top_level_keys(*config_names: str) -> set[str]:
    """The groups, and the settings of these files."""
    groups = {path.name for path in CONF.iterdir() if path.is_dir()}
    files = (OmegaConf.load(CONF / f"{name}.yaml") for name in config_names)
    return groups | {str(key) for file in files for key in file}


def _make_paths_absolute(data: dict[str, Any], graph: dict[str, Any]) -> None:
    """So that the run's own data and parser are found from any folder."""
    for split in ("train", "valid", "test"):
        if isinstance(data.get(split), str):
            data[split] = str(Path(data[split]).expanduser().absolute())
    if (parser := Path(str(graph.get("parser"))).expanduser()).joinpath("meta.json").is_file():
        graph["parser"] = str(parser.absolute())


def _one_line(error: Exception) -> str:
    if isinstance(error, OverrideParseException) and "=" not in error.override:
        return f"cannot read {error.override!r} as KEY=VALUE, such as checkpoint=RUN or seed=1"
    if isinstance(error, OverrideParseException):
        return (
            f"cannot read {error.override.lstrip('+')!r} as KEY=VALUE; a value with brackets, "
            """accents or = needs quotes inside the shell's: 'KEY="VALUE"'"""
        )
    message = str(error) or str(error.__cause__)
    if unknown := re.match(r"Could not override '(.+?)'", message):
        return f"nothing reads the setting '{unknown[1]}'{_hint(unknown[1])}"
    message = re.split(r"Config search path:|See https://|\n +full_key:", message)[0]
    return " ".join(message.split())


def _hint(key: str) -> str:
    if key in NEEDS:
        return f" without {NEEDS[key]}"
    near = get_close_matches(key, _top_level_keys("config") - {key}, 1, cutoff=0.75)
    return f"; did you mean {near[0]}?" if near else ""
