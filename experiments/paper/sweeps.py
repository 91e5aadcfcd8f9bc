"""Running the arms as dqg's own sweeps, which skip finished runs and resume stopped ones."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from experiments.paper.arms import ARMS

SIZES = {"published": "paper", "small": "paper_small"}
# Early stopping should end every run: one whose best epoch is its last decides no claim.
SHARED = ("trainer.precision=32-true", "trainer.max_epochs=40")


def data_overrides(data: str) -> list[str]:
    """`data` is a folder with train, valid and test.jsonl, or a value of dqg's `data`."""
    if data == "hotpotqa":  # The papers score the whole development set.
        return ["data=hotpotqa", "data.full_dev=true"]
    if data == "sample":
        return ["data=sample"]
    folder = Path(data).expanduser().absolute()
    if (folder / "hotpot-mini").is_dir():  # the folder that the tests and benchmarks take
        folder /= "hotpot-mini"
    files = {split: folder / f"{split}.jsonl" for split in ("train", "valid", "test")}
    if missing := [path for path in files.values() if not path.is_file()]:
        sys.exit(f"{missing[0]} is missing: DATA is hotpotqa, sample, or a folder of three splits")
    return ["data=files", *(f'data.{split}="{path}"' for split, path in files.items())]


def sweep_overrides(arm: str, size: str, seeds: int, given: Sequence[str]) -> list[str]:
    """What is `given` replaces the study's own value."""
    for word in given:
        if re.match(r"\W*(model|heads|graph|task|edges|labels|seed)[.=]", word):
            sys.exit(f"{word} would change what the arms compare")
    words = [f"experiment={SIZES[size]}", *SHARED, *ARMS[arm].split(), *given]
    by_key = {word.partition("=")[0]: word for word in words}
    return [*by_key.values(), f"seed=range({seeds})"]


def run_sweep(folder: Path, overrides: list[str]) -> bool:
    """Return whether all its runs finished."""
    command = [sys.executable, "-m", "dqg.cli", "train", "-m", *overrides]
    return subprocess.run([*command, f'hydra.sweep.dir="{folder}"'], check=False).returncode == 0
