"""The study's finished runs, as their folders describe them."""

import json
import math
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any

import pandas as pd

from dqg.config.nested import flatten
from dqg.config.settings import Settings
from dqg.errors import DqgError
from dqg.report.page.results import Results
from experiments.paper.arms import EVERY_ARM, REPEATS, seeds_of
from experiments.paper.verdicts import Estimate, over_seeds

RULE, PARAMETERS = "similar_rule.json", "parameters.json"
RESAMPLED_AP = "resampled_average_precision"  # a key in RULE
DEFAULT_FAMILY = "default model"
# What the arms vary, and what decides no score. All other settings must be equal.
FREE = {"model", "graph", "task", "edges", "labels", "seed", "analysis", "callbacks", "logger"}
FREE |= {"cache_dir", "checkpoint_minutes", "kernels", "trainer.check_val_every_n_epoch"}
FREE |= {"data"}  # It is compared by its hashes.


class Run(Results):
    @property
    def family(self) -> str:
        """Runs are compared only within one, so only there must they share their settings."""
        if self.folder.parent.name in REPEATS:
            return DEFAULT_FAMILY
        return "selection arms" if self.config["task"] == "selection" else "question arms"

    @property
    def rule(self) -> dict[str, Any]:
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

    def mean_mask(self, similar: bool) -> float:
        """GNNExplainer's on the stand-in, over the SIMILAR edges or over all the others."""
        where = {"of": "stand_in", "explainer": "gnnexplainer", "tag": "all"}
        if (rows := self.rows("explanations/edge_weights", **where)).empty:
            return math.nan
        rows = rows[(rows["label"] == "SIMILAR") == similar]
        return rows["summed"].sum() / rows["edges"].sum() if len(rows) else math.nan


def reader(table: str, column: str, **where: Any) -> Callable[[Run], float]:
    return lambda run: run.value(table, column, **where)


class Runs(dict[str, list[Run]]):
    """Each arm's runs, by seed. An arm is left out until all its seeds have finished, so that
    every figure rests on the same seeds."""

    def __init__(self, folder: Path, seeds: int) -> None:
        super().__init__()
        self.folder, self.seeds = folder, seeds
        for arm in EVERY_ARM:
            runs = [Run(folder / arm / str(seed)) for seed in range(seeds_of(arm, seeds))]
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

    def by_seed(
        self, arm: str, measure: Callable[[Run], float], versus: str | None = None
    ) -> list[float]:
        """By seed. Two arms are paired by seed, which also fixes the order of the batches."""
        if not versus:
            return [measure(run) for run in self.get(arm, [])]
        pairs = zip(self.get(arm, []), self.get(versus, []), strict=False)
        return [measure(ours) - measure(theirs) for ours, theirs in pairs]

    def estimate(self, arm: str, measure: Callable[[Run], float]) -> Estimate:
        return over_seeds(self.by_seed(arm, measure))

    def difference(self, arm: str, versus: str, measure: Callable[[Run], float]) -> Estimate:
        return over_seeds(self.by_seed(arm, measure, versus))

    def read_as(self, kind: type[Run]) -> "Runs":
        other = copy(self)
        other.update({arm: [kind(run.folder) for run in runs] for arm, runs in self.items()})
        return other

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
