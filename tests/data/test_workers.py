"""Workers keep to the machine's limits, run from any script, and stop with their parent."""

import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from dqg.data import workers
from dqg.errors import DqgError

GIB = 2**30
# It has no `__main__` guard, and its function exists only in the script.
SCRIPT = """
import signal, sys, time
from dqg.data.workers import map_chunks

def wait(seconds):
    time.sleep(seconds)
    return seconds

for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda number, _: sys.exit(128 + number))
for result in map_chunks(wait, map(int, sys.argv[1:]), workers=2):
    print(result, flush=True)
"""


@pytest.mark.parametrize(
    ("cores", "free", "files", "limit"),
    [
        (192, 500, {}, 8),
        (3, 500, {"job/memory.max": "max"}, 3),
        (192, 4, {}, 4),
        (192, 500, {"job/memory.max": 2 * GIB, "job/step/memory.max": "max"}, 2),
        (192, 500, {"memory/memory.limit_in_bytes": GIB // 2}, 1),
    ],
)
def test_the_limit_follows_cores_and_memory(tmp_path, monkeypatch, cores, free, files, limit):
    for name, content in {"own": "0::/job/step", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(workers, "CGROUPS", tmp_path)
    monkeypatch.setattr(workers, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(workers.loky, "cpu_count", lambda: cores)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free * GIB))
    assert workers.worker_limit() == limit


def test_a_killed_worker_is_a_plain_error():
    with pytest.raises(DqgError, match="worker processes was killed"):
        list(workers.map_chunks(os._exit, [1], workers=2))


@pytest.fixture
def start(tmp_path):
    def start(*waits):
        (tmp_path / "script.py").write_text(SCRIPT)
        return subprocess.Popen(
            [sys.executable, tmp_path / "script.py", *map(str, waits)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    return start


def test_a_script_without_a_main_guard_runs_once_and_in_order(start):
    assert start(1, *[0] * 6).communicate(timeout=60) == ("1\n" + "0\n" * 6, "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("moment", ["starting", "working"])
def test_a_signal_to_the_whole_job_ends_it_quietly(start, number, moment):
    job = start(0, 600, 600, 600)
    if moment == "working":
        job.stdout.readline()
    while job.poll() is None and len(psutil.Process(job.pid).children()) < 4:
        time.sleep(0.01)  # until it has two resource trackers and two workers
    os.killpg(job.pid, number)
    # The pipes close only when the workers have ended too.
    assert job.communicate(timeout=60)[1] == "" and job.returncode == 128 + number


def test_workers_end_when_their_parent_is_killed(start):
    job = start(0, 600, 600, 600)
    job.stdout.readline()
    job.kill()
    job.wait()
    assert job.communicate(timeout=60)[0] == ""
