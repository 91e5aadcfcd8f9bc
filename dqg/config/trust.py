"""What a stored config may name. Importing a module runs it, and checkpoints get shared."""

import re
from collections.abc import Collection
from importlib import metadata
from typing import Any

from dqg.config.nested import flatten
from dqg.config.rules import refuse_fixed, refuse_unread
from dqg.config.settings import Settings
from dqg.errors import DqgError

# By section, the targets that need no trust. The model's parts are checked to be of the right
# base class before they are called. An optimiser may be any function, so only torch's are safe.
SAFE_TARGETS = {
    "model.attention": r"dqg\..+|torch_geometric\.nn\..+",
    "(model|backbone|graph|data)(\\..+)?": r"dqg\..+",
    "optimizer": r"torch\.optim\.[A-Z]\w+",
    "scheduler": r"torch\.optim\.lr_scheduler\.[A-Z]\w+",
}


def stored_settings(
    config: dict[str, Any], changes: dict[str, Any], trust: Collection[str]
) -> Settings:
    """A checkpoint's settings with a user's changes, if they are safe to build a model from."""
    refuse_fixed(flatten(changes))
    refuse_untrusted(config, trust, "model", "backbone", "graph", "data")
    try:  # By itself first, so that its faults are not blamed on the changes.
        # How a model is studied, and where graphs are kept, is up to whoever loads it.
        settings = Settings.check(config | {"analysis": {}, "cache_dir": None})
    except DqgError as error:
        raise DqgError(f"the checkpoint is from another release of dqg: {error}") from None
    refuse_unread(settings := settings.changed(changes), [])
    return settings


def refuse_untrusted(config: dict[str, Any], trust: Collection[str], *sections: str) -> None:
    """Check these sections of a checkpoint's config, which are about to be built."""
    for section in sections:
        _check(config.get(section), section, [trust] if isinstance(trust, str) else trust)


def _check(value: Any, key: str, trust: Collection[str]) -> None:
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return
    if target := value.get("_target_"):
        _check_target(str(target), key, trust)
    if parser := value.get("parser"):
        _check_parser(str(parser), trust)
    for name, inner in value.items():
        _check(inner, f"{key}.{name}", trust)


def _check_target(target: str, key: str, trust: Collection[str]) -> None:
    package = target.partition(".")[0]
    safe = (
        re.fullmatch(at, key) and re.fullmatch(targets, target)
        for at, targets in SAFE_TARGETS.items()
    )
    if package not in trust and not any(safe):
        raise DqgError(
            f"the checkpoint needs {target!r}; if you trust the package {package!r}, "
            "name it in the `trust` option"
        )


def _check_parser(parser: str, trust: Collection[str]) -> None:
    """spaCy imports whatever installed package a parser's name matches."""
    pipelines = metadata.entry_points(group="spacy_models").names
    if parser not in {*pipelines, *trust} and any(metadata.distributions(name=parser)):
        raise DqgError(f"the checkpoint's parser {parser!r} is a package, but no spaCy pipeline")
