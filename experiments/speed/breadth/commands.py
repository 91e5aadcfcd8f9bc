"""Each command, from its launch to its exit. Its time on a few examples is mostly start-up."""

import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from experiments.speed.breadth.inputs import WORDS, Inputs, read_records
from experiments.speed.results import Row, at_most
from experiments.speed.workload import files

DQG = Path(sys.executable).with_name("dqg")
REFUSAL_SECONDS, EXPLAIN_SECONDS = 1, 10
IN_PROPORTION = 1.1  # the most by which a word may cost more in the longest passage
ASKED = 5  # questions from `dqg ask`


def time_training(inputs: Inputs, folder: Path) -> Row:
    """One step, and the scores. It leaves a run, though one whose questions are noise."""
    data = files(train=inputs.few_train, valid=inputs.few)
    settings = ["trainer.max_epochs=1", "analysis=off", "test=false", f"hydra.run.dir='{folder}'"]
    return _time("train", inputs.few, "train", *data, *settings)


def time_commands(inputs: Inputs, run: Path) -> Iterator[Row]:
    yield _time("--help", None, "--help")
    for file in (inputs.few, inputs.many):
        yield _time("graph", file, "graph", file)
        yield _time("generate", file, "generate", run, file)
        yield _prepare(inputs, file)  # First, so that the commands after it find their graphs.
        yield _trained("evaluate", inputs, run, file)
        yield _time("score", file, "score", _results(inputs, "evaluate", file))
        yield _time("report", file, "report", _results(inputs, "evaluate", file))
    yield _trained("evaluate with edges=full", inputs, run, inputs.many, "edges=full")
    whole = inputs.long, "--paragraphs"
    yield _time("generate from ten paragraphs", inputs.long, "generate", run, *whole)
    yield _trained("probe", inputs, run, inputs.few)


def time_waiting(inputs: Inputs, run: Path) -> Iterator[Row]:
    where = f"hydra.run.dir='{inputs.scratch / 'refused'}'"
    for command, *settings in (
        ["train", "trainer.max_epoch=3"],
        ["train", "optimizer.weight_decai=0.1"],
        ["evaluate", f"checkpoint='{run}'", "search.beam=3"],
    ):
        name = f"{command} {settings[-1]}, refused"
        yield _held_to(REFUSAL_SECONDS, _time(name, None, command, where, *settings, status=1))
    _prepare(inputs, inputs.few)
    two = _trained("explain two", inputs, run, inputs.few, "analysis.explain_examples=2")
    yield _held_to(EXPLAIN_SECONDS, two)


def time_growth(inputs: Inputs, run: Path) -> Iterator[Row]:
    """`dqg explain` on one passage, read whole."""
    per_word = []
    for words in WORDS:
        settings = "analysis.explain_examples=1", "long_input=whole"
        row = _trained(f"explain {words} words", inputs, run, inputs.passages(words), *settings)
        per_word.append(row.value / words)
        yield row
    growth = per_word[-1] / per_word[-2]
    yield at_most(IN_PROPORTION, f"a word's cost, in {WORDS[-1]} over {WORDS[-2]}", growth, "times")


def time_asking(inputs: Inputs, run: Path) -> Iterator[Row]:
    """With a T5 or BART that follows plans."""
    few = "generate", run, inputs.few
    for options in ([], ["--fast"], ["--through", "#0"], ["--distinct", "3"]):
        yield _time(" ".join(["generate", *options, "with it"]), inputs.few, *few, *options)
    for file in (inputs.few, inputs.many):
        asked = "ask", run, inputs.documents(file), "--count", str(ASKED)
        yield _time(f"ask --count {ASKED}, on their passages", file, *asked)


def _prepare(inputs: Inputs, file: Path) -> Row:
    where = f"hydra.run.dir='{_results(inputs, 'prepare', file)}'"
    return _time("prepare", file, "prepare", *files(train=inputs.few_train, valid=file), where)


def _trained(name: str, inputs: Inputs, run: Path, file: Path, *settings: str) -> Row:
    data = files(train=inputs.few_train, valid=file)
    where = f"checkpoint='{run}'", "split=valid", f"hydra.run.dir='{_results(inputs, name, file)}'"
    return _time(name, file, name.split()[0], *data, *where, *settings)


def _results(inputs: Inputs, name: str, file: Path) -> Path:
    return inputs.scratch / f"{name} {file.stem}"


def _held_to(target: float, row: Row) -> Row:
    return at_most(target, row.name, row.value, row.unit, **row.details)


def _time(name: str, file: Path | None, *arguments: str | Path, status: int = 0) -> Row:
    start, used = time.perf_counter(), _children_cpu_seconds()
    process = subprocess.run([DQG, *arguments], capture_output=True, text=True)
    taken, used = time.perf_counter() - start, _children_cpu_seconds() - used
    if process.returncode != status:
        raise RuntimeError(f"dqg {name} ended with status {process.returncode}:\n{process.stderr}")
    size = f", {len(read_records(file))} examples" if file else ""
    return Row(f"dqg {name}{size}", taken, "s", details={"cpu_seconds": used})


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
