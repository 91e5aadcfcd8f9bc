"""dqg's module, data module and callbacks under a Trainer that the user makes."""

import json
import signal
from pathlib import Path

import pandas as pd
import pytest
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import (
    EarlyStopping,
    EMAWeightAveraging,
    GradientAccumulationScheduler,
    LearningRateMonitor,
    ModelCheckpoint,
)
from pytorch_lightning.loggers import CSVLogger
from pytorch_lightning.tuner import Tuner
from torch.testing import assert_close

import dqg
from dqg.runs import checkpoint
from dqg.runs.names import BEST, LAST
from dqg.training import Explaining, GraphDataModule, Probing, QuestionModule
from dqg.training.loaders import parts_of

RECIPE = ("optimizer.warmup_steps=3", "optimizer.lr=0.01", "task=selection")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Stop(pl.Callback):
    def on_train_batch_end(self, trainer, *_):
        if trainer.global_step == 8:
            signal.raise_signal(signal.SIGTERM)


def make_trainer(**arguments):
    usual = {"max_epochs": 2, "accelerator": "cpu", "enable_progress_bar": False}
    return pl.Trainer(**usual | {"enable_model_summary": False} | arguments)


def fit(settings, ckpt_path=None, **arguments):
    data, trainer = GraphDataModule(settings), make_trainer(**arguments)
    trainer.fit(QuestionModule(settings, data.vocabulary), data, ckpt_path=ckpt_path)
    return trainer, data


def same_weights(one, other):
    assert_close(checkpoint.read(one).weights, checkpoint.read(other).weights, atol=0, rtol=0)


@pytest.fixture(scope="module")
def by_command(train_run):
    return train_run(*RECIPE)


def test_a_script_trains_and_scores_as_the_command_does(compose, trained):
    brief = ["analysis.epoch_explain_examples=1", "analysis.control_draws=1", "analysis.pictures=0"]
    settings = compose(
        "model=multihead", "heads=2", "optimizer.lr=0.01", "patience=6", "analysis=quick", *brief
    )
    trainer, data = fit(settings, max_epochs=6, callbacks=[Probing(), Explaining()])
    path = trainer.checkpoint_callback.best_model_path
    same_weights(path, trained)

    (scores,) = trainer.test(QuestionModule.load_from_checkpoint(path), data, verbose=False)
    expected = json.loads((trained / "metrics.json").read_text())
    assert scores["test/bleu4"] == pytest.approx(expected["test/bleu4"])
    assert scores["test/loss"] == pytest.approx(expected["test/loss"])
    assert {"epochs.csv", "edges.csv"} <= {f.name for f in Path(trainer.log_dir).glob("probes/*")}

    lines = [line for batch in trainer.predict(datamodule=data, ckpt_path="best") for line in batch]
    stored = map(json.loads, (trained / "predictions.jsonl").read_text().splitlines())
    assert [line["prediction"] for line in lines] == [line["prediction"] for line in stored]
    question = dqg.load(path).generate(lines[0]["context"], lines[0]["answer"])
    assert question.text == lines[0]["prediction"]


def test_validate_after_fit_scores_the_module_that_it_is_given(compose):
    settings = compose(*RECIPE)
    trainer, data = fit(settings)
    after, fresh = (
        each.validate(QuestionModule(settings, data.vocabulary), data, verbose=False)
        for each in (trainer, make_trainer())
    )
    assert after == fresh


@pytest.mark.parametrize("weights_only", [True, False])
def test_the_users_own_checkpoint_holds_the_weights_that_were_scored(
    compose, by_command, weights_only
):
    own = ModelCheckpoint(
        "own", monitor="val/selection_ap", mode="max", save_weights_only=weights_only
    )
    trainer, _ = fit(compose(*RECIPE), callbacks=[own])
    assert trainer.checkpoint_callbacks == [own]
    same_weights(own.best_model_path, by_command)


