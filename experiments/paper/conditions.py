"""What the runs were trained on and with, in words for the page."""

from pathlib import Path

import yaml

from dqg.config.composing import CONF
from dqg.config.nested import flatten
from experiments.paper.arms import ARMS
from experiments.paper.runs import FREE, Run, Runs
from experiments.paper.table import Row, Table


def data(runs: Runs) -> str:
    run = runs.every[0]
    source = run.config["data"]
    kind = source["_target_"].rpartition(".")[2]
    name = Path(source["train"]).parent.name if source.get("train") else kind
    train, valid, test = (run.data[split]["examples"] for split in ("train", "valid", "test"))
    return f"{name} ({train:,} training, {valid:,} valid and {test:,} test examples)"


def departures(runs: Runs) -> dict[str, str]:
    """The published value of each setting that some run changes."""
    paper = flatten(yaml.safe_load((CONF / "experiment" / "paper.yaml").read_text()))
    ours = [flatten(run.config) for run in runs.families.values()]
    return {
        key: str(value)
        for key, value in paper.items()
        if key not in FREE and any(config.get(key, value) != value for config in ours)
    }


def settings(runs: Runs) -> Table:
    ours = {family: flatten(run.config) for family, run in runs.families.items()}
    rows: list[Row] = []
    for key, value in (departures(runs) | {"patience": "", "trainer.precision": ""}).items():
        used = {family: str(config.get(key, "")) for family, config in ours.items()}
        rows.append({"setting": key, **used, "published": value})
    return Table("settings", "", rows)


def arms(runs: Runs) -> Table:
    rows: list[Row] = []
    for arm, overrides in ARMS.items():
        words = [word for word in overrides.split() if not word.startswith("analysis")]
        commits = ", ".join(sorted({_commit(run) for run in runs.get(arm, [])}))
        rows.append({"arm": arm, "settings": " ".join(words), "commit": commits or "not run"})
    return Table("arms", "", rows)


def _commit(run: Run) -> str:
    commit = run.record["commit"] or "unknown"
    return commit[:7] + commit[40:]  # keeps "-dirty"
