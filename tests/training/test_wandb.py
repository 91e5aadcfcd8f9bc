"""The W&B logger, by what its offline runs hold."""

import json
import logging
import os
import signal
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pandas as pd
import pytest
import torch
import wandb
from omegaconf import OmegaConf
from PIL import Image
from pytorch_lightning import Trainer
from pytorch_lightning.demos.boring_classes import BoringModel
from pytorch_lightning.utilities import rank_zero_only
from wandb.proto.wandb_internal_pb2 import Record

from dqg.config.composing import CONF
from dqg.errors import DqgError
from dqg.report.tables import write_table
from dqg.training.components import build
from dqg.training.loggers import MetricsLogger, RunInfo
from dqg.training.wandb_results import SAMPLED_QUESTIONS

CONFIG = {"seed": 3, "model": {"attention": {"_target_": "dqg.Attention", "heads": 4}}}
AWKWARD = ["NA", "null", "-LRB-", "=1+1", "<b>Zoë</b>\u2028${seed}"]


def read_records(path):
    """A .wandb file is a LevelDB log: chunks with 7-byte headers, in blocks of 32 KiB."""
    data, at, pending = path.read_bytes(), 7, b""
    while at + 7 <= len(data):
        if (left := -at % 32768) < 7:
            at += left
        _, size, kind = struct.unpack_from("<IHB", data, at)
        pending += data[at + 7 : at + 7 + size]
        at += 7 + size
        if kind in (1, 4):  # a whole record, or its last chunk
            yield Record.FromString(pending)
            pending = b""


def read_offline_runs(folder):
    """What each attempt at the run in `folder` gave W&B, oldest first."""
    paths = sorted(folder.glob("wandb/offline-run-*/*.wandb"), key=os.path.getmtime)
    return [read_attempt(path) for path in paths if any(read_records(path))]


def read_attempt(path):
    records = list(read_records(path))

    def all_of(kind):
        return [getattr(record, kind) for record in records if record.HasField(kind)]

    def unpack(items):
        values = {}
        for item in items:
            *parents, last = item.nested_key or [item.key]
            inner = values
            for parent in parents:
                inner = inner.setdefault(parent, {})
            inner[last] = json.loads(item.value_json)
        return values

    history = [unpack(row.item) for row in all_of("history")]
    media = {key: value for row in history for key, value in row.items() if isinstance(value, dict)}
    files = path.parent / "files"
    return SimpleNamespace(
        run=all_of("run")[0],
        config=unpack(all_of("run")[0].config.update),
        history=history,
        axes={metric.glob_name: metric.step_metric for metric in all_of("metric")},
        summary=unpack(item for summary in all_of("summary") for item in summary.update),
        tables={
            key: json.loads((files / value["path"]).read_text(encoding="utf-8"))
            for key, value in media.items()
            if value["_type"] == "table-file"
        },
        pictures=[files / name for name in media.get("pictures", {}).get("filenames", [])],
        exit_code=next((record.exit_code for record in all_of("exit")), None),
        kinds={record.WhichOneof("record_type") for record in records},
    )


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch, caplog):
    """An empty home and working folder, no login, and W&B offline."""
    folder = tmp_path / "elsewhere"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("WANDB_", "XDG_", "NETRC")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.chdir(folder)
    caplog.set_level(logging.INFO, "dqg")
    return folder


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my run").mkdir()
    return tmp_path / "my run"


def make_logger(folder, id="abc123", **settings):
    config = OmegaConf.to_container(OmegaConf.load(CONF / "logger" / "wandb.yaml"), resolve=True)
    run = RunInfo(folder, id, "heads=4,seed=3", "heads", CONFIG)
    return build("logger", config | settings, run=run)


def log_once(logger):
    logger.save()
    logger.log_metrics({"val/bleu4": 1.0, "epoch": 0}, 5)
    logger.close(True)


def said(caplog, level):
    ours = [record for record in caplog.records if record.name.startswith("dqg")]
    return [record.getMessage() for record in ours if record.levelno == level]


def write_results(folder):
    (folder / "metrics.json").write_text('{"val/bleu4": 7.5, "test/bleu4": 6.5}')
    edges = pd.DataFrame({"label": AWKWARD, "change": [-0.5, None, 1, 2, 3]})
    for name in ("probes/edges", "explanations/fidelity", "explanations/links"):
        write_table(folder / f"{name}.csv", edges)
    (folder / "explanations" / "pictures").mkdir()
    Image.new("RGB", (4, 4)).save(folder / "explanations" / "pictures" / "0-question.png")
    context = [{"title": "A", "text": "One."}, {"title": "B", "text": "Two."}]
    example = {"id": "007", "context": context, "answer": "1791", "question": "NA"}
    line = json.dumps(example | {"prediction": AWKWARD[-1]}, ensure_ascii=False)
    (folder / "predictions.jsonl").write_text(f"{line}\n" * 60, encoding="utf-8")


