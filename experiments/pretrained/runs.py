"""Running dqg's commands, and reading what they leave."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from dqg.files import write_text


def run_dqg(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "dqg.cli", *arguments], check=True)


def path_override(key: str, path: Path) -> str:
    """In quotes, as Hydra reads commas, brackets and spaces."""
    return f'{key}="{path}"'


def train(folder: Path, files: dict[str, Path], *overrides: str) -> None:
    """A run that is there already is resumed, or left as it is."""
    data = ["data=files", *(path_override(f"data.{split}", path) for split, path in files.items())]
    run_dqg("train", path_override("hydra.run.dir", folder), *data, *overrides)


def read_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_lines(path: Path, lines: list[dict[str, Any]]) -> Path:
    write_text(path, "".join(json.dumps(line) + "\n" for line in lines))
    return path
