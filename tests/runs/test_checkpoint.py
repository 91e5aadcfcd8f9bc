"""Checkpoints of earlier releases, and of other people."""

import errno
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import pytorch_lightning as pl
import torch

import dqg
from dqg.data.splits import training_hashes
from dqg.runs import checkpoint
from dqg.runs.names import BEST
from dqg.training import GraphDataModule, QuestionModule

# Never remade: every later release must open them. stored/README.md says how they were made.
FORMAT_1, FORMAT_2 = (Path(__file__).parent / "stored" / f"format-{number}" for number in (1, 2))


@pytest.fixture
def tampered(trained, tmp_path):
    def save(change):
        stored = checkpoint.load(trained / BEST)
        change(stored["dqg"]["config"])
        torch.save(stored, tmp_path / "theirs.ckpt")
        return tmp_path / "theirs.ckpt"

    return save


# In format 1, one graph flagged only the first of its answer's two mentions.
@pytest.mark.parametrize(("stored", "tolerance"), [(FORMAT_1, 1e-3), (FORMAT_2, 1e-4)])
def test_a_stored_run_gives_the_questions_that_it_gave(stored, tolerance):
    model = dqg.load(stored / "finished")
    lines = (stored / "finished" / "predictions.jsonl").read_text().splitlines()
    for line in map(json.loads, lines):
        question = model.generate(line["context"], line["answer"])
        assert (question.text, question.score) == (
            line["prediction"],
            pytest.approx(line["score"], abs=tolerance),
        )


def test_an_interrupted_run_of_format_1_resumes(run_dqg, tmp_path, monkeypatch, caplog):
    shutil.copytree(FORMAT_1 / "interrupted", tmp_path / "run")
    overrides = (FORMAT_1 / "overrides.txt").read_text().split()
    command = ["train", f"hydra.run.dir={tmp_path / 'run'}", *overrides]

    def check_moments_and_stop(callback, trainer, module):
        for weight, state in trainer.optimizers[0].state.items():
            assert state["exp_avg"].shape == state["exp_avg_sq"].shape == weight.shape
        signal.raise_signal(signal.SIGTERM)

    with (
        monkeypatch.context() as patch
    ):  # Its second resume starts from a record in today's format.
        patch.setattr(
            "dqg.training.Speed.on_train_batch_end",
            lambda c, t, m, *_: check_moments_and_stop(c, t, m),
        )
        assert run_dqg(*command) == 143
    assert "began with an earlier release" in caplog.text
    assert "graph.order=given" in run_dqg(*command, "graph.order=chain")
    assert run_dqg(*command) == 0
    resumed, unbroken = (
        json.loads((run / "metrics.json").read_text())
        for run in (tmp_path / "run", FORMAT_1 / "finished")
    )
    assert resumed["val/loss"] == pytest.approx(unbroken["val/loss"], rel=0.02)


def test_an_interrupted_run_of_format_2_resumes(run_dqg, tmp_path):
    run = shutil.copytree(FORMAT_2 / "interrupted", tmp_path / "run")
    overrides = (FORMAT_2 / "overrides.txt").read_text().split()
    assert run_dqg("train", f"hydra.run.dir={run}", *overrides) == 0
    resumed, unbroken = (
        json.loads((each / "metrics.json").read_text()) for each in (run, FORMAT_2 / "finished")
    )
    assert resumed["val/loss"] == pytest.approx(unbroken["val/loss"], rel=0.02)


def test_migrated_weights_are_in_the_networks_order_as_adam_needs():
    stored = checkpoint.read(FORMAT_1 / "finished")
    assert list(stored.weights) == list(dqg.load(FORMAT_1 / "finished").network.state_dict())


def test_lightning_tests_a_checkpoint_of_format_1(files):
    path = FORMAT_1 / "finished" / BEST
    module = QuestionModule.load_from_checkpoint(path)
    other = {"_target_": "dqg.data.sources.Files", "test": files["test"]}
    data = GraphDataModule(module.settings.changed({"data": other}))
    trainer = pl.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    loaded, restored = (trainer.test(module, data, each, verbose=False) for each in (None, path))
    assert loaded == restored and len(module.trained_on) > 1000


