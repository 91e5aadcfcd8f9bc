"""What all parts of a study share: its tables, their intervals and its precision."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch

from dqg.metrics.bootstrap import interval, resample_counts

Row = dict[str, Any]


class Tables(dict[str, pd.DataFrame]):
    """Tables by name, and for each part that has no meaning for this model, the reason."""

    def __init__(self) -> None:
        super().__init__()
        self.skipped: dict[str, str] = {}

    def add(self, name: str, rows: Iterable[Row]) -> None:
        """Start or continue a table. One without rows is left out."""
        if len(table := pd.DataFrame(list(rows))):
            self[name] = pd.concat([self.get(name), table], ignore_index=True)

    def __missing__(self, name: str) -> pd.DataFrame:
        raise KeyError(f"no table {name!r}: there are {list(self)}; left out: {self.skipped}")


def weightings(examples: int, resamples: int, seed: int) -> np.ndarray:
    """[examples, 1 + resamples] how often each example counts: once, then as the bootstrap draws.

    A single example gets no resamples, whose interval would have no width and look certain.
    """
    drawn = resample_counts(examples, resamples if examples > 1 else 0, seed)
    return np.ascontiguousarray(np.vstack([np.ones(examples), drawn]).T, dtype=np.float32)


def estimate(name: str, values: np.ndarray) -> dict[str, float]:
    """Columns for a figure and its 95% interval, from the figure followed by its resamples."""
    defined = not (np.isnan(values[0]) or np.isnan(values[1:]).all())
    low, high = interval(values[1:]) if defined else (np.nan, np.nan)
    return {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """fp32 with gradients available, whatever the caller, such as Lightning, has switched on."""
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast(device.type, enabled=False),
    ):
        yield
