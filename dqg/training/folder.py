"""A run's folder and the result files in it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dqg.errors import DqgError
from dqg.files import write_text
from dqg.inference.settings import Settings

CONFIG = "config.yaml"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def check_free(self) -> None:
        if (self.path / CONFIG).exists():
            raise DqgError(f"{self.path} already holds a run: choose another hydra.run.dir")

    def claim(self, settings: Settings, **origin: str) -> None:
        """Save the config; `origin` says which checkpoint and split a later command used."""
        self.check_free()
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / CONFIG).open("x", encoding="utf-8") as file:
            config = origin | settings.model_dump(mode="json")
            yaml.safe_dump(config, file, sort_keys=False, allow_unicode=True)

    def write_json(self, name: str, value: Any) -> None:
        write_text(self.path / name, json.dumps(value, indent=2, ensure_ascii=False) + "\n")

    def write_lines(self, name: str, lines: Iterable[dict[str, Any]]) -> None:
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        write_text(self.path / name, text)
