"""No example is both trained on and scored, wherever the files have gone."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import yaml

import dqg
from dqg.runs import checkpoint
from dqg.runs.names import BEST, LAST

BRIEF = ("task=selection", "trainer.max_epochs=1")


def lines(path):
    return Path(path).read_text().splitlines(keepends=True)


def ids(path):
    return [json.loads(line)["id"] for line in lines(path)]


def disguised(line):
    """The same example under another id, with another question and its passages reversed."""
    record = json.loads(line)
    changes = {
        "id": f"copy-{record['id']}",
        "question": "What?",
        "context": record["context"][::-1],
    }
    return json.dumps(record | changes) + "\n"


@pytest.fixture(scope="module")
def mixed(files, tmp_path_factory):
    """The test examples, and two of train's."""
    path = tmp_path_factory.mktemp("mixed") / "mixed.jsonl"
    path.write_text("".join([*lines(files["test"]), *map(disguised, lines(files["train"])[:2])]))
    return path


@pytest.fixture(scope="module")
def selector(train_run):
    return train_run(*BRIEF)


@pytest.fixture
def use(run_dqg, tmp_path):
    def run(command, model, *overrides):
        return run_dqg(
            command, f"checkpoint={model}", f"hydra.run.dir={tmp_path / 'out'}", *overrides
        )

    return run


@pytest.mark.parametrize("test", ["true", "false"])
def test_what_test_shares_with_train_is_left_out_of_training(
    train_run, files, mixed, tmp_path, test
):
    run = train_run(*BRIEF, f"data.test={mixed}", f"test={test}")
    described = json.loads((run / "data.json").read_text())
    assert described["train"]["left_out"] == ids(files["train"])[:2]
    assert ids(run / "predictions.jsonl") == ids(mixed if test == "true" else files["valid"])

    (tmp_path / "rest.jsonl").write_text("".join(lines(files["train"])[2:]))
    clean = train_run(*BRIEF, f"data.train={tmp_path / 'rest.jsonl'}")
    torch.testing.assert_close(checkpoint.read(run).weights, checkpoint.read(clean).weights)


def test_or_else_out_of_the_scores(train_run, files, mixed):
    run = train_run(*BRIEF, f"data.test={mixed}", "overlap=drop_from_scores")
    assert ids(run / "predictions.jsonl") == ids(files["test"])
    assert json.loads((run / "data.json").read_text())["test"]["also_in_train"] == ids(mixed)[-2:]


def test_a_training_file_that_is_all_valid_is_refused(run_dqg, train_arguments, files, tmp_path):
    command = train_arguments(tmp_path / "run", f"data.valid={files['train']}")
    assert "every training example is also in valid or test" in run_dqg(*command)
    assert not (tmp_path / "run").exists()


def test_a_second_stage_is_not_scored_on_what_the_first_trained_on(
    train_run, selector, files, mixed
):
    other = [f"data.train={files['valid']}", f"data.valid={mixed}", "data.test=null"]
    second = train_run(*BRIEF, f"init_from={selector}", *other)
    assert ids(second / "predictions.jsonl") == ids(files["test"])


def test_a_shared_checkpoint_leaves_out_its_training_examples(
    use, selector, files, mixed, tmp_path, caplog
):
    shared = shutil.copy(selector / BEST, tmp_path)
    assert use("evaluate", shared, f"data.test={mixed}") == 0
    assert "leaving out 2 of 13 examples" in caplog.text
    assert ids(tmp_path / "out" / "predictions.jsonl") == ids(files["test"])
    assert len(dqg.load(shared).study(mixed).rows) == 11


@pytest.mark.parametrize("command", ["evaluate", "probe", "explain"])
def test_a_test_split_drawn_from_the_training_file_is_refused(
    use, selector, files, tmp_path, command
):
    drawn = ["data=files", f"data.train={files['train']}", "data.valid=null", "data.test=null"]
    assert "was trained on all" in use(command, selector, *drawn)
    assert not (tmp_path / "out").exists()


def test_a_checkpoint_without_hashes_gets_them_from_an_unchanged_training_file(
    use, selector, files, mixed, tmp_path
):
    run = shutil.copytree(selector, tmp_path / "run")
    stored = checkpoint.load(run / BEST)
    stored["dqg"] |= {"trained_on": None, "splits": {}}  # as in format 1
    checkpoint.save(stored, run / BEST)
    record = json.loads((run / "run.json").read_text())
    record["config"]["data"]["train"], record["paths"] = "/moved/train.jsonl", {}
    (run / "run.json").write_text(json.dumps(record))

    (tmp_path / "edited.jsonl").write_text("".join(lines(files["train"])[1:]))
    drawn = [f"data.train={tmp_path / 'edited.jsonl'}", "data.valid=null", "data.test=null"]
    assert "may hold examples that the model was trained on" in use("evaluate", run, *drawn)
    assert use("evaluate", run, f"data.train={files['train']}", f"data.test={mixed}") == 0
    assert ids(tmp_path / "out" / "predictions.jsonl") == ids(files["test"])


def test_a_project_can_be_moved_and_its_checkpoints_hold_no_paths(
    run_dqg, train_arguments, use, files, tmp_path, monkeypatch
):
    shutil.copytree(Path(files["train"]).parent, tmp_path / "secret" / "data")
    monkeypatch.chdir(tmp_path / "secret")
    command = train_arguments(
        "run", *BRIEF, *(f"data.{split}=data/{split}.jsonl" for split in files)
    )
    assert run_dqg(*command) == 0
    for name in (BEST, LAST):
        assert b"secret" not in Path("run", name).read_bytes()

    monkeypatch.chdir(tmp_path)
    moved = Path("secret").rename("moved")
    assert use("evaluate", moved / "run" / BEST) == 0
    config = yaml.safe_load((tmp_path / "out" / "config.yaml").read_text())
    assert config["data"]["test"] == str(tmp_path / "moved" / "data" / "test.jsonl")
    monkeypatch.chdir(moved)
    assert run_dqg(*command) == 0

    shutil.rmtree("data")
    shutil.rmtree(tmp_path / "out")
    assert use("evaluate", "run").endswith("data.test=FILE")
