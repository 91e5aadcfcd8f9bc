"""What the runs were trained on and with, in words for the page."""

import json
from pathlib import Path

import yaml

from dqg.cli.composing import CONF
from experiments.paper.arms import ARMS
from experiments.paper.runs import FREE, Runs, flatten
from experiments.paper.table import Row, Table


def data(runs: Runs) -> str:
    run = runs.every[0]
    source, sizes = run.config["data"], json.loads((run.path / "data.json").read_bytes())
    kind = source["_target_"].rpartition(".")[2]
    name = Path(source["train"]).parent.name if source.get("train") else kind
    train, valid, test = (sizes[split]["examples"] for split in ("train", "valid", "test"))
    return f"{name} ({train:,} training, {valid:,} valid and {test:,} test examples)"


def departures(runs: Runs) -> Table:
    """From the published settings. All the runs share these, or they would have been refused."""
    ours = flatten(runs.every[0].config)
    paper = flatten(yaml.safe_load((CONF / "experiment" / "paper.yaml").read_text()))
    rows: list[Row] = [
        {"setting": key, "here": str(ours[key]), "published": str(value)}
        for key, value in paper.items()
        if key not in FREE and ours.get(key, value) != value
    ]
    return Table("settings", "", rows)


def arms(runs: Runs) -> Table:
    rows: list[Row] = []
    for arm, overrides in ARMS.items():
        words = [word for word in overrides.split() if not word.startswith("analysis")]
        state = "finished" if arm in runs else "missing"
        rows.append({"arm": arm, "settings": " ".join(words), "runs": state})
    return Table("arms", "", rows)


def commits(runs: Runs) -> str:
    found = {run.record["commit"] or "unknown" for run in runs.every}
    return ", ".join(sorted(commit[:7] + commit[40:] for commit in found))  # keeps "-dirty"
