"""A run's figures under bootstrap resamples of the test examples.

All runs are resampled alike. So a claim's measure, given these in place of the runs, yields its
value in each resample, for the mean over seeds and for the difference between two arms too.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from dqg.analysis.explaining import Explained
from dqg.analysis.summaries import resampled_mean, subgraph_groups
from dqg.metrics.bootstrap import weightings
from dqg.report.page.resampling import resampled
from experiments.paper.callbacks import LOSSES
from experiments.paper.runs import RESAMPLED_AP, Run

SUBGRAPHS = "explanations/subgraphs"


class ResampledRun(Run):
    """Each figure is an array over the resamples, or NaN where the run has not kept enough."""

    @property
    def rule(self) -> dict[str, Any]:
        return {"average_precision": np.array(super().rule.get(RESAMPLED_AP, math.nan))}

    def score(self, name: str) -> Any:
        if name != "loss_nll":
            return self._scores.get(name, math.nan)
        if (losses := self.table(LOSSES, "id loss words")) is None:
            return math.nan
        total, words = losses[["loss", "words"]].to_numpy().T @ weightings(len(losses))[:, 1:]
        return total / words

    def value(self, table: str, column: str, **where: Any) -> Any:
        rows, stored = self.rows(table, **where), self.folder / f"{table}.npz"
        if len(rows) and table == SUBGRAPHS and where["of"] == "stand_in":
            return self._mean(self._subgraphs[where["group"]].reset_index(), column)
        if not (len(rows) and stored.exists()):
            return math.nan
        with np.load(stored) as columns:
            return columns[column][rows.index.item(), 1:]

    def mean_mask(self, similar: bool) -> Any:
        if (links := self._masks).empty:
            return math.nan
        return self._mean(links[(links["label"] == "SIMILAR") == similar], "weight")

    def _mean(self, rows: Any, column: str) -> np.ndarray:
        examples = self.rows("explanations/targets")["example"].max() + 1
        return resampled_mean(rows, column, weightings(examples))[1:]

    @cached_property
    def _scores(self) -> dict[str, np.ndarray]:
        return resampled(self, sorted(self.predictions))

    @property
    def _masks(self) -> Any:
        return self.rows("explanations/links", of="stand_in", explainer="gnnexplainer")

    @cached_property
    def _subgraphs(self) -> dict[str, Any]:
        explained = Explained(self.rows("explanations/targets", of="stand_in"), self._masks)
        return dict(subgraph_groups(explained, self.config["analysis"]["threshold"]))