def test_pickled_code_does_not_run(tampered, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(dqg.DqgError, match="not a dqg checkpoint"):
        dqg.load(tampered(lambda config: config.update(seed=Payload())))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("section", "key", "value", "message"),
    [
        ("backbone", "_target_", "their_module.Backbone", "if you trust the package"),
        ("graph", "_target_", "their_module.Builder", "if you trust the package"),
        ("data", "_target_", "their_module.Source", "if you trust the package"),
        ("backbone", "_target_", "dqg.files.os", "not a subclass"),
        ("backbone", "_target_", "dqg.files.os.system", "cannot be imported"),
        (
            "model",
            "attention",
            {"_target_": "torch_geometric.nn.GINConv", "nn": {"_target_": "os.system"}},
            "if you trust the package",
        ),
        ("graph", "parser", "pytest", "no spaCy pipeline"),
    ],
)
def test_a_checkpoint_cannot_name_other_code(
    tampered, tmp_path, monkeypatch, section, key, value, message
):
    (tmp_path / "their_module.py").write_text("raise SystemError('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(dqg.DqgError, match=message):
        dqg.load(tampered(lambda config: config[section].update({key: value})))


def test_starting_from_a_checkpoint_imports_nothing_that_it_names(compose, tmp_path, monkeypatch):
    (tmp_path / "their_data.py").write_text("raise SystemError('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    stored = checkpoint.read(FORMAT_1 / "finished")
    stored.config["data"]["_target_"] = "their_data.Source"
    assert training_hashes(stored, compose()) is None


def test_a_checkpoint_cannot_read_the_environment(tampered, run_dqg, files, tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    path = tampered(lambda config: config.update(vectors="${oc.env:SECRET}"))
    assert (
        run_dqg(
            "evaluate",
            f"checkpoint={path}",
            f"data.test={files['test']}",
            f"hydra.run.dir={tmp_path / 'out'}",
        )
        == 0
    )
    config = (tmp_path / "out" / "config.yaml").read_text()
    assert "${oc.env:SECRET}" in config and "hunter2" not in config


def test_one_trusted_name_is_not_a_text_to_search(tmp_path):
    stored = checkpoint.load(FORMAT_1 / "finished" / BEST)
    stored["dqg"]["config"]["graph"]["_target_"] = "my.Builder"
    torch.save(stored, tmp_path / "theirs.ckpt")
    assert dqg.load(tmp_path / "theirs.ckpt", trust="my").settings.graph["_target_"] == "my.Builder"
    with pytest.raises(dqg.DqgError, match="if you trust the package"):
        dqg.load(tmp_path / "theirs.ckpt", trust="my_builders")


@pytest.mark.parametrize(
    ("record", "offset", "bit"),
    [(b"PK\3\4", 30, 128), (b"PK\1\2", 10, 8), (b"PK\6\6", 50, 8)],
    ids=["a name", "the compression method", "the directory's position"],
)
def test_a_flipped_bit_in_the_archives_own_records_is_damage(record, offset, bit, tmp_path):
    content = bytearray((FORMAT_1 / "finished" / BEST).read_bytes())
    content[content.index(record) + offset] ^= bit
    (tmp_path / "flipped.ckpt").write_bytes(content)
    with pytest.raises(checkpoint.Damaged):
        checkpoint.load(tmp_path / "flipped.ckpt")


def test_a_failing_disk_is_not_damage(monkeypatch):
    def fail(archive):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("zipfile.ZipFile.testzip", fail)
    with pytest.raises(OSError, match="Input/output"):
        checkpoint.load(FORMAT_1 / "finished" / BEST)


@pytest.mark.parametrize("stored", [FORMAT_1, FORMAT_2])
def test_an_earlier_run_tells_the_size_of_its_training_graphs(stored, tmp_path):
    described = json.loads((stored / "finished" / "data.json").read_text())
    assert checkpoint.read(stored / "finished").training_nodes == described["train"]["nodes"]
    assert checkpoint.read(shutil.copy(stored / "finished" / BEST, tmp_path)).training_nodes is None
