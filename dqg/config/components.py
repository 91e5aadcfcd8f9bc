"""Building the classes that a config names in `_target_`, after checking their settings."""

import importlib
import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from dqg.config.section import Component
from dqg.errors import DqgError

Built = TypeVar("Built")

# Hydra's keys on how to make the call. People write them from habit, and here they change nothing.
HYDRA_KEYS = ("_target_", "_partial_", "_convert_", "_recursive_")


def instantiate(section: str, component: Component, base: type[Built], **given: Any) -> Built:
    """Call a subclass of `base` with its settings and the `given` arguments."""
    chosen, settings = check(section, component, base, given)
    return chosen(**given, **settings)


def check(
    section: str, component: Component, base: type[Built], given: Collection[str] = ()
) -> tuple[type[Built], dict[str, Any]]:
    """The class and its settings, checked against its signature. dqg passes the `given` ones."""
    chosen = _subclass(section, component.get("_target_"), base)
    settings = check_names(section, chosen, component, given)
    for key, parameter in inspect.signature(chosen).parameters.items():
        annotation = parameter.annotation
        if key in settings and annotation is not parameter.empty and type(annotation) is not str:
            settings[key] = _checked(settings[key], annotation, section, key)
    return chosen, settings


def check_names(
    section: str, target: Callable[..., Any], component: Component, given: Collection[str] = ()
) -> dict[str, Any]:
    """The component's arguments, if `target` takes each of them and needs no other."""
    settings = {key: value for key, value in component.items() if key not in HYDRA_KEYS}
    signature = inspect.signature(target)
    parameters = signature.parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for key in settings:
        if key in given or not (key in parameters or takes_any):
            raise DqgError(f"nothing reads the setting '{section}.{key}'")
    try:
        signature.bind(**dict.fromkeys(given), **settings)
    except TypeError as error:
        raise DqgError(f"{section}: {target.__name__} {error}") from None
    return settings


def arguments_of(section: str, component: Component, base: type) -> dict[str, Any]:
    """The component's arguments. One that has a `_target_` of its own becomes a `base`."""

    def built(key: str, value: Any) -> Any:
        if not (isinstance(value, dict) and "_target_" in value):
            return value
        chosen: type = _subclass(key, value["_target_"], base)
        check_names(key, chosen, value)
        return chosen(**arguments_of(key, value, base))

    return {
        key: built(f"{section}.{key}", value)
        for key, value in component.items()
        if key not in HYDRA_KEYS
    }


def import_target(section: str, target: object) -> Any:
    """A module's own attribute. Hydra's lookup would also follow `dqg.files.os.system`."""
    module, _, name = str(target).rpartition(".")
    try:
        imported = importlib.import_module(module or "builtins")
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # The module is there, and its own import fails: its author needs the traceback.
        raise DqgError(f"{section}._target_={target} cannot be imported: {error}") from None
    if not (module and hasattr(imported, name)):
        raise DqgError(f"{section}._target_={target} cannot be imported: there is no {name!r}")
    return getattr(imported, name)


def _subclass(section: str, target: object, base: type[Built]) -> type[Built]:
    chosen = import_target(section, target)
    if not (isinstance(chosen, type) and issubclass(chosen, base)):
        raise DqgError(f"{section}._target_={target} is not a subclass of {base.__name__}")
    return chosen


def _checked(value: Any, annotation: Any, *key: str) -> Any:
    # In a list, because pydantic refuses a config for some bare types.
    adapter = TypeAdapter(list[annotation], config=ConfigDict(arbitrary_types_allowed=True))
    try:
        return adapter.validate_python([value])[0]
    except ValidationError as error:
        raise DqgError(f"{'.'.join(key)}={value}: {error.errors()[0]['msg']}") from None
