"""Building the classes that a config names in `_target_`."""

import importlib
import inspect
from collections.abc import Collection
from importlib import metadata
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from dqg.config.section import Component
from dqg.errors import DqgError

Built = TypeVar("Built")


def instantiate(section: str, component: Component, base: type[Built], **given: Any) -> Built:
    """Call a subclass of `base` with its settings and the `given` arguments."""
    chosen, settings = check(section, component, base, given)
    return chosen(**given, **settings)


def check(
    section: str, component: Component, base: type[Built], given: Collection[str] = ()
) -> tuple[type[Built], dict[str, Any]]:
    """The class and its settings, checked against its signature. dqg passes the `given` ones."""
    settings = dict(component)
    chosen = _subclass(section, settings.pop("_target_", None), base)
    signature = inspect.signature(chosen)
    parameters = signature.parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for key, value in settings.items():
        if key in given or not (key in parameters or takes_any):
            raise DqgError(f"nothing reads the setting '{section}.{key}'")
        annotation = parameters[key].annotation if key in parameters else inspect.Parameter.empty
        if annotation is not inspect.Parameter.empty and not isinstance(annotation, str):
            settings[key] = _checked(value, annotation, section, key)
    try:
        signature.bind(**dict.fromkeys(given), **settings)
    except TypeError as error:
        raise DqgError(f"{section}: {chosen.__name__} {error}") from None
    return chosen, settings


def refuse_untrusted(config: Any, trust: Collection[str]) -> None:
    """Importing a module runs it, so a stored config may name only dqg and trusted packages."""
    if isinstance(config, dict):
        package = str(config.get("_target_", "dqg")).partition(".")[0]
        if package != "dqg" and package not in trust:
            raise DqgError(
                f"the checkpoint needs {config['_target_']!r}; if you trust the package "
                f"{package!r}, name it in the `trust` option"
            )
        # spaCy imports whatever installed package a parser's name matches.
        parser = str(config.get("parser", ""))
        pipelines = metadata.entry_points(group="spacy_models").names if parser else set()
        if (
            parser
            and parser not in {*pipelines, *trust}
            and any(metadata.distributions(name=parser))
        ):
            raise DqgError(
                f"the checkpoint's parser {parser!r} is a package, but no spaCy pipeline"
            )
        for value in config.values():
            refuse_untrusted(value, trust)


def _subclass(section: str, target: object, base: type[Built]) -> type[Built]:
    module, _, name = str(target).rpartition(".")
    try:
        chosen = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise DqgError(f"{section}._target_={target} cannot be imported: {error}") from error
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
