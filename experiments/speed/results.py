"""A benchmark's rows, as a file and as a table."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table


@dataclass(frozen=True)
class Row:
    name: str
    value: float
    unit: str
    target: float | None = None
    met: bool | None = None
    details: dict[str, Any] = field(default_factory=dict)


def at_least(target: float, name: str, value: float, unit: str, **details: Any) -> Row:
    return Row(name, value, unit, target, bool(value >= target), details)


def at_most(target: float, name: str, value: float, unit: str, **details: Any) -> Row:
    return Row(name, value, unit, target, bool(value <= target), details)


def write(rows: Sequence[Row], conditions: dict[str, Any], path: Path) -> None:
    """Each row carries the conditions, so that none is quoted without them."""
    lines = [
        {key: value for key, value in vars(row).items() if key != "details"}
        | row.details
        | conditions
        for row in rows
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(lines, indent=2) + "\n", encoding="utf-8")


def show(rows: Sequence[Row], conditions: dict[str, Any]) -> None:
    table = Table("name", "value", "target", "met", "details", caption=_listed(conditions))
    for row in rows:
        target = "" if row.target is None else _text(row.target)
        met = {True: "yes", False: "NO", None: ""}[row.met]
        table.add_row(row.name, f"{_text(row.value)} {row.unit}", target, met, _listed(row.details))
    Console(markup=False).print(table)


def _listed(figures: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_text(value)}" for name, value in figures.items())


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    return str(value)
