import json
import shutil
from pathlib import Path

import pytest
import spacy
import yaml

from dqg.runs import checkpoint
from dqg.runs.names import BEST


@pytest.fixture
def evaluate(run_dqg, trained, tmp_path, monkeypatch):
    """Evaluate from another working folder; return the folder of results."""
    monkeypatch.chdir(tmp_path)

    def run(*overrides, checkpoint=trained):
        before = set(tmp_path.glob("outputs/*/*"))
        assert run_dqg("evaluate", f"checkpoint={checkpoint}", *overrides) == 0
        (folder,) = set(tmp_path.glob("outputs/*/*")) - before
        return folder

    return run


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.mark.parametrize(
    ("split", "stage", "predictions"),
    [("test", "test/", "predictions.jsonl"), ("valid", "val/", "predictions.valid.jsonl")],
)
def test_the_scores_are_the_runs_own(evaluate, trained, capsys, split, stage, predictions):
    folder = evaluate(f"split={split}")
    own = {k: v for k, v in metrics(trained).items() if k.startswith((stage, "model/"))}
    assert metrics(folder) == own == json.loads(capsys.readouterr().out)
    assert (folder / "predictions.jsonl").read_bytes() == (trained / predictions).read_bytes()
    config = yaml.safe_load((folder / "config.yaml").read_text())
    assert (config["checkpoint"], config["split"]) == (str(trained), split)


def test_the_runs_data_edges_labels_and_search_are_the_defaults(
    evaluate, train_run, files, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.chdir(Path(files["test"]).parent)
        changes = ("data.test=test.jsonl", "edges=shuffled", "labels=released", "search.beams=2")
        run = train_run(*changes, "trainer.max_epochs=1")
    assert metrics(evaluate(checkpoint=run)).items() <= metrics(run).items()


def test_overrides_are_printed_and_used(evaluate, trained, caplog):
    folder = evaluate("edges=none", "search.max_length=2")
    assert "own setting: edges=none" in caplog.text
    assert metrics(folder)["test/loss"] != metrics(trained)["test/loss"]
    assert metrics(folder)["test/bleu3"] == 0


def test_a_split_that_has_changed_since_training_is_named(evaluate, trained, tmp_path, caplog):
    evaluate()
    assert "have changed" not in caplog.text
    copy = shutil.copytree(trained, tmp_path / "run")
    stored = checkpoint.load(copy / BEST)
    stored["dqg"]["splits"]["test"] = stored["dqg"]["splits"]["valid"]
    checkpoint.save(stored, copy / BEST)
    evaluate(checkpoint=copy / BEST)
    assert "The test split's examples have changed" in caplog.text


def test_other_data_can_be_scored(evaluate, trained, files):
    folder = evaluate("data=files", f"data.test={files['valid']}")
    assert metrics(folder)["test/loss"] == metrics(trained)["val/loss"]


@pytest.mark.parametrize(
    ("typed", "context"), [([], "paragraphs"), (["data.context=supporting"], "supporting")]
)
def test_other_data_and_graphs_keep_the_runs_context_draw_and_parser(
    evaluate, trained, files, tmp_path, typed, context
):
    stored = checkpoint.load(trained / BEST)
    parser = str(spacy.load("en_core_web_sm").path)
    stored["dqg"]["config"]["data"] |= {"context": "paragraphs", "split_seed": 7}
    stored["dqg"]["config"]["data"]["columns"]["question"] = "id"
    stored["dqg"]["config"]["graph"]["order"] = "given"
    stored["dqg"]["config"]["graph"]["parser"] = parser
    checkpoint.save(stored, changed := tmp_path / "changed.ckpt")
    other = ["data=files", f"data.test={files['valid']}", "graph=srl"]
    folder = evaluate(*other, *typed, checkpoint=changed)
    config = yaml.safe_load((folder / "config.yaml").read_text())
    assert (config["data"]["context"], config["graph"]["parser"]) == (context, parser)
    assert (config["data"]["split_seed"], config["data"]["columns"]["question"]) == (7, "id")
    assert config["graph"]["order"] == "given" and "Role" in config["graph"]["_target_"]


def test_a_setting_that_another_refers_to_still_counts(evaluate, files, tmp_path):
    shutil.copy(files["test"], tmp_path / "released.jsonl")
    folder = evaluate("labels=released", "data.test=${labels}.jsonl")
    assert yaml.safe_load((folder / "config.yaml").read_text())["labels"] == "released"


def test_a_setting_may_refer_to_the_split(evaluate, trained, files):
    folder = Path(files["test"]).parent
    results = evaluate("split=valid", f"data.valid='{folder}/${{split}}.jsonl'")
    assert metrics(results)["val/loss"] == metrics(trained)["val/loss"]


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("nodes.size=8", "'nodes' once a model is trained"),
        ("trainer.max_epochs=2", "'trainer.max_epochs'"),
        ("search.beam=2", "'search.beam'"),
        ("ids=[a]", "'ids'"),
        ("split=dev", "split=dev"),
        ("checkpoint=null", "checkpoint="),
        ("trainer=ddp", "trainer"),
    ],
)
def test_a_fault_is_one_line(run_dqg, trained, tmp_path, typed, named):
    error = run_dqg("evaluate", f"checkpoint={trained}", f"hydra.run.dir={tmp_path}", typed)
    assert named in error
    assert "\n" not in error
