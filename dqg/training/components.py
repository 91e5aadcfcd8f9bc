"""Calling what a `_target_` names in the settings of training: optimisers, callbacks, loggers."""

import inspect
from collections.abc import Callable
from typing import Any

import hydra.utils
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from dqg.config.components import check_names, import_target
from dqg.config.section import Component
from dqg.errors import DqgError

LIBRARIES = ("torch", "pytorch_lightning", "lightning_fabric")


def build(section: str, component: Component, *arguments: Any, **offered: Any) -> Any:
    """The `offered` values go to a target that has such a parameter, unless the config sets it."""
    target = import_target(section, component.get("_target_"))
    parameters = list(inspect.signature(target).parameters)
    given = {
        key: value for key, value in offered.items() if key in parameters and key not in component
    }
    settings = check_names(section, target, component, [*parameters[: len(arguments)], *given])
    settings = {key: with_objects(value) for key, value in settings.items()}
    return call(section, target, *arguments, **given, **settings)


def with_objects(value: Any) -> Any:
    """An argument, in which Hydra has built whatever has a `_target_` of its own."""
    if isinstance(value, list):
        return [with_objects(item) for item in value]
    if isinstance(value, dict) and "_target_" in value:
        return hydra.utils.instantiate(value, _convert_="all")
    return value


def call(section: str, target: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """A library's complaint about a value is one line. A user's own class keeps its traceback."""
    try:
        return target(*arguments, **keywords)
    except (MisconfigurationException, ValueError, TypeError, ImportError, RuntimeError) as error:
        if target.__module__.partition(".")[0] not in LIBRARIES:
            raise
        raise DqgError(f"{section}: {' '.join(str(error).split())}") from error
