"""Where a run's curves go. `metrics.csv` is always written; `logger=` adds to it."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytorch_lightning import LightningModule
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from dqg.files import write_text
from dqg.runs.names import CURVES


@dataclass(frozen=True)
class RunInfo:
    """A logger that has a parameter `run` is given this."""

    folder: Path
    id: str  # the same when the run is resumed
    name: str  # the overrides that set it apart
    group: str | None  # its sweep's name
    config: dict[str, Any]  # resolved


def log_figures(
    module: LightningModule, figures: dict[str, float], step: int | None = None
) -> None:
    """Like `log_dict`, for figures that need no reducing. In training they stand at the number of
    optimiser steps taken, where Lightning's own count is one less."""
    trainer = module.trainer
    fitting = trainer.state.fn == "fit"
    to_loggers = False if fitting else None  # None is Lightning's default.
    module.log_dict(figures, logger=to_loggers, rank_zero_only=trainer.world_size > 1)
    if fitting and trainer.is_global_zero and not trainer.sanity_checking:
        for logger in trainer.loggers:
            row = figures | {"epoch": trainer.current_epoch}
            logger.log_metrics(row, trainer.global_step if step is None else step)
            logger.save()


class MetricsLogger(Logger):
    """Appends to `metrics.csv`. Lightning's CSVLogger would start afresh in a resumed run, and
    give each call its own row."""

    name = version = ""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.path = folder / CURVES
        self._columns: list[str] = []
        self._row: dict[str, str] = {}  # the last one, to which figures of its step are added
        self._offset = 0  # where it starts in the file

    @property
    def save_dir(self) -> str:
        return str(self.path.parent)

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The run folder has them in `config.yaml`."""

    @rank_zero_only
    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
        cells = {"step": str(step or 0)} | {key: f"{value:.6g}" for key, value in metrics.items()}
        if cells.keys() - self._columns:  # as this process starts, and a few times after
            self._rewrite(cells)
        if cells["step"] != self._row.get("step"):
            self._offset, self._row = self.path.stat().st_size, {}
        self._row |= {
            key: cell for key, cell in cells.items() if key != "epoch" or key not in self._row
        }
        with self.path.open("r+b") as file:
            file.seek(self._offset)
            file.write(self._as_csv([self._row]).encode())
            file.truncate()

    def _rewrite(self, cells: dict[str, str]) -> None:
        """With new columns. A resumed run drops the rows that it is about to log again."""
        rows = read_curves(self.path)
        if not self._columns:
            rows = [row for row in rows if int(row["step"]) <= int(cells["step"])]
        self._columns = list(dict.fromkeys(key for row in [*rows, cells] for key in row))
        text = self._as_csv([{key: key for key in self._columns}, *rows])
        write_text(self.path, text)
        self._row = rows[-1] if rows else {}
        self._offset = len(text.encode()) - len(self._as_csv(rows[-1:]).encode())

    def _as_csv(self, rows: list[dict[str, str]]) -> str:
        text = io.StringIO()
        csv.DictWriter(text, self._columns).writerows(rows)
        return text.getvalue()


def read_curves(path: Path) -> list[dict[str, str]]:
    """The rows without their empty cells, and without a last row that a full disk cut short."""
    whole = path.read_bytes().rpartition(b"\n")[0].decode() if path.exists() else ""
    rows = csv.DictReader(io.StringIO(whole, newline=""))
    return [{key: cell for key, cell in row.items() if cell} for row in rows]
