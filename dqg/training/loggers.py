"""Where a run's curves go. `metrics.csv` is always written; `logger=` can add to it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from dqg.report.tables import write_table


@dataclass(frozen=True)
class RunInfo:
    folder: Path
    id: str  # the same when the run is resumed
    name: str  # the overrides that set it apart
    group: str | None  # its sweep's name
    config: dict[str, Any]  # resolved


class RunLogger(Logger):
    """Writes `metrics.csv`, with a row per scored step. A resumed run adds to it."""

    def __init__(self, run: RunInfo) -> None:
        super().__init__()
        self.run, self.path = run, run.folder / "metrics.csv"

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def version(self) -> str:
        return self.run.id

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The run folder has them in `config.yaml`."""

    @rank_zero_only
    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
        row = pd.DataFrame([{"step": step, **metrics}])
        earlier = pd.read_csv(self.path) if self.path.exists() else None
        write_table(self.path, pd.concat([earlier, row]).groupby("step", as_index=False).last())

    def close(self, succeeded: bool) -> None:
        """Called once by the first process, after the run has written all that it will."""
