"""Configs as plain nested dicts. OmegaConf would interpolate a stored "${...}", which is text."""

from typing import Any


def flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted key, as on the command line."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        nested = isinstance(value, dict)
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def with_values(config: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """A copy in which these dotted keys have these values."""
    config = dict(config)
    for key, value in values.items():
        first, _, rest = key.partition(".")
        config[first] = with_values(config.get(first) or {}, {rest: value}) if rest else value
    return config


def merge(config: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A section that names another `_target_` replaces the old one, whose keys may not fit it."""
    merged = dict(config)
    for key, value in changes.items():
        old = config.get(key)
        same_kind = (
            isinstance(value, dict)
            and isinstance(old, dict)
            and value.get("_target_", old.get("_target_")) == old.get("_target_")
        )
        merged[key] = merge(config[key], value) if same_kind else value
    return merged
