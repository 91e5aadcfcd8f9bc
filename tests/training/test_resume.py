"""Interruptions and faults: nothing is lost, and the same command carries on."""

import json
import resource
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

import dqg
from dqg.runs import checkpoint
from dqg.runs.names import BEST, BEST_VALIDATION, LAST
from dqg.training.module import QuestionModule
from dqg.training.workers import WORKERS

# Six batches an epoch. Under "stops early", the rate decays and patience runs out.
RECIPES = {
    "joint": ["trainer.max_epochs=3"],
    "stops early": ["task=selection", "trainer.max_epochs=30", "optimizer.lr=0.2"],
    "accumulates": ["trainer.max_epochs=2", "trainer.accumulate_grad_batches=4"],
    "cosine, with plans": [
        "optimizer=adamw",
        "scheduler=cosine",
        "optimizer.warmup_steps=3",
        "plans.share=0.5",
    ],
    "long interval": ["trainer.max_epochs=3", "trainer.val_check_interval=8"],
    "analyses": [
        "task=selection",
        "analysis=quick",
        "analysis.epoch_explain_examples=1",
        "analysis.control_draws=1",
        "analysis.pictures=0",
    ],
}


def before_steps(monkeypatch, act):
    step = QuestionModule.training_step

    def training_step(self, batch):
        return step(self, batch) * (act(self) or 1)

    monkeypatch.setattr(QuestionModule, "training_step", training_step)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.name != ".lock"}


@pytest.fixture
def interrupted(run_dqg, train_arguments, tmp_path, monkeypatch):
    """The command of a run that was stopped in its second epoch."""
    command = train_arguments(tmp_path)
    with monkeypatch.context() as patch:
        before_steps(patch, lambda m: m.global_step == 8 and signal.raise_signal(signal.SIGINT))
        assert run_dqg(*command) == 130
    return command


@pytest.mark.parametrize(
    ("recipe", "steps_per_start"),
    [
        ("joint", 5),
        ("stops early", 7),
        ("accumulates", 3),
        ("analyses", 5),
        ("cosine, with plans", 5),
        ("long interval", 5),
    ],
)
def test_a_run_resumed_again_and_again_ends_bit_identical(
    run_dqg,
    train_arguments,
    train_run,
    assert_same_run,
    tmp_path,
    monkeypatch,
    recipe,
    steps_per_start,
):
    recipe = [*RECIPES[recipe], "trainer.log_every_n_steps=2"]
    unbroken = train_run(*recipe)
    steps = []

    def stop_now_and_then(module):
        steps.append(module.global_step)
        if len(steps) % steps_per_start == 0:
            signal.raise_signal(signal.SIGTERM)

    before_steps(monkeypatch, stop_now_and_then)
    command = train_arguments(tmp_path, *recipe)
    statuses = [run_dqg(*command)]
    while statuses[-1] == 143:
        statuses.append(run_dqg(*command))
    assert statuses[-1] == 0 and len(statuses) > 2

    assert_same_run(tmp_path, unbroken)
    epochs = json.loads((tmp_path / "metrics.json").read_text())["train/epochs"]
    assert len(steps) == 6 * epochs < 6 * 30
    for history in unbroken.glob("*/epochs.csv"):
        assert (tmp_path / history.relative_to(unbroken)).read_text() == history.read_text()


@pytest.mark.parametrize("crash_at", [6, 11])  # an epoch's first and last step
def test_the_timer_saves_a_run_that_crashes(
    run_dqg, train_arguments, train_run, assert_same_run, tmp_path, monkeypatch, crash_at
):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        before_steps(patch, lambda module: 0 / (module.global_step - crash_at))
        run_dqg(*train_arguments(tmp_path, "checkpoint_minutes=0"))
    progress = checkpoint.load(tmp_path / LAST)["progress"]
    assert (progress["epoch"], progress["batch"]) == divmod(crash_at, 6)
    assert run_dqg(*train_arguments(tmp_path)) == 0
    assert_same_run(tmp_path, train_run())


def test_loader_processes_resume_at_the_right_batch(
    run_dqg, interrupted, train_run, assert_same_run, tmp_path, monkeypatch
):
    unbroken = train_run()
    monkeypatch.setitem(WORKERS, "cpu", 1)  # as on a GPU, where they read ahead
    assert run_dqg(*interrupted) == 0
    assert_same_run(tmp_path, unbroken)


def test_the_steps_before_max_steps_are_validated(train_run):
    curves = pd.read_csv(train_run("trainer.max_steps=8") / "metrics.csv")
    assert list(curves.dropna(subset="val/loss")["step"]) == [6, 8]


def test_a_finished_run_is_left_alone_and_records_its_making(run_dqg, train_arguments, tmp_path):
    assert run_dqg(*train_arguments(tmp_path, "seed=3")) == 0
    before = snapshot(tmp_path)
    assert run_dqg(*train_arguments(tmp_path, "seed=3")) == 0
    assert "already holds a run with seed=3" in run_dqg(*train_arguments(tmp_path, "seed=4"))
    assert snapshot(tmp_path) == before
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["seed"], record["format_version"], record["finished"]) == (3, 2, True)
    assert {"python", "torch", "spacy"} <= record["packages"].keys() and "commit" in record
    assert len(set(record["data"].values())) == 3


