"""Each command, from its launch to its exit. Its time on a few examples is mostly start-up."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from experiments.speed.breadth.inputs import Inputs, read_records
from experiments.speed.results import Row
from experiments.speed.workload import files

DQG = Path(sys.executable).with_name("dqg")


def time_training(inputs: Inputs, folder: Path) -> Row:
    """One step, and the scores. It leaves a run, though one whose questions are noise."""
    data = files(train=inputs.few, valid=inputs.few)
    settings = ["trainer.max_epochs=1", "analysis=off", "test=false", f"hydra.run.dir='{folder}'"]
    return _time("train", inputs.few, "train", *data, *settings)


def time_commands(inputs: Inputs, run: Path) -> Iterator[Row]:
    def trained(name: str, file: Path, *settings: str) -> Row:
        data = files(train=inputs.few, valid=file)
        where = [f"checkpoint='{run}'", "split=valid", f"hydra.run.dir='{results(name, file)}'"]
        return _time(name, file, name.split()[0], *data, *where, *settings)

    def results(name: str, file: Path) -> Path:
        return inputs.scratch / f"{name} {file.stem}"

    yield _time("--help", None, "--help")
    for file in (inputs.few, inputs.many):
        yield _time("graph", file, "graph", file)
        yield _time("generate", file, "generate", run, file)
        # First, so that the commands after it find their graphs in the cache.
        prepared = f"hydra.run.dir='{results('prepare', file)}'"
        yield _time("prepare", file, "prepare", *files(train=file, valid=file), prepared)
        yield trained("evaluate", file)
        yield _time("score", file, "score", results("evaluate", file))
    yield trained("evaluate with edges=full", inputs.many, "edges=full")
    whole = inputs.long, "--paragraphs"
    yield _time("generate from ten paragraphs", inputs.long, "generate", run, *whole)
    yield trained("probe", inputs.few)
    yield trained("explain", inputs.few, "analysis.explain_examples=2", "analysis.check_examples=1")


def _time(name: str, file: Path | None, *arguments: str | Path) -> Row:
    start = time.perf_counter()
    process = subprocess.run([DQG, *arguments], capture_output=True, text=True)
    taken = time.perf_counter() - start
    if process.returncode:
        raise RuntimeError(f"dqg {name} failed:\n{process.stderr}")
    size = f", {len(read_records(file))} examples" if file else ""
    return Row(f"dqg {name}{size}", taken, "s")
