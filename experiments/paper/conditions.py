"""What the runs were trained on and with, in words for the page."""

from pathlib import Path
from typing import Any

import yaml

from dqg.config.composing import CONF
from dqg.config.nested import flatten
from experiments.paper.arms import EVERY_ARM
from experiments.paper.runs import DEFAULT_FAMILY, FREE, Run, Runs
from experiments.paper.table import Row, Table

UNSHOWN = ("analysis", "~callbacks", "trainer")  # They change no score.
UNPUBLISHED = ("trainer.max_epochs", "optimizer.warmup_steps", "trainer.precision")


def data(runs: Runs) -> str:
    run = runs.every[0]
    source = run.config["data"]
    kind = source["_target_"].rpartition(".")[2]
    name = Path(source["train"]).parent.name if source.get("train") else kind
    train, valid, test = (run.data[split]["examples"] for split in ("train", "valid", "test"))
    return f"{name} ({train:,} training, {valid:,} valid and {test:,} test examples)"


def _configs(runs: Runs) -> dict[str, dict[str, Any]]:
    """Of the families that start from the published settings."""
    families = runs.families.items()
    return {name: flatten(run.config) for name, run in families if name != DEFAULT_FAMILY}


def departures(runs: Runs) -> dict[str, str]:
    """The published value of each setting that some run changes."""
    paper = flatten(yaml.safe_load((CONF / "experiment" / "paper.yaml").read_text()))
    return {
        key: str(value)
        for key, value in paper.items()
        if key not in FREE and any(own.get(key, value) != value for own in _configs(runs).values())
    }


def size(runs: Runs) -> str:
    narrower = any(key.endswith("size") and key != "batch_size" for key in departures(runs))
    return "a reduced size" if narrower else "the published size"


def settings(runs: Runs) -> Table:
    rows: list[Row] = []
    for key, value in (departures(runs) | dict.fromkeys(UNPUBLISHED, "")).items():
        used = {family: str(config.get(key, "")) for family, config in _configs(runs).items()}
        rows.append({"setting": key, **used, "published": value})
    return Table("settings", "", rows)


def arms(runs: Runs) -> Table:
    rows: list[Row] = []
    for arm, overrides in EVERY_ARM.items():
        words = [word for word in overrides.split() if not word.startswith(UNSHOWN)]
        commits = ", ".join(sorted({_commit(run) for run in runs.get(arm, [])}))
        rows.append({"arm": arm, "settings": " ".join(words), "commit": commits or "not run"})
    return Table("arms", "", rows)


def _commit(run: Run) -> str:
    commit = run.record["commit"] or "unknown"
    return commit[:7] + commit[40:]  # keeps "-dirty"
