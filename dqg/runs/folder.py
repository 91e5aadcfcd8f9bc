"""Writing a run's folder, without ever writing over another run."""

import json
import shutil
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
from dqg.runs import names
from dqg.runs.record import RunRecord

OF_TRAINING = (names.RECORD, names.CURVES, names.CHECKPOINTS)
OF_ANY_COMMAND = (
    *(names.CONFIG, names.DATA, names.METRICS, names.SLICES, names.PREDICTIONS, names.GRAPHS),
    *(names.PROBES, names.EXPLANATIONS),
)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def record(self) -> RunRecord | None:
        """This folder's `run.json`, or None if it is free. One with other results is refused."""
        if not (record := RunRecord.read(self.path)):
            self.check_free()
        return record

    def check_free(self) -> None:
        """Refuse a folder with results. Files that a stopped evaluate, probe or explain has left
        don't count, so that the same command can be run again."""
        results = OF_TRAINING if self.has(names.UNFINISHED) else OF_TRAINING + OF_ANY_COMMAND
        if any(map(self.has, results)):
            raise self.taken()

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def taken(self, difference: str = "") -> DqgError:
        which = f"a run with {difference}" if difference else "a run"
        return DqgError(f"{self.path} already holds {which}: choose another hydra.run.dir")

    @contextmanager
    def locked(self, new: bool) -> Iterator[None]:
        """Keep other processes out. The lock ends with its process, however that ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / names.LOCK).acquire(blocking=False)
        except Timeout:
            raise DqgError(f"{self.path} is in use by another process") from None
        with lock:
            if new:  # Another command may have come while this one built its graphs.
                self.check_free()
                self._clear_unfinished()
            remove_scraps(self.path)
            yield

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Hold a free folder for one command. If that is stopped, the folder stays free."""
        with self.locked(new=True):
            (self.path / names.UNFINISHED).touch()
            yield
            (self.path / names.UNFINISHED).unlink()

    def write_config(self, settings: Settings, **origin: str) -> None:
        """`origin` says which checkpoint and split a later command used."""
        config = origin | settings.model_dump(mode="json")
        text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
        write_text(self.path / names.CONFIG, text)

    def write_json(self, name: str, value: Any) -> None:
        write_text(self.path / name, json.dumps(value, indent=2, ensure_ascii=False) + "\n")

    def write_lines(self, name: str, lines: Iterable[dict[str, Any]]) -> None:
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        write_text(self.path / name, text)

    def read_lines(self, name: str) -> list[dict[str, Any]]:
        with (self.path / name).open(encoding="utf-8") as lines:
            return list(map(json.loads, lines))

    def _clear_unfinished(self) -> None:
        if self.has(names.UNFINISHED):
            for path in (self.path / name for name in (*OF_ANY_COMMAND, names.UNFINISHED)):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
