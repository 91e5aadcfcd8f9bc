"""Running the arms as dqg's own sweeps, which skip finished runs and resume stopped ones."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from experiments.paper.arms import EVERY_ARM, REPEATS

# Every arm takes the same steps, with a rate that rises for 50 and then falls to zero, and is
# scored on its last weights. Stopping early would add the chance of when a run happens to stop.
SHARED = (
    "graph.order=chain optimizer.warmup_steps=50 optimizer.linear_decay=true "
    "optimizer.plateau_decay=1 optimizer.average_decay=0 trainer.precision=32-true "
    "patience=${trainer.max_epochs} trainer.check_val_every_n_epoch=${trainer.max_epochs} "
    "callbacks.last._target_=experiments.paper.callbacks.KeepLastWeights "
    "callbacks.losses._target_=experiments.paper.callbacks.ExampleLosses"
)
SIZES = {
    "published": "experiment=paper trainer.max_epochs=12",
    "small": "experiment=paper_small trainer.max_epochs=12",
}
DEFAULT_MODEL = "trainer.max_epochs=6"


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


def arm_overrides(arm: str, size: str, given: Sequence[str]) -> list[str]:
    """What is `given` replaces the study's own value."""
    for word in given:
        if re.match(r"\W*(model|heads|graph|task|edges|labels|seed)[.=]", word):
            sys.exit(f"{word} would change what the arms compare")
    model = DEFAULT_MODEL if arm in REPEATS else SIZES[size]
    words = [*f"{model} {SHARED} {EVERY_ARM[arm]}".split(), *given]
    return list({word.partition("=")[0]: word for word in words}.values())


def run_sweep(folder: Path, overrides: list[str], seeds: int) -> bool:
    """Return whether all its runs finished."""
    command = [sys.executable, "-m", "dqg.cli", "train", "-m", *overrides, f"seed=range({seeds})"]
    return subprocess.run([*command, f'hydra.sweep.dir="{folder}"'], check=False).returncode == 0