@pytest.mark.parametrize("every", [{"every_n_train_steps": 4}, {"every_n_epochs": 1}], ids=str)
def test_the_users_own_checkpoint_resumes_exactly(compose, by_command, every):
    fit(compose(*RECIPE), callbacks=[ModelCheckpoint("own", save_top_k=-1, **every)])
    trainer, _ = fit(compose(*RECIPE), ckpt_path=min(Path("own").iterdir()))
    same_weights(trainer.checkpoint_callback.last_model_path, by_command / LAST)


def test_a_signal_saves_and_the_script_resumes_exactly(compose, by_command):
    with pytest.raises(SystemExit, match="143"):
        fit(compose(*RECIPE), callbacks=[Stop()], logger=False)
    trainer, _ = fit(compose(*RECIPE), ckpt_path=LAST, logger=False)
    same_weights(LAST, by_command / LAST)
    same_weights(trainer.checkpoint_callback.best_model_path, by_command)


def test_a_second_script_keeps_the_first_ones_checkpoints(compose):
    trainers = [fit(compose(*RECIPE), logger=False, max_epochs=1)[0] for _ in range(2)]
    names = [Path(trainer.checkpoint_callback.best_model_path).name for trainer in trainers]
    assert names == ["best.ckpt", "best-v1.ckpt"]


def test_patience_holds_unless_the_user_brings_early_stopping(compose):
    settings = compose("task=selection", "optimizer.lr=1e-30", "patience=1")
    brief = {"max_epochs": 9, "limit_train_batches": 1}
    assert fit(settings, **brief)[0].current_epoch == 2
    own = EarlyStopping("val/selection_ap", patience=3, mode="max")
    assert fit(settings, callbacks=[own], **brief)[0].current_epoch == 4


def test_the_logged_rate_is_the_one_that_lightnings_monitor_sees(compose):
    ours, theirs = CSVLogger("ours"), LearningRateMonitor("step")
    fit(compose(*RECIPE), logger=ours, log_every_n_steps=1, max_epochs=1)
    fit(compose(*RECIPE), callbacks=[theirs], log_every_n_steps=1, max_epochs=1)
    logged = pd.read_csv(Path(ours.log_dir, "metrics.csv"))["lr-Adam"].dropna().tolist()
    assert logged == pytest.approx(theirs.lrs["lr-Adam"])
    assert logged == pytest.approx([0.01 / 3, 0.02 / 3, 0.01, 0.01, 0.01, 0.01])


def test_the_learning_rate_finder_sets_the_rate_and_changes_nothing_else(compose, train_run):
    settings = compose("task=selection")
    data, trainer = GraphDataModule(settings), make_trainer(max_epochs=3)
    module = QuestionModule(settings, data.vocabulary)
    found = Tuner(trainer).lr_find(module, data, min_lr=1e-4, num_training=16).suggestion()
    assert module.settings.optimizer.lr == found != settings.optimizer.lr
    trainer.fit(module, data)
    expected = train_run("task=selection", f"optimizer.lr={found!r}", "trainer.max_epochs=3")
    same_weights(trainer.checkpoint_callback.last_model_path, expected / LAST)


def test_a_subclass_with_its_own_arguments_loads(by_command):
    class Mine(QuestionModule):
        def __init__(self, settings, vocabulary, scale):
            super().__init__(settings, vocabulary)
            self.scale = scale

    module = Mine.load_from_checkpoint(by_command / BEST, scale=2, labels="released")
    assert (module.scale, module.settings.labels) == (2, "released")
    assert_close(module.network.state_dict(), checkpoint.read(by_command).weights)


def test_a_stored_optimiser_needs_trust(by_command):
    stored = checkpoint.load(by_command / BEST)
    stored["dqg"]["config"]["optimizer"]["_target_"] = "dqg.files.write_text"
    torch.save(stored, "theirs.ckpt")
    with pytest.raises(dqg.DqgError, match="if you trust"):
        QuestionModule.load_from_checkpoint("theirs.ckpt")


