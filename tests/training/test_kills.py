"""SIGKILL at twenty seeded moments. Each killed run is resumed, and must end as an unbroken one.

A run is forked from a process that has imported everything, so that no moment falls in start-up.
"""

import multiprocessing
import random
import time

import pytest

from dqg.cli.main import main

pytestmark = pytest.mark.slow

RECIPE = ["trainer.max_epochs=4", "patience=4", "checkpoint_minutes=0.002"]
# A file that marks the moment's start, and the longest wait after it, in seconds.
MOMENTS = {
    "cache building": ("cache/.*.partial", 0.1),
    "training": ("run/run.json", 1.2),
    "saving last.ckpt": ("run/checkpoints/.last.ckpt.*.partial", 0),
    "saving best.ckpt": ("run/checkpoints/.best.ckpt.*.partial", 0),
    "scoring": ("run/predictions.valid.jsonl", 0),
}
PLAN = ["cache building"] * 3 + ["saving last.ckpt"] * 4 + ["saving best.ckpt"] * 2
PLAN += ["scoring"] + ["training"] * 10


@pytest.fixture(scope="module")
def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["dqg.cli.main", "dqg.cli.train", "spacy", "torch._dynamo"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield context


@pytest.fixture(scope="module")
def unbroken(processes, train_arguments, stores, cache_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    finish(processes, train_arguments(folder, *RECIPE, f"cache_dir={cache_folder}"))
    return folder


def finish(processes, arguments):
    process = processes.Process(target=main, args=[arguments])
    process.start()
    process.join(300)
    assert process.exitcode == 0


@pytest.mark.parametrize(("seed", "moment"), list(enumerate(PLAN)))
def test_a_killed_run_resumes_to_the_same_weights(
    processes, unbroken, train_arguments, assert_same_run, cache_folder, tmp_path, seed, moment
):
    chance, (marker, longest) = random.Random(seed), MOMENTS[moment]
    cache = tmp_path / "cache" if moment == "cache building" else cache_folder
    arguments = train_arguments(tmp_path / "run", *RECIPE, f"cache_dir={cache}")
    process = processes.Process(target=main, args=[arguments])
    process.start()
    for _ in range(chance.randint(1, 3) if moment == "saving last.ckpt" else 1):
        for present in (False, True):  # Wait for it to appear afresh.
            while process.is_alive() and any(tmp_path.glob(marker)) != present:
                time.sleep(0.0005)
    time.sleep(chance.uniform(0, longest))
    process.kill()
    process.join()
    assert process.exitcode == -9

    finish(processes, arguments)
    assert_same_run(tmp_path / "run", unbroken)
    assert not list(tmp_path.rglob("*.partial"))
