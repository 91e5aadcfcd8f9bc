"""Running a command under Hydra, with its faults as one line each."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dqg.errors import DqgError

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

    def job(config: DictConfig) -> Any:
        runtime = HydraConfig.get()
        folder = Path(runtime.runtime.output_dir)
        overrides = [override.lstrip("+") for override in runtime.overrides.task]
        try:
            return command(Job(resolve(config), overrides, folder))
        finally:
            with suppress(OSError):
                folder.rmdir()  # Hydra made it; if it is still empty, nothing needs it.

    opened = [f"++{word}" if re.match(f"({open_keys})=", word) else word for word in arguments]
    sys.argv = [sys.argv[0], *opened]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises in place of printing and exiting.
    try:
        hydra.main(str(CONF), config_name, version_base="1.3")(job)()
    except (HydraException, OmegaConfBaseException) as error:
        raise DqgError(_one_line(error)) from error


def resolve(config: DictConfig) -> dict[str, Any]:
    """Plain values, less the top-level keys that exist to be read by others, such as `heads`."""
    from dqg.inference.settings import Settings

    plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    referenced = set(re.findall(r"\$\{(\w+)\}", OmegaConf.to_yaml(config)))
    for key in referenced - Settings.model_fields.keys():
        plain.pop(key, None)
    # Absolute, so that the run's own data is found from any folder.
    data = plain.get("data") or {}
    for split in ("train", "valid", "test"):
        if isinstance(data.get(split), str):
            data[split] = str(Path(data[split]).expanduser().absolute())
    return plain


def _one_line(error: Exception) -> str:
    message = str(error) or str(error.__cause__)
    if unknown := re.match(r"Could not override '(.+?)'", message):
        return f"nothing reads the setting '{unknown[1]}'"
    message = re.split(r"Config search path:|See https://|\n +full_key:", message)[0]
    return " ".join(message.split())
