"""From the files in conf/ and a command line's overrides to checked settings, with Hydra."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, OverrideParseException
from hydra.initialize import get_gh_backup, restore_gh_from_backup
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dqg.config.rules import Kind, key_of, refuse_unread, rule_for
from dqg.config.settings import Settings
from dqg.errors import DqgError

# A wheel carries conf/ inside the package; a checkout keeps it beside it.
_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def compose(*overrides: str, config_dir: str | Path | None = None) -> Settings:
    """What `train.py` would run with these overrides. `config_dir` holds your own YAML files."""
    own = [f"hydra.searchpath=['file://{Path(config_dir).absolute()}']"] if config_dir else []
    callers = get_gh_backup()  # The caller may be a Hydra application itself.
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            config = resolve(hydra.compose("config", [*own, *map(with_plus, overrides)]))
    except (HydraException, OmegaConfBaseException) as error:
        raise DqgError(one_line(error)) from error
    finally:
        restore_gh_from_backup(callers)
    return checked(config, overrides)


def checked(config: dict[str, Any], overrides: Iterable[str]) -> Settings:
    settings = Settings.check(config)
    refuse_unread(settings, overrides)
    return settings


def with_plus(override: str) -> str:
    """Let a library's own arguments be set as if a file listed them, as in trainer.max_steps=9."""
    is_open = override[:1].isalpha() and "=" in override and rule_for(key_of(override), Kind.OPEN)
    return f"++{override}" if is_open else override


def resolve(config: DictConfig, config_name: str = "config") -> dict[str, Any]:
    """Plain values, less the top-level keys that exist to be read by others, such as `heads`."""
    plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    referenced = set(re.findall(r"\$\{(\w+)\}", OmegaConf.to_yaml(config)))
    for key in referenced - _top_level_keys("config", config_name, "folders"):
        plain.pop(key, None)
    _make_paths_absolute(plain.get("data") or {}, plain.get("graph") or {})
    return plain


def one_line(error: Exception) -> str:
    """Hydra's or OmegaConf's error, without its page of context."""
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


def _top_level_keys(*config_names: str) -> set[str]:
    """The groups, and the settings of these files."""
    groups = {path.name for path in CONF.iterdir() if path.is_dir()}
    files = (OmegaConf.load(CONF / f"{name}.yaml") for name in config_names)
    return groups | {str(key) for file in files for key in file}


def _make_paths_absolute(data: dict[str, Any], graph: dict[str, Any]) -> None:
    """So that they mean the same whichever folder a later step runs in."""
    for split in ("train", "valid", "test"):
        if isinstance(data.get(split), str):
            data[split] = str(Path(data[split]).expanduser().absolute())
    if (parser := Path(str(graph.get("parser"))).expanduser()).joinpath("meta.json").is_file():
        graph["parser"] = str(parser.absolute())


def _hint(key: str) -> str:
    if rule := rule_for(key, Kind.NEEDS_GROUP):
        return f" without {rule.reason}"
    near = get_close_matches(key, _top_level_keys("config") - {key}, 1, cutoff=0.75)
    return f"; did you mean {near[0]}?" if near else ""
