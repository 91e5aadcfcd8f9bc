"""`run.json`: what a run was made from, and so whether a command continues it."""

import platform
import subprocess
import uuid
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

FORMAT_VERSION = 1
MAY_CHANGE = ("analysis", "cache_dir", "checkpoint_minutes")  # They decide no weight or score.


def _packages() -> dict[str, str]:
    installed = {str(package.name): package.version for package in metadata.distributions()}
    return {"python": platform.python_version(), **dict(sorted(installed.items()))}


def _commit() -> str | None:
    """Of dqg's own checkout, marked if it has changes; None for an installed wheel."""
    checkout = Path(__file__).parents[2]
    if (checkout / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.check_output(command, cwd=checkout, text=True).strip()
    return None


class RunRecord(BaseModel):
    format_version: int = FORMAT_VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    finished: bool = False
    seed: int
    commit: str | None = Field(default_factory=_commit)
    data: dict[str, str]  # each split's hash
    annotations: dict[str, str] = {}  # and that of its titles, roles and given graphs, if stored
    config: dict[str, Any]
    packages: dict[str, str] = Field(default_factory=_packages)
    resumed_with: list[dict[str, str | None]] = []  # what differed at each later start

    def note_changes(self) -> dict[str, str | None]:
        """Record and return the commit and packages that are not those of the first start."""
        then, now = self.packages | {"commit": self.commit}, _packages() | {"commit": _commit()}
        if changes := {name: now[name] for name in then if now.get(name, then[name]) != then[name]}:
            self.resumed_with.append(changes)
        return changes

    def other_setting(self, config: dict[str, Any]) -> str | None:
        """The first setting that this run had and `config` doesn't."""
        ours, theirs = (
            _flatten({key: value for key, value in side.items() if key not in MAY_CHANGE})
            for side in (self.config, config)
        )
        for key in sorted(ours):
            if ours[key] != theirs.get(key):
                return f"{key}={ours[key]}"
        return next((f"no {key}" for key in sorted(theirs.keys() - ours.keys())), None)


def _flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        nested = isinstance(value, dict)
        flat |= _flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat
