"""python -m experiments.pretrained DATA"""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from experiments.pretrained.comparison import compare
from experiments.pretrained.decoding import GRID, tune_decoding
from experiments.pretrained.pilots import run_pilots
from experiments.pretrained.runs import path_override, read_lines, run_dqg, train, write_lines
from experiments.pretrained.scores import show

ARMS = {
    "no_graph": ("model=no_graph",),
    "parsed": ("model=original",),
    "shuffled": ("model=original", "edges=shuffled"),
}


def main(
    data: Annotated[Path, Argument(exists=True, help="Holds train, valid and test.jsonl.")],
    output: Annotated[Path, Option(help="What is there is not done again.")] = Path("outputs/bart"),
) -> None:
    """Try each idea briefly; then train, tune and score the recipe with each kind of graph."""
    show("pilots", run_pilots(data, output / "pilots"), output)
    for arm in ARMS:
        train_arm(data, output, arm)
        score_arm(data, output, arm)
    for split in ("valid", "test"):
        files = {arm: output / arm / split / "predictions.jsonl" for arm in ARMS}
        show(split, compare(files), output)


def train_arm(data: Path, output: Path, arm: str) -> None:
    # With one epoch there is no checkpoint to pick, so the run's own scoring is kept short.
    few = write_lines(output / arm / "few.jsonl", read_lines(data / "valid.jsonl")[:8])
    files = {"train": data / "train.jsonl", "valid": few}
    train(output / arm / "run", files, "experiment=questions", "test=false", *ARMS[arm])


def score_arm(data: Path, output: Path, arm: str) -> None:
    """Each arm has its own decoding, chosen on valid from the same grid."""
    folder = output / arm
    table = tune_decoding(folder / "run", data / "valid.jsonl", folder / "valid")
    table.to_csv(folder / "decoding.csv", index=False)
    best = json.loads(table.loc[table["bleu4"].idxmax(), list(GRID)].to_json())
    if not (folder / "test" / "metrics.json").exists():
        run_dqg(
            "evaluate",
            path_override("checkpoint", folder / "run"),
            path_override("hydra.run.dir", folder / "test"),
            path_override("data.test", data / "test.jsonl"),
            *(f"search.{name}={value}" for name, value in best.items()),
        )


if __name__ == "__main__":
    typer.run(main)
