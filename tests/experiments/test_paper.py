"""The study's sweeps, its figures without training, and the whole of `make paper`."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import dqg
from dqg.data.rows import to_graphs
from experiments.paper import published
from experiments.paper.arms import ARMS
from experiments.paper.claims import CLAIMS
from experiments.paper.sweeps import SHARED, SIZES, arm_overrides, data_overrides
from experiments.paper.untrained import published_size_parameters, similar_rule

ROOT = Path(__file__).parents[2]
CALLBACKS = [word for word in SHARED.split() if word.startswith("callbacks.")]


@pytest.mark.parametrize("size", SIZES)
def test_all_arms_are_valid_distinct_and_trained_alike(size):
    arms = [dqg.compose(*arm_overrides(arm, size, [])) for arm in ARMS]
    assert len({arm.model_dump_json() for arm in arms}) == len(ARMS)
    assert len({(arm.batch_size, arm.trainer["max_epochs"], arm.patience) for arm in arms}) == 1
    assert all(arm.optimizer.linear_decay and arm.graph["order"] == "chain" for arm in arms)
    assert all(arm.patience == arm.trainer["max_epochs"] for arm in arms)
    assert not any(arm.backbone["word_features"] for arm in arms)


def test_the_repeat_has_the_default_model_at_either_size():
    assert dqg.compose(*arm_overrides("default", "small", [])).backbone == dqg.compose().backbone


def test_a_run_is_scored_on_its_last_weights(train_run):
    run = train_run(*CALLBACKS, "task=selection", "optimizer.maximize=true", "optimizer.lr=0.01")
    scores = pd.read_csv(run / "metrics.csv")["val/selection_ap"].dropna().tolist()
    assert scores[1] < scores[0]
    assert json.loads((run / "metrics.json").read_text())["train/best_epoch"] == 2


def test_the_examples_losses_add_up_to_the_runs(train_run):
    run = train_run(*CALLBACKS, "trainer.max_epochs=1", "search.max_length=2")
    losses, metrics = pd.read_csv(run / "losses.csv"), (run / "metrics.json").read_text()
    per_word = losses["loss"].sum() / losses["words"].sum()
    assert per_word == pytest.approx(json.loads(metrics)["test/loss_nll"], rel=1e-4)


def test_every_arm_serves_a_claim_and_every_claim_has_its_arms():
    named = {arm for part in CLAIMS.values() for c in part for arm in (c.arm, c.versus) if arm}
    assert named == set(ARMS)


def test_a_given_setting_replaces_the_studys_own():
    words = arm_overrides("joint", "published", ["trainer.max_epochs=3"])
    assert [word for word in words if "max_epochs=" in word] == ["trainer.max_epochs=3"]
    with pytest.raises(SystemExit, match="would change what the arms compare"):
        arm_overrides("joint", "published", ["labels=released"])


def test_a_folder_without_the_splits_is_refused(tmp_path):
    with pytest.raises(SystemExit, match=r"train\.jsonl is missing"):
        data_overrides(str(tmp_path))


def test_the_rule_finds_all_that_the_released_labels_add(stores):
    graphs = [graph for rows in stores["train"] for graph in to_graphs(rows)]
    hits = chosen = relevant = 0
    for graph in graphs:
        linked = {edge.source for edge in graph.edges if edge.label == "SIMILAR"}
        wanted = {number for number, node in enumerate(graph.nodes) if node.relevant}
        hits += len(linked & wanted)
        chosen, relevant = chosen + len(linked), relevant + len(wanted)
    assert similar_rule(graphs, "question")["f1"] == pytest.approx(200 * hits / (chosen + relevant))
    released = similar_rule(graphs, "released")
    assert released["precision"] == 100
    assert released["recall"] == pytest.approx(100 * chosen / (chosen + relevant - hits))


def test_heads_add_as_many_parameters_as_in_table_10(stores):
    ours = published_size_parameters(stores["train"])
    assert len({ours[model] - printed for model, printed in published.TABLE_10.items()}) == 1


@pytest.mark.slow
def test_make_paper_on_a_little_of_the_sample(tmp_path):
    for split, size in (("train", 64), ("valid", 8), ("test", 8)):
        lines = (ROOT / "dqg/data/sample" / f"{split}.jsonl").read_text().splitlines()[:size]
        (tmp_path / f"{split}.jsonl").write_text("\n".join(lines))
    out, page = tmp_path / "runs", tmp_path / "docs" / "results.md"

    def make(arms, epochs=1):
        settings = {"DATA": tmp_path, "SIZE": "small", "SEEDS": 2, "OUT": out, "PAGE": page}
        settings |= {"ARGS": f"trainer.max_epochs={epochs} --arms {arms}"}
        settings |= {"BIN": Path(sys.executable).parent, "READY": ""}
        command = ["make", "paper", *(f"{name}={value}" for name, value in settings.items())]
        return subprocess.run(command, cwd=ROOT, check=False).returncode

    assert make("joint") == 0
    trained = (out / "joint/0/checkpoints/best.ckpt").stat().st_mtime_ns
    assert make("joint parsed-released --jobs 2") == 0
    assert (out / "joint/0/checkpoints/best.ckpt").stat().st_mtime_ns == trained
    assert make("joint", epochs=2) != 0

    scores = [json.loads((out / f"joint/{seed}/metrics.json").read_text()) for seed in (0, 1)]
    table = pd.read_csv(page.with_suffix("") / "table7.csv", index_col="arm")
    mean = sum(each["test/rouge_l"] for each in scores) / 2
    assert table.loc["joint", "ROUGE-L"] == pytest.approx(mean, rel=1e-5)
    claims = pd.read_csv(page.with_suffix("") / "intervals.csv", index_col=["claim", "arms"])
    row = claims.sort_index().loc["GNNExplainer beats random (real model)", "parsed-released"]
    assert (row["over examples low"] < row["value"]).all()

    drawn = {path.name for path in (out / "examples").iterdir()}
    assert {"table11.tex", "figure2.pdf", "figure5.pdf", "figure6.pdf"} <= drawn
    passage = pd.read_csv(out / "examples/table11.csv")["text"][0]
    public = [path for path in page.parent.rglob("*") if path.suffix in (".md", ".csv", ".tex")]
    assert not any(passage[:30] in path.read_text() for path in public)
