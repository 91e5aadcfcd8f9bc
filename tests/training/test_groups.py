"""The optimiser, scheduler, callbacks, loggers and Trainer that a command line names."""

import json
import math

import pandas as pd
import pytest
import pytorch_lightning as pl
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dqg.training.loggers import MetricsLogger

BRIEF = ("task=selection", "trainer.log_every_n_steps=1")
MINE = """
import pytorch_lightning as pl

class Count(pl.Callback):
    def __init__(self, by):
        self.by = 1 / by

    def on_validation_epoch_end(self, trainer, module):
        module.log("mine", self.by)
"""


@pytest.fixture
def my_package(tmp_path, monkeypatch):
    (tmp_path / "my_callbacks.py").write_text(MINE)
    monkeypatch.syspath_prepend(tmp_path)


def curves(run):
    return pd.read_csv(run / "metrics.csv")


def test_adamw_follows_a_cosine_after_its_warm_up(train_run):
    named = ["optimizer=adamw", "optimizer.weight_decay=0.5", "scheduler=cosine"]
    run = train_run(*BRIEF, *named, "optimizer.warmup_steps=4")
    cosine = [0.001 * (1 + math.cos(math.pi * step / 12)) / 2 for step in range(12)]
    expected = [rate * min(1, (step + 1) / 4) for step, rate in enumerate(cosine)]
    assert curves(run)["lr-AdamW"].tolist() == pytest.approx(expected, rel=1e-5)
    (optimizer,) = torch.load(run / "checkpoints" / "last.ckpt")["optimizer_states"]
    assert optimizer["param_groups"][0]["weight_decay"] == 0.5


def test_any_optimiser_and_scheduler_can_be_named(train_run):
    halving = ["_target_=torch.optim.lr_scheduler.ExponentialLR", "gamma=0.5", "interval=epoch"]
    named = ["optimizer._target_=torch.optim.RMSprop", *(f"scheduler.{key}" for key in halving)]
    assert curves(train_run(*BRIEF, *named))["lr-RMSprop"].tolist() == [1e-3] * 6 + [5e-4] * 6


def test_each_step_logs_its_loss_terms_and_the_norm_before_clipping(train_run, monkeypatch):
    losses, norms = [], []

    def note_norm(callback, trainer, module, optimizer):
        norms.append(float(torch.nn.utils.get_total_norm([w.grad for w in module.parameters()])))

    monkeypatch.setattr("dqg.training.Speed.on_before_optimizer_step", note_norm)
    monkeypatch.setattr(
        "dqg.training.Speed.on_before_backward", lambda *a: losses.append(a[-1].item())
    )
    typed = ["trainer.log_every_n_steps=2", "trainer.gradient_clip_val=0.01"]
    logged = curves(train_run(*typed, "loss.label_smoothing=0.1", "trainer.max_epochs=1"))
    assert logged["step"].tolist() == [2, 4, 6]
    assert logged["train/grad_norm"].tolist() == pytest.approx(norms[1::2], rel=1e-4)
    assert logged["train/loss_step"].tolist() == pytest.approx(losses[1::2], rel=1e-4)
    weights = {"nll": 0.9, "smoothing": 0.1, "coverage": 0.4, "selection": 1}
    total = sum(weight * logged[f"train/loss_{name}_step"] for name, weight in weights.items())
    assert total.tolist() == pytest.approx(losses[1::2], rel=1e-4)


def test_several_loggers_and_a_callback_run_beside_metrics_csv(train_run, my_package):
    mine = ["+callbacks.mine._target_=my_callbacks.Count", "+callbacks.mine.by=4"]
    loggers = ["logger=tensorboard", "+logger.plain._target_=pytorch_lightning.loggers.CSVLogger"]
    run = train_run(*BRIEF, *mine, *loggers)
    assert curves(run)["mine"].dropna().tolist() == [0.25, 0.25]
    expected = curves(run)["train/loss_step"].dropna().tolist()
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    assert [each.value for each in events.Scalars("train/loss_step")] == pytest.approx(
        expected, 1e-5
    )
    plain = pd.read_csv(run / "lightning_logs" / "version_0" / "metrics.csv")
    assert plain["train/loss_step"].dropna().tolist() == pytest.approx(expected, 1e-5)
    scores = json.loads((run / "metrics.json").read_text())
    assert events.Scalars("test/loss")[0].value == pytest.approx(scores["test/loss"])