class Curves(BoringModel):
    def on_train_start(self):
        self.found_wandb = (self.logger.run.folder / "wandb").exists()

    def on_validation_epoch_end(self):
        self.log("val/bleu4", torch.tensor(self.current_epoch + 1.0))

    def on_train_epoch_end(self):
        self.log("train/loss", 0.5)


def test_training_logs_its_config_and_curves(folder):
    logger, model = make_logger(folder, tags=["paper"], entity="lab"), Curves()
    Trainer(
        logger=[logger, MetricsLogger(folder)],
        accelerator="cpu",
        max_epochs=2,
        limit_train_batches=3,
        limit_val_batches=1,
        enable_checkpointing=False,
        enable_progress_bar=False,
    ).fit(model)
    logger.close(True)

    (found,) = read_offline_runs(folder)
    run = found.run
    assert model.found_wandb
    assert (run.run_id, run.display_name, run.run_group) == ("abc123", "heads=4,seed=3", "heads")
    assert (run.project, run.entity, list(run.tags)) == ("dqg", "lab", ["paper"])
    assert found.config.items() >= CONFIG.items()
    assert found.axes["*"] == "step"
    columns = ["step", "epoch", "train/loss", "val/bleu4"]
    curves = pd.DataFrame(found.history).groupby("step", as_index=False).last()[columns]
    assert curves.to_numpy().tolist() == [[2, 0, 0.5, 1], [5, 1, 0.5, 2]]
    assert (pd.read_csv(folder / "metrics.csv")[columns] == curves).all(axis=None)
    assert found.exit_code == 0


def test_closing_logs_the_results_and_writes_only_in_the_run_folder(folder, elsewhere, caplog):
    write_results(folder)
    environment = dict(os.environ)
    log_once(make_logger(folder))

    (found,) = read_offline_runs(folder)
    assert found.summary.items() >= {"val/bleu4": 7.5, "test/bleu4": 6.5}.items()
    assert set(found.tables) == {"tables/probes/edges", "tables/explanations/fidelity", "questions"}
    labels, changes = zip(*found.tables["tables/probes/edges"]["data"], strict=True)
    assert (list(labels), changes) == (AWKWARD, (-0.5, None, 1, 2, 3))
    assert found.tables["questions"] == {
        "columns": ["id", "context", "answer", "gold", "generated"],
        "data": [["007", "One.\nTwo.", "1791", "NA", AWKWARD[-1]]] * SAMPLED_QUESTIONS,
    }
    assert [Image.open(path).size for path in found.pictures] == [(4, 4)]
    assert not found.kinds & {"stats", "output", "output_raw"}
    assert not said(caplog, logging.WARNING)
    assert not list(elsewhere.iterdir())
    assert dict(os.environ) == environment


def test_a_resumed_run_keeps_its_id_and_curves_and_may_repeat_a_step(folder):
    first = make_logger(folder)
    first.save()
    for logger in (first, MetricsLogger(folder)):
        logger.log_metrics({"val/bleu4": 9.0}, 8)
    first.close(False)
    log_once(make_logger(folder))

    attempts = read_offline_runs(folder)
    assert [(found.run.run_id, found.exit_code) for found in attempts] == [
        ("abc123", 1),
        ("abc123", 0),
    ]
    assert [[row["step"] for row in found.history] for found in attempts] == [[8], [8, 5]]


def test_runs_in_one_process_stay_apart(tmp_path):
    for id in ("first", "second"):
        (tmp_path / id).mkdir()
        write_results(tmp_path / id)
        make_logger(tmp_path / id, id).close(True)
    for id in ("first", "second"):
        (found,) = read_offline_runs(tmp_path / id)
        assert found.run.run_id == id
        assert any(path.is_file() for path in (tmp_path / id / "wandb" / "data").rglob("*"))


@pytest.mark.parametrize("mode", [None, "online"])
def test_without_a_login_it_runs_offline_and_says_how_to_sync(
    folder, elsewhere, monkeypatch, caplog, capfd, mode
):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.delenv("WANDB_ERROR_REPORTING")
    init = wandb.init

    def offline_init(**options):
        assert options["mode"] == "offline"
        assert not wandb.env.error_reporting_enabled()
        return init(**options)

    monkeypatch.setattr(wandb, "init", offline_init)
    log_once(make_logger(folder, mode=mode))

    assert len(read_offline_runs(folder)) == 1
    (line,) = said(caplog, logging.INFO)
    assert line.endswith(f"wandb sync '{folder}/wandb'/offline-run-*")
    assert "wandb:" not in capfd.readouterr().err
    assert not list(elsewhere.iterdir())


