"""The study's finished runs, as their folders describe them."""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

RULE = "similar_rule.json"


@dataclass
class Run:
    path: Path
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    @cached_property
    def record(self) -> dict[str, Any]:
        return json.loads((self.path / "run.json").read_bytes())

    @cached_property
    def metrics(self) -> dict[str, float]:
        return json.loads((self.path / "metrics.json").read_bytes())

    @property
    def config(self) -> dict[str, Any]:
        return self.record["config"]

    @property
    def rule(self) -> dict[str, float]:
        """The scores of the rule "has a SIMILAR edge" on this run's test labels."""
        return json.loads((self.path / RULE).read_bytes())

    @property
    def still_improving(self) -> bool:
        return self.metrics["train/best_epoch"] >= self.metrics["train/epochs"]

    def rows(self, table: str, **where: Any) -> pd.DataFrame:
        """Empty if the run has no such table."""
        if table not in self._tables:
            path = self.path / f"{table}.csv"
            self._tables[table] = pd.read_csv(path) if path.exists() else pd.DataFrame()
        rows = self._tables[table]
        for column, wanted in where.items():
            rows = rows[rows[column] == wanted] if len(rows) else rows
        return rows

    def value(self, table: str, column: str, **where: Any) -> float:
        """NaN if no row fits, as for a label that the data lacks."""
        rows = self.rows(table, **where)
        return float(rows[column].item()) if len(rows) else math.nan
