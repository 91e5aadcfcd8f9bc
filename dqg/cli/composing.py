"""Running a command under Hydra, with its faults as one line each."""

import logging
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dqg.errors import DqgError

log = logging.getLogger(__name__)

# A wheel carries conf/ inside the package; a checkout keeps it beside it.
_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


class Job(NamedTuple):
    config: dict[str, Any]  # resolved
    overrides: list[str]  # as typed, less any + in front
    folder: Path


def run_jobs(
    command: Callable[[Job], Any], config_name: str, arguments: list[str], open_keys: str
) -> None:
    """Run one job or a sweep. Keys that match `open_keys` need no + though no file lists them."""
    faults: list[Exception] = []

    def job(config: DictConfig) -> Any:
        runtime = HydraConfig.get()
        folder = Path(runtime.runtime.output_dir)
        overrides = [override.lstrip("+") for override in runtime.overrides.task]
        try:
            return command(Job(resolve(config), overrides, folder))
        except (DqgError, OSError) as error:
            if runtime.mode is RunMode.MULTIRUN:  # Hydra goes on, and raises only the first fault.
                log.error(f"Job {runtime.job.num} failed: {error}")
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
        hydra.main(str(CONF), config_name, version_base="1.3")(job)()
    except (HydraException, OmegaConfBaseException) as error:
        raise DqgError(_one_line(error)) from error
    if faults:
        raise faults[0]


def resolve(config: DictConfig) -> dict[str, Any]:
    """Plain values, less the top-level keys that exist to be read by others, such as `heads`."""
    from dqg.inference.settings import Settings

    plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    referenced = set(re.findall(r"\$\{(\w+)\}", OmegaConf.to_yaml(config)))
    for key in referenced - Settings.model_fields.keys():
        plain.pop(key, None)
    _make_paths_absolute(plain.get("data") or {}, plain.get("graph") or {})
    return plain


def _make_paths_absolute(data: dict[str, Any], graph: dict[str, Any]) -> None:
    """So that the run's own data and parser are found from any folder."""
    for split in ("train", "valid", "test"):
        if isinstance(data.get(split), str):
            data[split] = str(Path(data[split]).expanduser().absolute())
    if (parser := Path(str(graph.get("parser"))).expanduser()).joinpath("meta.json").is_file():
        graph["parser"] = str(parser.absolute())


def _one_line(error: Exception) -> str:
    if isinstance(error, OverrideParseException):
        return (
            f"cannot read {error.override.lstrip('+')!r} as KEY=VALUE; a value with brackets, "
            """accents or = needs quotes inside the shell's: 'KEY="VALUE"'"""
        )
    message = str(error) or str(error.__cause__)
    if unknown := re.match(r"Could not override '(.+?)'", message):
        return f"nothing reads the setting '{unknown[1]}'"
    message = re.split(r"Config search path:|See https://|\n +full_key:", message)[0]
    return " ".join(message.split())
