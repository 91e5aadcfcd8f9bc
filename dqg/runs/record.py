"""`run.json`: what a run was made from, and so whether a command continues it."""

import json
import platform
import subprocess
import uuid
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from dqg.config.nested import flatten
from dqg.config.rules import Kind, rule_for
from dqg.errors import DqgError
from dqg.runs.migrations import migrate_record
from dqg.runs.names import FORMAT_VERSION, RECORD
from dqg.runs.paths import relative_paths

DATA_FILES = ("data.train", "data.valid", "data.test")


def new_id() -> str:
    return uuid.uuid4().hex[:12]


@cache  # Reading every package's metadata takes a fifth of a second.
def _packages() -> dict[str, str]:
    # Of two copies of a package, Python imports the one that comes first on its path.
    found = [package.metadata for package in metadata.distributions()]
    installed = {str(package["Name"]): package["Version"] for package in reversed(found)}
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
    id: str = Field(default_factory=new_id)
    finished: bool = False
    seed: int
    commit: str | None = Field(default_factory=_commit)
    data: dict[str, str]  # each split's hash
    annotations: dict[str, str] = {}  # and that of its titles, roles and given graphs, if stored
    config: dict[str, Any]
    paths: dict[str, str] = {}  # those in `config`, by dotted key, relative to the run's folder
    # Settings that came after the run began, with the values that keep it as it was. Its command
    # cannot have named them, so it resumes with these in place of today's defaults.
    migrated: dict[str, Any] = {}
    packages: dict[str, str] = Field(default_factory=lambda: dict(_packages()))
    resumed_with: list[dict[str, str | None]] = []  # what differed at each later start

    @classmethod
    def read(cls, folder: Path) -> "RunRecord | None":
        path = folder / RECORD
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored["format_version"]) > FORMAT_VERSION:
                raise DqgError(f"{folder}: run format {version} needs a newer release of dqg")
            return cls(**migrate_record(stored))
        except (ValueError, LookupError, TypeError) as error:
            raise DqgError(f"{path}: damaged, or not the record of a dqg run") from error

    def note_changes(self) -> dict[str, str | None]:
        """Record and return the commit and packages that are not those of the first start."""
        then, now = self.packages | {"commit": self.commit}, _packages() | {"commit": _commit()}
        if changes := {name: now[name] for name in then if now.get(name, then[name]) != then[name]}:
            self.resumed_with.append(changes)
        return changes

    def other_setting(self, config: dict[str, Any], folder: Path) -> str | None:
        """The first setting that this run had and `config` doesn't."""
        ours, theirs = _deciding(self.config), _deciding(config)
        for key, path in relative_paths(config, folder).items():
            if key in ours and self.paths.get(key) == path:  # It has moved along with the run.
                theirs[key] = ours[key]
        for key in sorted(ours):
            if ours[key] != theirs.get(key):
                return f"{key}={ours[key]}"
        return next((f"no {key}" for key in sorted(theirs.keys() - ours.keys())), None)


def _deciding(config: dict[str, Any]) -> dict[str, Any]:
    """The settings that make a run what it is. Its data is known by hash, wherever it lies."""
    flat = flatten(config)
    flat |= {key: "FILE" for key in DATA_FILES if flat.get(key)}
    return {key: value for key, value in flat.items() if not rule_for(key, Kind.FREE_ON_RESUME)}
