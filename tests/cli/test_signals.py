"""A stopped command never looks like a finished one, and the same command then carries on."""

import pkgutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest

from dqg.signals import exit_on_signals

BRIEF = ("task=selection", "trainer.max_epochs=1")
MOMENTS = {
    "graphs": "dqg.training.data.describe",
    "start of fit": "dqg.training.QuestionModule.on_fit_start",
    "end of fit": "dqg.training.checkpoints.keep_latest_weights",
    "scoring": "dqg.training.QuestionModule.on_test_start",
    "results": "dqg.cli.results.write_table",
    "report": "dqg.cli.results.write_report",
}
slow = partial(pytest.param, marks=pytest.mark.slow)


@pytest.fixture(scope="module")
def unbroken(train_run):
    return train_run(*BRIEF)


@pytest.fixture
def stopped(run_dqg, monkeypatch):
    def run(moment, number, *command):
        module, _, name = MOMENTS[moment].rpartition(".")
        original = getattr(pkgutil.resolve_name(module), name)
        with monkeypatch.context() as patch:
            patch.setattr(MOMENTS[moment], lambda *a: signal.raise_signal(number) or original(*a))
            return run_dqg(*command)

    return run


@pytest.mark.parametrize(
    ("moment", "number"),
    [
        *((moment, signal.SIGTERM) for moment in ("end of fit", "scoring", "results")),
        *(slow(moment, signal.SIGTERM) for moment in ("graphs", "start of fit", "report")),
        slow("scoring", signal.SIGINT),
    ],
)
def test_training(
    stopped, run_dqg, train_arguments, assert_same_run, unbroken, tmp_path, moment, number
):
    command = train_arguments(tmp_path, *BRIEF)
    assert stopped(moment, number, *command) == 128 + number
    assert run_dqg(*command) == 0
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize(
    ("command", "moment", "number"),
    [
        slow("evaluate", "scoring", signal.SIGTERM),
        ("evaluate", "scoring", signal.SIGINT),
        ("evaluate", "report", signal.SIGTERM),
        slow("probe", "report", signal.SIGINT),
    ],
)
def test_a_trained_models_commands(stopped, run_dqg, unbroken, tmp_path, command, moment, number):
    words = [command, f"checkpoint={unbroken}", f"hydra.run.dir={tmp_path}"]
    words += ["analysis.probe_examples=2", "analysis.resamples=40"] * (command == "probe")
    assert stopped(moment, number, *words) == 128 + number
    assert run_dqg(*words) == 0
    assert (tmp_path / "report.html").exists()
    assert "already holds a run" in run_dqg(*words)


def test_a_bad_id_leaves_the_folder_free(run_dqg, unbroken, tmp_path):
    folder = tmp_path / "out"
    assert "no such examples" in run_dqg(
        "explain", f"checkpoint={unbroken}", f"hydra.run.dir={folder}", "ids=x"
    )
    assert not folder.exists()


def test_a_signal_that_a_library_swallows_still_sets_the_status():
    with pytest.raises(SystemExit, match="143"), exit_on_signals(), suppress(BaseException):
        signal.raise_signal(signal.SIGTERM)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


WITH_WORKERS = """
import os, signal
from torch.utils.data import DataLoader
from dqg.training import workers

workers.WORKERS["cpu"] = 1
batches = iter(DataLoader(range(99), **workers.worker_options("cpu")))
next(batches)
os.kill(batches._workers[0].pid, signal.SIGTERM)  # as a scheduler sends it to the whole job
print(len(list(zip(range(9), batches))))
raise ValueError
"""


@pytest.mark.slow
def test_loader_workers_outlast_a_signal_but_not_their_parent():
    ended = subprocess.run([sys.executable, "-c", WITH_WORKERS], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stdout.strip()) == (1, b"9")
    assert ended.stderr.strip().endswith(b"ValueError")
