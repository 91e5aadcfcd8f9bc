"""What all parts of a study share: its tables, their intervals and its precision."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import torch

from dqg.metrics.bootstrap import interval, simultaneous_intervals
from dqg.metrics.bootstrap import weightings as weightings

Row = dict[str, Any]
RESAMPLES = "resamples"  # A row's key for the arrays that its intervals were made from.


class Tables(dict[str, pd.DataFrame]):
    """Tables by name, and for each part that has no meaning for this model, the reason."""

    def __init__(self) -> None:
        super().__init__()
        self.skipped: dict[str, str] = {}
        self._resamples: dict[str, list[dict[str, np.ndarray]]] = defaultdict(list)

    def add(self, name: str, rows: Iterable[Row]) -> None:
        """Start or continue a table. One without rows is left out. Resamples become intervals."""
        if finished := with_intervals(rows):
            self._resamples[name] += [row.pop(RESAMPLES) for row in finished]
            self[name] = pd.concat([self.get(name), pd.DataFrame(finished)], ignore_index=True)

    def include(self, other: "Tables") -> None:
        self.update(other)
        self.skipped |= other.skipped
        self._resamples |= other._resamples

    def resamples(self, name: str) -> dict[str, np.ndarray]:
        """For each of the table's columns with an interval, [rows, 1 + resamples]: the figure and
        then its value in each resample. They give intervals for differences between rows."""
        rows = self._resamples[name]
        lengths = {column: len(values) for row in rows for column, values in row.items()}
        return {
            column: np.array([row.get(column, np.full(length, np.nan)) for row in rows], "float32")
            for column, length in lengths.items()
        }

    def add_together(self, **tables: Sequence[Row]) -> None:
        """Add tables whose intervals hold for the rows of all of them at once."""
        finished = iter(with_intervals(row for rows in tables.values() for row in rows))
        for name, rows in tables.items():
            self.add(name, islice(finished, len(rows)))

    def __missing__(self, name: str) -> pd.DataFrame:
        raise KeyError(f"no table {name!r}: there are {list(self)}; left out: {self.skipped}")


def with_intervals(rows: Iterable[Row], by: Sequence[str] = ("metric",)) -> list[Row]:
    """The rows, with each array `X` of a figure and its resamples as `X`, `X_low` and `X_high`.

    A column's 95% intervals hold at once for all rows that agree in the columns `by`. A row says
    how many examples it rests on in `affected_examples` or, failing that, in `examples`.
    """
    rows = list(rows)
    families: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for at, row in enumerate(rows):
        for name in (name for name, value in row.items() if isinstance(value, np.ndarray)):
            families[name, *(row.get(column) for column in by)].append(at)
    columns = {}
    for (name, *_), places in families.items():
        values = np.array([rows[at][name] for at in places], dtype=float)
        sizes: list[Any] = [
            rows[at].get("affected_examples", rows[at]["examples"]) for at in places
        ]
        ends = simultaneous_intervals(values, sizes)
        for at, *found in zip(places, values[:, 0], *ends, strict=True):
            columns[at, name] = _columns(name, *found)
    return [
        {k: v for name in row for k, v in columns.get((at, name), {name: row[name]}).items()}
        | {RESAMPLES: row.get(RESAMPLES, {}) | {k: v for k, v in row.items() if (at, k) in columns}}
        for at, row in enumerate(rows)
    ]


def estimate(name: str, values: np.ndarray) -> dict[str, float]:
    """Columns for one figure and its own 95% interval, from the figure and then its resamples."""
    defined = not (np.isnan(values[0]) or np.isnan(values[1:]).all())
    low, high = interval(values[1:]) if defined else (np.nan, np.nan)
    return _columns(name, values[0], low, high)


def _columns(name: str, *figures: Any) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), map(float, figures), strict=True))


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """fp32 with gradients available, whatever the caller, such as Lightning, has switched on."""
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast(device.type, enabled=False),
    ):
        yield
