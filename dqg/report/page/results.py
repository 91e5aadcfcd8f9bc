"""What a run folder holds, read without the model or the data. Any part may be absent."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd
import yaml

from dqg.config.settings import Settings
from dqg.errors import DqgError
from dqg.report.tables import read_table
from dqg.runs import names
from dqg.runs.migrations import migrate_config

Line = dict[str, Any]
Read = TypeVar("Read")

TEXT_COLUMNS = ("id", "label", "tag", "text", "question", "explainer", "note", "word", "piece")
EXAMPLE = ("id", "context", "answer", "question")


class StoredGraph(NamedTuple):
    relevant: list[int]
    drawing: bytes | None  # Left unparsed until needed, as a sweep's graphs would fill gigabytes.


def find_runs(paths: Sequence[Path]) -> tuple[list["Results"], list[Path]]:
    """The named runs and the jobs of the named sweeps, once each; and jobs that left nothing."""
    folders: dict[Path, None] = {}
    empty = []
    for path in paths:
        if not path.is_dir():
            raise DqgError(f"{path}: no such folder")
        if (path / names.CONFIG).is_file():
            folders[path.resolve()] = None
            continue
        jobs = [found.parent for found in path.glob(f"*/{names.CONFIG}")]
        if not jobs:
            raise DqgError(f"{path} is neither a run nor a sweep: it has no {names.CONFIG}")
        jobs.sort(key=lambda job: job.name.zfill(9) if job.name.isdigit() else job.name)
        folders |= dict.fromkeys(job.resolve() for job in jobs)
        if (
            listed := _read(path / names.SWEEP_TABLE, lambda file: read_table(file)["job"])
        ) is not None:
            empty += [path / str(job) for job in listed if path / str(job) not in jobs]
    runs = [Results(folder) for folder in folders]
    depth = 1 + any(folder.name.isdigit() for folder in folders)
    while len({folder.parts[-depth:] for folder in folders}) < len(folders):
        depth += 1
    for run in runs:
        run.name = "/".join(run.folder.parts[-depth:])
    return runs, empty


@dataclass(eq=False)
class Results:
    folder: Path
    name: str = ""  # as much of its path as tells it from the other runs
    _tables: dict[str, pd.DataFrame | None] = field(default_factory=dict, repr=False)

    @cached_property
    def config(self) -> dict[str, Any]:
        return _read(self.folder / names.CONFIG, _config) or {}

    @cached_property
    def record(self) -> dict[str, Any]:
        return _read(self.folder / names.RECORD, _object) or {}

    @cached_property
    def data(self) -> dict[str, Any]:
        return _read(self.folder / names.DATA, _object) or {}

    @cached_property
    def metrics(self) -> dict[str, float]:
        return _read(self.folder / names.METRICS, _numbers) or {}

    @cached_property
    def predictions(self) -> dict[str, Line]:
        """By id, in the order of the data."""
        return _read(self.folder / names.PREDICTIONS, _predictions) or {}

    @cached_property
    def graphs(self) -> dict[str, StoredGraph]:
        """By id, in the random order that the analysis takes."""
        return _read(self.folder / names.GRAPHS, _graphs) or {}

    def relevant(self, id: str) -> list[int]:
        """The gold label of each node; empty if the run did not store them."""
        return self.graphs[id].relevant if id in self.graphs else []

    @property
    def labels(self) -> list[list[int]] | None:
        """Each prediction's gold node labels, if the run stored one for every probability."""
        labels = [self.relevant(id) for id in self.predictions]
        sizes = [len(line.get("selection", ())) for line in self.predictions.values()]
        return labels if any(sizes) and sizes == list(map(len, labels)) else None

    def drawing(self, id: str) -> Line:
        return json.loads(self.graphs[id].drawing or "{}") if id in self.graphs else {}

    @cached_property
    def examples_key(self) -> str:
        """A hash that two runs share if and only if they were scored on the same examples."""
        lines = (self.predictions[id] for id in sorted(self.predictions))
        content = json.dumps([[line[key] for key in EXAMPLE] for line in lines])
        return hashlib.sha256(content.encode()).hexdigest()

    @property
    def split(self) -> str:
        """The split that the predictions and the analysis are of."""
        return self.config.get("split") or ("test" if "test" in self.data else "valid")

    @property
    def size(self) -> int:
        """How many examples were scored."""
        return self.data.get(self.split, {}).get("examples", len(self.predictions))

    @property
    def still_improving(self) -> bool:
        """Whether the best epoch was the last."""
        best = self.metrics.get("train/best_epoch")
        return bool(best) and best == self.metrics.get("train/epochs")

    def scores(self, split: str | None = None) -> dict[str, float]:
        prefix = (split or self.split).replace("valid", "val") + "/"
        scores = self.metrics.items()
        return {key.removeprefix(prefix): value for key, value in scores if key.startswith(prefix)}

    def table(self, name: str, columns: str, texts: Sequence[str] = ()) -> pd.DataFrame | None:
        """A CSV file such as `probes/nodes`, which must have the space-separated `columns`.

        `texts` are further columns that stay text even where they hold digits.
        """
        path = self.folder / f"{name}.csv"
        if name not in self._tables:
            self._tables[name] = _read(path, lambda file: read_table(file, (*TEXT_COLUMNS, *texts)))
        if (table := self._tables[name]) is None or table.empty:
            return None
        if missing := [column for column in columns.split() if column not in table]:
            raise DqgError(f"{path}: damaged, as it has no column '{missing[0]}'")
        return table

    def skipped(self, subfolder: str) -> list[str]:
        """The analysis's own reasons for what it left out."""
        path = self.folder / subfolder / "skipped.txt"
        return _read(path, lambda file: file.read_text(encoding="utf-8").splitlines()) or []


def _read(path: Path, reader: Callable[[Path], Read]) -> Read | None:
    try:
        return reader(path) if path.is_file() else None
    except (ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError) as error:
        raise DqgError(f"{path}: damaged, or not written by dqg") from error


def _config(path: Path) -> dict[str, Any]:
    config = migrate_config(yaml.safe_load(path.read_bytes()))
    # A run from before a setting existed had its default, and belongs with later runs that have it.
    with suppress(DqgError):
        own = {key: value for key, value in config.items() if key in Settings.model_fields}
        config |= Settings.check(own).model_dump(mode="json", exclude={"analysis"})
    return {key: config[key] for key in ("model", "task", "edges", "labels", "seed")} | config


def _object(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


def _numbers(path: Path) -> dict[str, float]:
    return {key: float(value) for key, value in _object(path).items()}


def _predictions(path: Path) -> dict[str, Line]:
    with path.open("rb") as file:
        lines = [json.loads(line) for line in file if line.strip()]
    return {line["id"]: {key: line[key] for key in EXAMPLE} | line for line in lines}


def _graphs(path: Path) -> dict[str, StoredGraph]:
    with path.open("rb") as file:
        return {
            line["id"]: StoredGraph(line["relevant"], text if "nodes" in line else None)
            for text in file
            if (line := json.loads(text))
        }