def test_data_or_a_checkpoint_of_another_kind_is_refused(compose, by_command):
    module = QuestionModule.load_from_checkpoint(by_command / BEST)
    with pytest.raises(dqg.DqgError, match="the data has edges=none, and the module edges=parsed"):
        make_trainer().test(module, GraphDataModule(compose("edges=none")))
    data = GraphDataModule(settings := compose(*RECIPE, "edges=none"))
    with pytest.raises(dqg.DqgError, match="the checkpoint has edges=parsed"):
        make_trainer().test(QuestionModule(settings, data.vocabulary), data, by_command / BEST)
    data = GraphDataModule(settings := compose(*RECIPE, "vocabulary.max_words=20"))
    with pytest.raises(dqg.DqgError, match="another vocabulary"):
        make_trainer().test(QuestionModule(settings, data.vocabulary), data, by_command / BEST)


def test_a_loader_serves_only_the_module_that_it_suits(compose, by_command, files):
    settings, module = compose(*RECIPE), QuestionModule.load_from_checkpoint(by_command / BEST)
    data = GraphDataModule(settings)
    by_loader = make_trainer().test(module, data.test_dataloader(), verbose=False)
    assert by_loader == make_trainer().test(module, data, verbose=False)

    swapped = GraphDataModule(
        compose(*RECIPE, f"data.train={files['test']}", f"data.test={files['train']}")
    )
    with pytest.raises(dqg.DqgError, match="doesn't spell with the module's vocabulary"):
        make_trainer().test(module, swapped.test_dataloader())
    swapped.vocabulary = module.vocabulary
    with pytest.raises(dqg.DqgError, match="examples that the module was trained on"):
        make_trainer().test(module, swapped.test_dataloader())


def test_the_users_own_averaging_resumes_exactly(compose):
    unbroken, _ = fit(compose(*RECIPE), callbacks=[EMAWeightAveraging(decay=0.9)])
    with pytest.raises(SystemExit):
        fit(compose(*RECIPE), callbacks=[EMAWeightAveraging(decay=0.9), Stop()], logger=False)
    fit(compose(*RECIPE), LAST, callbacks=[EMAWeightAveraging(decay=0.9)], logger=False)
    same_weights(BEST, unbroken.checkpoint_callback.best_model_path)


def test_growing_accumulation_ends_no_epoch_early(compose):
    growing = GradientAccumulationScheduler({0: 1, 1: 3})
    assert (
        fit(compose(*RECIPE, "patience=9"), callbacks=[growing], max_epochs=5)[0].current_epoch == 5
    )


@pytest.mark.parametrize("words_per_pass", [10**6, 100], ids=["kept", "recomputed"])
def test_a_batch_in_parts_has_the_gradient_of_the_whole(compose, monkeypatch, words_per_pass):
    class Watch(pl.Callback):
        def on_train_batch_start(self, trainer, module, batch, index):
            self.parts = len(parts_of(batch))

        def on_before_optimizer_step(self, trainer, module, optimizer):
            self.gradients = {name: w.grad.clone() for name, w in module.named_parameters()}

    kinds = ("backbone.", "backbone.word_", "backbone.readout_", "nodes.", "nodes.attention_")
    settings, whole, split = compose(*(f"{kind}dropout=0" for kind in kinds)), Watch(), Watch()
    brief = {"max_steps": 1, "limit_val_batches": 0, "enable_checkpointing": False}
    fit(settings, callbacks=[whole], **brief)
    monkeypatch.setattr("dqg.data.sampling.WORDS_PER_PASS", 100)
    monkeypatch.setattr("dqg.data.sampling.WORDS_PER_EXAMPLE", 10)
    monkeypatch.setattr("dqg.training.module.WORDS_PER_PASS", words_per_pass)
    fit(settings, callbacks=[split], **brief)
    assert whole.parts == 1 < split.parts
    assert_close(split.gradients, whole.gradients, atol=1e-6, rtol=1e-4)
