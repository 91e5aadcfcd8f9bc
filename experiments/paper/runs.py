"""The study's finished runs, as their folders describe them."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from dqg.config.nested import flatten
from dqg.config.settings import Settings
from dqg.errors import DqgError
from dqg.report.page.results import Results
from experiments.paper.arms import ARMS
from experiments.paper.verdicts import Estimate, over_seeds

RULE, PARAMETERS = "similar_rule.json", "parameters.json"
# What the arms vary, and what decides no score. All other settings must be equal.
FREE = {"model", "graph", "task", "edges", "labels", "seed", "analysis", "trainer.max_epochs"}
FREE |= {
    "data",
    "logger",
    "cache_dir",
    "checkpoint_minutes",
    "kernels",
}  # Data is compared by its hashes.


class Run(Results):
    @property
    def family(self) -> str:
        """Runs are compared only within one, so only there must they share their settings."""
        return "selection arms" if self.config["task"] == "selection" else "question arms"

    @property
    def rule(self) -> dict[str, float]:
        """The scores of the rule "has a SIMILAR edge" on this run's test labels."""
        return json.loads((self.folder / RULE).read_bytes())

    def score(self, name: str) -> float:
        return self.metrics[f"test/{name}"]

    def rows(self, table: str, **where: Any) -> pd.DataFrame:
        """Empty if the run has no such table."""
        if (rows := self.table(table, " ".join(where))) is None:
            return pd.DataFrame()
        for column, wanted in where.items():
            rows = rows[rows[column] == wanted]
        return rows

    def value(self, table: str, column: str, **where: Any) -> float:
        """NaN if no row fits, as for a label that the data lacks."""
        rows = self.rows(table, **where)
        return float(rows[column].item()) if len(rows) else math.nan


def reader(table: str, column: str, **where: Any) -> Callable[[Run], float]:
    return lambda run: run.value(table, column, **where)


class Runs(dict[str, list[Run]]):
    """Each arm's runs, by seed. An arm is left out until all its seeds have finished, so that
    every figure rests on the same seeds."""

    def __init__(self, folder: Path, seeds: int) -> None:
        super().__init__()
        self.folder, self.seeds = folder, seeds
        for arm in ARMS:
            runs = [Run(folder / arm / str(seed)) for seed in range(seeds)]
            if all(run.record.get("finished") for run in runs):
                self[arm] = runs
        if not self:
            raise DqgError(f"{folder} holds no arm with {seeds} finished seeds")
        self._check_comparable()

    @property
    def every(self) -> list[Run]:
        return [run for runs in self.values() for run in runs]

    @property
    def families(self) -> dict[str, Run]:
        """A run of each."""
        return {run.family: run for run in self.every}

    def estimate(self, arm: str, measure: Callable[[Run], float]) -> Estimate:
        return over_seeds([measure(run) for run in self.get(arm, [])])

    def difference(self, arm: str, versus: str, measure: Callable[[Run], float]) -> Estimate:
        """Paired by seed, which also fixes the order of the batches."""
        if arm not in self or versus not in self:
            return over_seeds([])
        pairs = zip(self[arm], self[versus], strict=True)
        return over_seeds([measure(ours) - measure(theirs) for ours, theirs in pairs])

    def _check_comparable(self) -> None:
        for run in self.every:
            if "test" not in run.record["data"]:
                raise DqgError(f"{run.folder} was not scored on a test split")
            sibling = self.families[run.family]
            own, shared = _shared_settings(run), _shared_settings(sibling)
            for key in sorted(shared.keys() | own.keys()):
                if own.get(key) != shared.get(key):
                    raise DqgError(f"{run.folder} and {sibling.folder} differ in {key}")
            if run.record["data"] != self.every[0].record["data"]:
                raise DqgError(f"{run.folder} and {self.every[0].folder} differ in their data")


def _shared_settings(run: Run) -> dict[str, Any]:
    """A run from before a setting existed had its default."""
    settings = flatten(Settings.check(run.config).model_dump(mode="json")).items()
    return {k: value for k, value in settings if k not in FREE and k.split(".")[0] not in FREE}
