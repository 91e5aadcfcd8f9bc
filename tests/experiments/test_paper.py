"""The study's sweeps, its figures without training, and the whole of `make paper`."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hydra import compose, initialize_config_dir

from dqg.config.composing import CONF, resolve
from dqg.config.rules import refuse_unread
from dqg.config.settings import Settings
from dqg.data.rows import to_graphs
from experiments.paper import published
from experiments.paper.arms import ARMS
from experiments.paper.claims import CLAIMS
from experiments.paper.sweeps import data_overrides, sweep_overrides
from experiments.paper.untrained import published_size_parameters, similar_rule

ROOT = Path(__file__).parents[2]


def test_all_arms_are_valid_distinct_and_trained_alike():
    arms = []
    with initialize_config_dir(str(CONF), version_base="1.3"):
        for arm in ARMS:
            words = sweep_overrides(arm, "small", 3, [])[:-1]  # less the seeds
            typed = [f"++{w}" if w.startswith(("analysis.", "trainer.")) else w for w in words]
            arms.append(Settings.check(resolve(compose("config", typed))))
            refuse_unread(arms[-1], words)
    assert len({arm.model_dump_json() for arm in arms}) == len(ARMS)
    assert len({(arm.batch_size, arm.trainer["precision"]) for arm in arms}) == 1
    assert not any(arm.backbone["word_features"] for arm in arms)


def test_every_arm_serves_a_claim_and_every_claim_has_its_arms():
    named = {arm for part in CLAIMS.values() for c in part for arm in (c.arm, c.versus) if arm}
    assert named == set(ARMS)


def test_a_given_setting_replaces_the_studys_own():
    words = sweep_overrides("joint", "published", 2, ["trainer.max_epochs=3"])
    assert [word for word in words if "max_epochs" in word] == ["trainer.max_epochs=3"]
    with pytest.raises(SystemExit, match="would change what the arms compare"):
        sweep_overrides("joint", "published", 2, ["labels=released"])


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
    assert make("joint parsed-released") == 0
    assert (out / "joint/0/checkpoints/best.ckpt").stat().st_mtime_ns == trained
    assert make("joint", epochs=2) != 0

    scores = [json.loads((out / f"joint/{seed}/metrics.json").read_text()) for seed in (0, 1)]
    table = pd.read_csv(page.with_suffix("") / "table7.csv", index_col="arm")
    mean = sum(each["test/rouge_l"] for each in scores) / 2
    assert table.loc["joint", "ROUGE-L"] == pytest.approx(mean, rel=1e-5)
    assert "a run of parsed-released was best in its last epoch" in page.read_text()

    drawn = {path.name for path in (out / "examples").iterdir()}
    assert {"table11.tex", "figure2.pdf", "figure5.pdf", "figure6.pdf"} <= drawn
    passage = pd.read_csv(out / "examples/table11.csv")["text"][0]
    public = [path for path in page.parent.rglob("*") if path.suffix in (".md", ".csv", ".tex")]
    assert not any(passage[:30] in path.read_text() for path in public)
