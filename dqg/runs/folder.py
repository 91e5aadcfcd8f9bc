"""A run's folder and the result files in it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from dqg.config.settings import Settings
from dqg.errors import DqgError
from dqg.files import remove_scraps, write_text
from dqg.runs.names import (
    CONFIG,
    CURVES,
    DATA,
    EXPLANATIONS,
    GRAPHS,
    METRICS,
    PREDICTIONS,
    PROBES,
    RECORD,
)
from dqg.runs.record import FORMAT_VERSION, RunRecord

RESULTS = (CONFIG, METRICS, PREDICTIONS, GRAPHS, CURVES, DATA, "checkpoints", PROBES, EXPLANATIONS)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def record(self) -> RunRecord | None:
        """Of the run that this folder holds. Results of any other kind are refused."""
        path = self.path / RECORD
        if not path.exists():
            self.check_free()
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored["format_version"]) > FORMAT_VERSION:
                raise DqgError(f"{self.path}: run format {version} needs a newer release of dqg")
            return RunRecord(**stored)
        except (ValueError, LookupError, TypeError) as error:
            raise DqgError(f"{path}: damaged, or not the record of a dqg run") from error

    def check_free(self) -> None:
        if any((self.path / name).exists() for name in (RECORD, *RESULTS)):
            raise self.taken()

    def taken(self, difference: str = "") -> DqgError:
        which = f"a run with {difference}" if difference else "a run"
        return DqgError(f"{self.path} already holds {which}: choose another hydra.run.dir")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The lock ends with its process, however that ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise DqgError(f"{self.path} is in use by another process") from None
        with lock:
            remove_scraps(self.path)
            yield

    def write_config(self, settings: Settings, **origin: str) -> None:
        """`origin` says which checkpoint and split a later command used."""
        config = origin | settings.model_dump(mode="json")
        write_text(self.path / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))

    def write_json(self, name: str, value: Any) -> None:
        write_text(self.path / name, json.dumps(value, indent=2, ensure_ascii=False) + "\n")

    def write_lines(self, name: str, lines: Iterable[dict[str, Any]]) -> None:
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        write_text(self.path / name, text)