@pytest.mark.parametrize("mode", ["online", "offline", "disabled"])
def test_with_a_login_it_follows_wandb_mode(folder, monkeypatch, mode):
    monkeypatch.setenv("WANDB_MODE", mode)
    monkeypatch.setattr(wandb, "login", Mock(return_value=True))
    monkeypatch.setattr(wandb, "init", Mock())
    log_once(make_logger(folder))
    assert wandb.init.call_args.kwargs.items() >= {"mode": mode, "resume": "allow"}.items()


def test_disabled_writes_nothing(folder, caplog):
    write_results(folder)
    log_once(make_logger(folder, mode="disabled"))
    assert not read_offline_runs(folder)
    assert not said(caplog, logging.WARNING)


@pytest.mark.parametrize("call", ["init", "Run.log", "Run.finish"])
def test_a_failure_costs_one_warning(folder, monkeypatch, caplog, call):
    monkeypatch.setattr(f"wandb.{call}", Mock(side_effect=RuntimeError("out of\norder")))
    logger = make_logger(folder)
    logger.log_metrics({"val/bleu4": 0.5}, 2)
    log_once(logger)

    (warning,) = said(caplog, logging.WARNING)
    assert warning.endswith("out of order")
    assert wandb.run is None
    assert "WANDB_DATA_DIR" not in os.environ


def test_an_unreadable_table_leaves_the_others(folder, caplog):
    write_results(folder)
    (folder / "probes" / "edges.csv").write_text("")
    log_once(make_logger(folder))
    (found,) = read_offline_runs(folder)
    assert set(found.tables) == {"tables/explanations/fidelity", "questions"}
    assert len(said(caplog, logging.WARNING)) == 1


def test_a_run_that_never_began_writes_nothing(folder):
    make_logger(folder).close(False)
    assert not list(folder.iterdir())


def test_other_ranks_write_nothing(folder, monkeypatch):
    monkeypatch.setattr(rank_zero_only, "rank", 1)
    log_once(make_logger(folder))
    assert not list(folder.iterdir())


def test_an_unknown_mode_is_refused(folder):
    with pytest.raises(DqgError, match=r"logger\.mode=ofline"):
        make_logger(folder, mode="ofline")


@pytest.mark.slow
def test_training_does_not_import_wandb():
    code = "import sys, dqg.cli.train, dqg.training.wandb_logger; print('wandb' in sys.modules)"
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "False\n"


def test_a_resumed_run_continues_its_wandb_run(run_dqg, train_arguments, tmp_path, monkeypatch):
    recipe = [
        "logger=[wandb,tensorboard]",
        "analysis=quick",
        "analysis.epoch_explain_examples=1",
        "analysis.pictures=1",
    ]
    command = train_arguments(tmp_path / "run", *recipe, "analysis.control_draws=1")
    with monkeypatch.context() as patch:
        patch.setattr(
            "dqg.training.speed.Speed.on_validation_end",
            lambda *_: signal.raise_signal(signal.SIGTERM),
        )
        assert run_dqg(*command) == 143
    assert run_dqg(*command) == 0
    first, second = read_offline_runs(tmp_path / "run")
    assert (
        first.run.run_id
        == second.run.run_id
        == json.loads((tmp_path / "run" / "run.json").read_text())["id"]
    )
    assert {row["epoch"] for row in second.history if "val/bleu4" in row} >= {1}
    assert any(key.startswith("probes/without_") for row in second.history for key in row)
    assert "test/bleu4" in second.summary and second.pictures and "tables/slices" in second.tables
    assert any((tmp_path / "run" / "tensorboard").glob("events.*"))


@pytest.mark.slow
def test_a_sweeps_jobs_are_grouped_and_named_by_their_overrides(run_dqg, train_arguments, tmp_path):
    _, _, *settings = train_arguments(None, "logger=wandb", "task=selection", "seed=0,1")
    assert run_dqg("train", "-m", f"hydra.sweep.dir={tmp_path / 'seeds'}", *settings) == 0
    runs = [read_offline_runs(tmp_path / "seeds" / job)[0].run for job in "01"]
    assert [(run.run_group, run.display_name) for run in runs] == [
        ("seeds", "seed=0"),
        ("seeds", "seed=1"),
    ]
    assert runs[0].run_id != runs[1].run_id
