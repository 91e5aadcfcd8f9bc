"""Paths in a config. A checkpoint holds only their last part, as people share checkpoints.
The run's record holds them relative to the run, so that a project can be moved as a whole."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from dqg.config.nested import flatten, with_values


def without_paths(config: dict[str, Any]) -> dict[str, Any]:
    return with_values(config, {key: path.name for key, path in _paths(config).items()})


def relative_paths(config: dict[str, Any], folder: Path) -> dict[str, str]:
    relative = {}
    for key, path in _paths(config).items():
        with suppress(ValueError):  # Windows has no relative path to another drive.
            relative[key] = os.path.relpath(path.parent.resolve() / path.name, folder.resolve())
    return relative


def with_paths(
    config: dict[str, Any], as_run: dict[str, Any], relative: dict[str, str], folder: Path
) -> dict[str, Any]:
    """A checkpoint's config with its paths back: where each file now lies if it has moved with
    the run's `folder`, or else where it lay in the config `as_run`."""
    names, found = flatten(config), {}
    for key, path in _paths(as_run).items():
        if names.get(key) == path.name:
            moved = Path(os.path.normpath(folder.resolve() / relative.get(key, path)))
            found[key] = str(moved if moved.exists() else path)
    return with_values(config, found)


def _paths(config: dict[str, Any]) -> dict[str, Path]:
    """The absolute ones, by dotted key."""
    texts = {key: value for key, value in flatten(config).items() if isinstance(value, str)}
    paths = {key: Path(os.path.expanduser(text)) for key, text in texts.items()}  # noqa: PTH111
    return {key: path for key, path in paths.items() if path.is_absolute()}