def test_other_data_under_the_same_name_is_another_run(run_dqg, train_arguments, files, tmp_path):
    valid = tmp_path / "valid.jsonl"
    shutil.copy(files["valid"], valid)
    command = train_arguments(tmp_path / "run", f"data.valid={valid}", "trainer.max_epochs=1")
    assert run_dqg(*command) == 0
    shutil.copy(files["test"], valid)
    assert "other data" in run_dqg(*command)


def test_another_start_of_the_same_name_is_another_run(run_dqg, train_arguments, trained, tmp_path):
    first, second = (shutil.copytree(trained, tmp_path / seed / "start") for seed in "01")
    command = train_arguments(
        tmp_path / "run", "model=multihead", "heads=2", "trainer.max_epochs=0"
    )
    assert run_dqg(*command, f"init_from={first}") == 0
    assert "already holds a run with init_from" in run_dqg(*command, f"init_from={second}")


def test_other_titles_make_another_run(run_dqg, train_arguments, files, tmp_path):
    valid, lines = tmp_path / "valid.jsonl", Path(files["valid"]).read_text().splitlines()
    valid.write_text("\n".join(lines))
    command = train_arguments(tmp_path / "run", f"data.valid={valid}", "trainer.max_epochs=0")
    assert run_dqg(*command) == 0
    first = json.loads(lines[0])
    first["context"][0]["title"] = "Another Title"
    valid.write_text("\n".join([json.dumps(first), *lines[1:]]))
    assert "other titles" in run_dqg(*command)


def test_a_resumed_run_keeps_its_precision_on_other_hardware(
    run_dqg, train_arguments, tmp_path, monkeypatch
):
    command = train_arguments(tmp_path, "trainer.precision=auto", "trainer.max_epochs=1")
    used = []
    before_steps(
        monkeypatch,
        lambda m: (
            used.append(m.trainer.precision)
            or (len(used) == 2 and signal.raise_signal(signal.SIGTERM))
        ),
    )
    for has_bf16, status in ((False, 143), (True, 0)):
        monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda has=has_bf16: has)
        assert run_dqg(*command) == status
    assert used == ["32-true"] * 6


def test_a_folder_in_use_or_of_a_newer_format_is_refused(run_dqg, interrupted, tmp_path):
    with FileLock(tmp_path / ".lock"):
        assert "in use by another process" in run_dqg(*interrupted)
    (tmp_path / "run.json").write_text('{"format_version": 3}')
    assert "needs a newer release" in run_dqg(*interrupted)


@pytest.mark.parametrize("damage", ["truncated", "flipped"])
def test_a_damaged_checkpoint_is_named_and_the_best_is_kept(run_dqg, interrupted, tmp_path, damage):
    last = tmp_path / LAST
    whole = last.read_bytes()
    middle = len(whole) // 2
    inverted = bytes(byte ^ 255 for byte in whole[middle : middle + 400]) + whole[middle + 400 :]
    last.write_bytes(whole[:middle] + (inverted if damage == "flipped" else b""))
    assert "last.ckpt: damaged" in run_dqg(*interrupted)
    assert dqg.load(tmp_path).generate("Ada lives in Fenwick.", "Fenwick").text


def test_a_full_disk_leaves_the_last_good_checkpoints(run_dqg, interrupted, tmp_path):
    before = snapshot(tmp_path / "checkpoints")
    del before[tmp_path / BEST_VALIDATION]  # It goes first, so that it never outlives its weights.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        message = run_dqg(*interrupted)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write" in message and ".ckpt" in message
    assert snapshot(tmp_path / "checkpoints") == before
    assert run_dqg(*interrupted) == 0


@pytest.mark.parametrize("clip", [5, 0])
def test_a_loss_that_is_not_finite_leaves_good_checkpoints(
    run_dqg, train_arguments, tmp_path, monkeypatch, clip
):
    before_steps(monkeypatch, lambda module: module.global_step == 8 and float("nan"))
    command = train_arguments(tmp_path, "checkpoint_minutes=0", f"trainer.gradient_clip_val={clip}")
    assert "no longer finite" in run_dqg(*command)
    for name in (BEST, LAST):
        assert all(w.isfinite().all() for w in checkpoint.read(tmp_path / name).weights.values())


def test_failed_analysis_costs_neither_model_nor_scores(
    run_dqg, train_arguments, train_run, assert_same_run, tmp_path, monkeypatch
):
    for part in ("probe", "explain"):
        monkeypatch.setattr(f"dqg.analysis.study.Study.{part}", lambda *_, **__: 1 / 0)
    monkeypatch.setattr("dqg.training.analysis_callbacks.probe_epoch", lambda *_: 1 / 0)
    message = run_dqg(*train_arguments(tmp_path, "analysis=full"))
    assert "its analysis failed: ZeroDivisionError" in message
    assert_same_run(tmp_path, train_run())

    (tmp_path / LAST).unlink()
    before_steps(monkeypatch, lambda _: pytest.fail("a scored run trained again"))
    assert run_dqg(*train_arguments(tmp_path, "analysis=full")) == message
    assert run_dqg(*train_arguments(tmp_path, "analysis=off")) == 0