def test_a_users_failing_class_keeps_its_traceback(run_dqg, train_arguments, my_package, tmp_path):
    mine = ["+callbacks.mine._target_=my_callbacks.Count", "+callbacks.mine.by=0"]
    with pytest.raises(ZeroDivisionError):
        run_dqg(*train_arguments(tmp_path / "run", *mine))


def test_overfit_batches_repeats_one_batch_and_scores_every_example(train_run, monkeypatch):
    seen = set()
    monkeypatch.setattr(
        "dqg.training.Speed.on_train_batch_start", lambda *a: seen.add(tuple(a[3].positions))
    )
    monkeypatch.setattr("dqg.training.data.SCORING_BATCH_SIZE", 5)
    run = train_run(*BRIEF, "+trainer.overfit_batches=1")
    assert len(seen) == 1 and len(curves(run)) == 2
    for name, examples in (("predictions.valid.jsonl", 13), ("predictions.jsonl", 11)):
        assert len((run / name).read_text().splitlines()) == examples


def test_fast_dev_run_scores_every_example(train_run, monkeypatch):
    monkeypatch.setattr("dqg.training.data.SCORING_BATCH_SIZE", 5)
    run = train_run(*BRIEF, "trainer.fast_dev_run=true")
    assert len((run / "predictions.jsonl").read_text().splitlines()) == 11


def test_an_interval_longer_than_an_epoch_counts_across_epochs(train_run):
    run = train_run(*BRIEF, "trainer.max_epochs=3", "trainer.val_check_interval=8", "patience=9")
    assert curves(run).dropna(subset="val/loss")["step"].tolist() == [8, 16, 18]


def test_a_log_file_gets_the_device_and_the_time_left(train_run, caplog):
    train_run(*BRIEF, "callbacks.progress.seconds=0")
    assert "Device: cpu (1 threads); precision: 32-true" in caplog.text
    assert "epoch 2, step 7 of 12, 00:0" in caplog.text and "test, batch 1 of 1" in caplog.text


def test_metrics_csv_is_appended_to_and_cut_back_on_resuming(tmp_path, monkeypatch):
    logger = MetricsLogger(tmp_path)
    for step, figures in ((1, {"a": 1}), (2, {"a": 2}), (2, {"b": 3})):
        logger.log_metrics(figures, step)
    with monkeypatch.context() as patch:  # Reading the file would cost more as it grows.
        patch.delattr("dqg.training.loggers.read_curves")
        logger.log_metrics({"a": 4}, 3)
        logger.log_metrics({"b": 5}, 4)
    assert logger.path.read_text().split() == ["step,a,b", "1,1,", "2,2,3", "3,4,", "4,,5"]
    MetricsLogger(tmp_path).log_metrics({"a": 6}, 3)
    assert logger.path.read_text().split() == ["step,a,b", "1,1,", "2,2,3", "3,6,"]


def test_lightnings_own_early_stopping_replaces_patience(train_run):
    stopping = {"_target_": "pytorch_lightning.callbacks.EarlyStopping", "monitor": "val/loss"}
    typed = [f"+callbacks.stop.{key}={value}" for key, value in stopping.items()]
    run = train_run(*BRIEF, *typed, "optimizer.lr=1e-30", "trainer.max_epochs=9")
    epochs = json.loads((run / "metrics.json").read_text())["train/epochs"]
    assert epochs == 1 + pl.callbacks.EarlyStopping("val/loss").patience
