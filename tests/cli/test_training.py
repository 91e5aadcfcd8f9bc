import json
import re
from importlib import metadata
from pathlib import Path

import hydra
import pytest
import yaml

import dqg
from dqg.config.composing import CONF
from dqg.data.cache import GraphCache

MANUAL = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text("utf-8")


@pytest.fixture
def refusal(run_dqg, tmp_path, monkeypatch, capsys):
    """The error of a command that must neither reach its data nor leave a folder."""
    monkeypatch.setattr(GraphCache, "prepare", lambda *_: pytest.fail("the data was read"))

    def run(typed, command="train"):
        error = run_dqg(command, f"hydra.run.dir={tmp_path / 'run'}", *typed.split())
        assert "\n" not in error
        assert not capsys.readouterr().err
        assert not (tmp_path / "run").exists()
        return error

    return run


@pytest.mark.parametrize(
    "typed",
    [
        "model=original heads=8",
        "model=original +heads=8",
        "modle=multihead",
        "+sead=1",
        "optimizer.rate=1",
        "+optimizer.rate=1",
        "+search.beam=1",
        "+backbone.size=1",
        "+model.attention.heads=8",
        "+graph.parsr=x",
        "+logger.nam=x",
        "trainer.max_epoch=1",
        "optimizer=adamw optimizer.momentum=0.9",
        "scheduler.gamma=0.5",
        "scheduler=cosine scheduler.gamma=0.5",
        "scheduler=cosine optimizer.plateau_decay=0.5",
        "callbacks.speed.pace=1",
        "logger=tensorboard logger.name=x",
        "trainer.enable_checkpointing=false",
        "model=rgcn nodes.attention_dropout=0",
        "trainer.limit_test_batches=1",
        "analysis.gnnexplainer.epoks=1",
        "task=selection search.beams=2",
        "task=generation loss.selection=2",
        "model=ggnn nodes.attention_dropout=0",
        "model=no_graph task=generation nodes.size=8",
        "data=files data.train=a data.valid=b data.valid_share=0.2",
    ],
)
def test_a_setting_that_nothing_reads_is_refused_by_name(refusal, typed):
    key = typed.split()[-1].lstrip("+").partition("=")[0]
    assert f"nothing reads the setting '{key}'" in refusal(typed)


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("model=multihed", "multihead"),
        ("model=multihead heads=0", "model.attention.heads=0"),
        ("model=no_graph edges=full", "edges=full"),
        ("task=both", "task=both"),
        ("~backbone.dropout", "'dropout'"),
        ("trainer.accelerator=abacus", "abacus"),
        ("optimizer.weight_decay=-1", "weight_decay"),
        ("optimizer._target_=torch.optim.Adan", "cannot be imported"),
        ("+callbacks.mine._target_=collections.Counter", "no pytorch_lightning Callback"),
        ("trainer.precision=bf16-true", "scores need 32-bit weights"),
        ("trainer.strategy=ddp_spawn", "use ddp"),
        ("init_from=absent", "absent: no such checkpoint"),
        ("data=files data.train=a +data.columns.anser=b", "anser"),
        ("+data.trian=a", "data.trian"),
        ("modle=multihead", "did you mean model?"),
        ("heads=8", "without model=multihead"),
        ("data.train=a.jsonl", "without data=files"),
        ("outputs/mine", "such as checkpoint=RUN"),
        ("launcher=slurm", "without -m"),
        ("data=files data.train=données.csv", "'data.train=données.csv' as KEY=VALUE"),
    ],
)
def test_a_bad_value_is_refused_in_one_line(refusal, typed, named):
    assert named in refusal(typed)


def test_a_folder_that_would_stay_unused_is_refused(run_dqg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "without -m" in run_dqg("train", "hydra.sweep.dir=mine")
    assert "name it with hydra.sweep.dir" in run_dqg("train", "-m", "hydra.run.dir=mine")


def test_a_key_of_ones_own_may_be_read_by_another(make_settings):
    assert make_settings("+split=3", "seed=${split}").seed == 3


def test_prepare_checks_settings_as_train_does(refusal):
    assert "'backbone.size'" in refusal("+backbone.size=1", "prepare")


def test_prepare_only_builds_the_graphs(run_dqg, train_arguments, files, tmp_path):
    changes = (f"cache_dir={tmp_path / 'cache'}", f"data.train={files['test']}", "data.test=null")
    assert run_dqg("prepare", *train_arguments(tmp_path / "run", *changes)[1:]) == 0
    assert len(list((tmp_path / "cache").glob("*.arrow"))) == 2
    assert not (tmp_path / "run").exists()


def test_compose_checks_as_the_command_does_and_finds_ones_own_files(tmp_path):
    (tmp_path / "optimizer").mkdir()
    (tmp_path / "optimizer" / "mine.yaml").write_text("{_target_: torch.optim.RAdam, eps: 0.1}")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):  # a user's own application
        settings = dqg.compose("optimizer=mine", "trainer.max_steps=3", config_dir=tmp_path)
        assert hydra.compose("optimizer/mine").optimizer.eps == 0.1
    assert (settings.optimizer.eps, settings.trainer["max_steps"]) == (0.1, 3)
    with pytest.raises(dqg.DqgError, match=r"nothing reads the setting 'search\.beams'"):
        dqg.compose("task=selection", "search.beams=2")


def test_version(run_dqg, capsys):
    assert run_dqg("--version") == 0
    assert capsys.readouterr().out == f"dqg {metadata.version('dqg')}\n"


def test_help_lists_the_groups_and_settings(run_dqg, capsys):
    assert run_dqg("train", "--help") == 0
    shown = capsys.readouterr().out
    assert "multihead" in shown
    assert "batch_size" in shown


@pytest.mark.slow
def test_the_papers_comparison_is_one_sweep(run_dqg, train_arguments, tmp_path):
    sweep = ("experiment=original,heads4,heads8", "trainer.max_epochs=1", "test=false")
    arguments = train_arguments("unused", *sweep, f"hydra.sweep.dir={tmp_path}")
    assert run_dqg(*arguments, "--multirun") == 0
    configs = [yaml.safe_load((tmp_path / job / "config.yaml").read_text()) for job in "012"]
    assert [config["model"]["attention"].get("heads") for config in configs] == [None, 4, 8]
    assert all(config["backbone"]["word_features"] == [] for config in configs)
    assert all(json.loads((tmp_path / job / "metrics.json").read_text()) for job in "012")


def test_the_manual_names_every_setting():
    for file in ("config.yaml", "trained.yaml", "backbone/gru.yaml"):
        for key in re.findall(r"^ *([a-z]\w*):", (CONF / file).read_text(), re.MULTILINE):
            assert key == "defaults" or re.search(rf"[`.]{key}[`.]", MANUAL), key
