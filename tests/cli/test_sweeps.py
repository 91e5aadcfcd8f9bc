"""Sweeps with each launcher. Every job is a process of its own, so most of these are slow."""

import json
import signal
import subprocess
import time

import pandas as pd
import pytest
from hydra import compose, initialize_config_dir

from dqg.cli import sweeps
from dqg.cli.jobs import Ending, Job, run_apart, run_here
from dqg.config.composing import CONF
from dqg.errors import DqgError

QUICK = ["task=selection", "test=false"]


@pytest.fixture
def sweep(train_arguments, tmp_path):
    def arguments(*overrides):
        _, _, *settings = train_arguments(None, *QUICK, *overrides)
        return ["train", "-m", f"hydra.sweep.dir={tmp_path / 'sweep'}", *settings]

    return arguments


def table(tmp_path):
    return pd.read_csv(tmp_path / "sweep" / "sweep.csv")


def wait_for(path, process):
    deadline = time.monotonic() + 200
    while not path.exists():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)


def run_in_this_process(job):
    try:
        return Ending(0, score=run_here(job))
    except DqgError as error:
        return Ending(1, error=str(error))


@pytest.mark.parametrize(
    "runner", [run_in_this_process, pytest.param(run_apart, marks=pytest.mark.slow)]
)
def test_a_failed_job_stops_no_other_and_fails_the_sweep(
    run_dqg, sweep, tmp_path, capsys, monkeypatch, runner
):
    monkeypatch.setattr("dqg.cli.hydra_jobs.run_apart", runner)
    assert run_dqg(*sweep("optimizer.lr=-1,0.01")) == "dqg: 1 of 2 jobs failed"
    jobs = table(tmp_path)
    assert list(jobs["status"]) == ["failed", "finished"]
    assert list(jobs["overrides"]) == ["optimizer.lr=-1", "optimizer.lr=0.01"]
    assert "greater than 0" in jobs["error"][0] and jobs["error"][0] in capsys.readouterr().out
    metrics = json.loads((tmp_path / "sweep" / "1" / "metrics.json").read_text())
    assert jobs["valid_score"][1] == pytest.approx(metrics["val/selection_ap"], rel=1e-5)
    assert "holds another sweep" in run_dqg(*sweep("optimizer.lr=0.1,0.01"))
    assert table(tmp_path).equals(jobs)


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ("return job.config['score']", Ending(0, score=50.0)),
        ("raise dqg.DqgError(job.name)", Ending(1, error="seed=0")),
        ("os.kill(os.getpid(), 9)", Ending(137)),
    ],
)
def test_a_job_in_its_own_process_says_how_it_ended(tmp_path, monkeypatch, body, ending):
    """With a command that the process finds as it starts, and that doesn't wait for torch."""
    (tmp_path / "brief.py").write_text(f"import os, dqg\ndef run(job): {body}")
    (tmp_path / "sitecustomize.py").write_text(
        f"import dqg.cli\ndqg.cli.__path__.append({str(tmp_path)!r})"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert run_apart(Job("brief.run", {"score": 50.0}, [], tmp_path, "seed=0", None)) == ending


@pytest.fixture
def instant_jobs(monkeypatch):
    monkeypatch.setattr("dqg.cli.hydra_jobs.run_apart", lambda job: Ending(0, score=50.0))


def test_a_config_that_does_not_resolve_fails_only_its_job(run_dqg, sweep, tmp_path, instant_jobs):
    assert run_dqg(*sweep("seed=${absent},1")) == "dqg: 1 of 2 jobs failed"
    jobs = table(tmp_path)
    assert list(jobs["status"]) == ["failed", "finished"] and "'absent'" in jobs["error"][0]


def test_a_job_that_cannot_report_costs_only_its_own_ending(
    run_dqg, sweep, tmp_path, instant_jobs, monkeypatch
):
    write_text = sweeps.write_text

    def full_for_one(path, text):
        if path.name == "0.json" and path.exists():
            raise OSError("No space left on device")
        write_text(path, text)

    monkeypatch.setattr(sweeps, "write_text", full_for_one)
    assert run_dqg(*sweep("seed=0,1")).endswith("No space left on device")
    assert list(table(tmp_path)["status"]) == ["unknown", "finished"]


@pytest.mark.slow
def test_a_job_that_submitit_loses_keeps_its_row(dqg_command, sweep, tmp_path):
    import psutil

    overrides = sweep("hydra/launcher=submitit_local", "trainer.max_epochs=99", "patience=99")
    with subprocess.Popen([*dqg_command, *overrides], stderr=subprocess.PIPE, text=True) as process:
        wait_for(tmp_path / "sweep" / "0" / "run.json", process)
        family = psutil.Process(process.pid).children(recursive=True)
        (job,) = (child for child in family if "dqg.cli.jobs" in child.cmdline())
        for lost in (job.parent(), job):  # as when a node goes down
            lost.kill()
        _, errors = process.communicate()
    assert process.returncode == 1 and "Traceback" not in errors and "broke off" in errors
    assert list(table(tmp_path)["status"]) == ["unknown"]


def test_the_slurm_launcher_requeues():
    overrides = ["launcher=slurm"]
    with initialize_config_dir(str(CONF), version_base="1.3"):
        launcher = compose("config", overrides, return_hydra_config=True).hydra.launcher
    assert launcher._target_.endswith("SlurmLauncher") and launcher.max_num_timeout > 0
    assert launcher.additional_parameters.requeue


@pytest.mark.slow
def test_a_stopped_sweep_skips_finished_jobs_and_resumes_the_rest(
    dqg_command, sweep, train_run, assert_same_run, tmp_path
):
    long = ["trainer.max_epochs=25", "patience=25"]
    command, folder = [*dqg_command, *sweep("seed=0,1", *long)], tmp_path / "sweep"
    with subprocess.Popen(command) as process:
        wait_for(folder / "1" / "checkpoints" / "last.ckpt", process)
        process.terminate()
    assert process.returncode == 143 and not (folder / "1" / "metrics.json").exists()
    finished = (folder / "0" / "metrics.json").stat().st_mtime_ns
    again = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Resuming at" in again.stderr
    assert (folder / "0" / "metrics.json").stat().st_mtime_ns == finished
    assert_same_run(folder / "1", train_run(*QUICK, "seed=1", *long))


@pytest.mark.slow
def test_parallel_jobs_build_their_shared_graphs_once(dqg_command, sweep, tmp_path):
    (tmp_path / "counting.py").write_text(
        "from dqg.graphs.dependency import DependencyGraphBuilder\n"
        "class Builder(DependencyGraphBuilder):\n"
        "    def build(self, examples):\n"
        "        with open('built', 'a') as log:\n"
        "            print(len(examples), file=log)\n"
        "        return super().build(examples)\n"
    )
    overrides = sweep("launcher=joblib", "seed=0,1", "graph._target_=counting.Builder")
    subprocess.run([*dqg_command, *overrides], cwd=tmp_path, check=True)
    assert sorted((tmp_path / "built").read_text().split()) == ["13", "96"]
    assert list(table(tmp_path)["status"]) == ["finished"] * 2


@pytest.mark.slow
def test_a_submitit_job_that_is_warned_saves_and_is_requeued(
    dqg_command, sweep, train_run, assert_same_run, tmp_path
):
    import psutil

    long = ["trainer.max_epochs=25", "patience=25"]
    command = [*dqg_command, *sweep("hydra/launcher=submitit_local", *long)]
    with subprocess.Popen(command) as process:
        wait_for(tmp_path / "sweep" / "0" / "checkpoints" / "last.ckpt", process)
        family = psutil.Process(process.pid).children(recursive=True)
        (job,) = (child for child in family if "dqg.cli.jobs" in child.cmdline())
        job.parent().send_signal(signal.SIGUSR2)  # as SLURM warns of a pre-emption
    assert process.returncode == 0
    logs = "".join(path.read_text() for path in (tmp_path / "sweep").rglob("*.err"))
    assert "Resuming at" in logs
    assert_same_run(tmp_path / "sweep" / "0", train_run(*QUICK, *long))


@pytest.mark.slow
def test_a_sweep_of_ddp_jobs_runs_each_once(dqg_command, sweep, tmp_path):
    command = [*dqg_command, *sweep("seed=0,1", "trainer=ddp", "trainer.devices=2")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stderr.count("epoch 1:") == 2
    assert sorted(path.parent.name for path in tmp_path.rglob("metrics.json")) == ["0", "1"]


@pytest.mark.slow
def test_a_stopped_ddp_run_resumes_bit_identical(
    dqg_command, train_arguments, train_run, assert_same_run, tmp_path
):
    recipe = [*QUICK, "trainer=ddp", "trainer.devices=2", "trainer.max_epochs=12", "patience=12"]
    command = [*dqg_command, *train_arguments(tmp_path, *recipe)]
    with subprocess.Popen(command) as process:
        wait_for(tmp_path / "checkpoints" / "last.ckpt", process)
        process.terminate()
    assert process.returncode == 143 and not (tmp_path / "metrics.json").exists()
    subprocess.run(command, check=True)
    assert_same_run(tmp_path, train_run(*recipe))
