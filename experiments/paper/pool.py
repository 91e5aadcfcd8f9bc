"""Running many of the study's runs at once on one machine. One run cannot keep a large GPU busy."""

import sys
from collections.abc import Mapping
from pathlib import Path

import loky
from tqdm import tqdm

from dqg.cli.main import main
from dqg.data.workers import ONE_THREAD


def run_at_once(runs: Mapping[Path, list[str]], jobs: int) -> list[Path]:
    """Train into each folder with its overrides, and return the folders of those that failed.

    A process takes one run after another, which saves importing torch and starting CUDA each time.
    """
    cores = {"LOKY_MAX_CPU_COUNT": str(max(1, loky.cpu_count() // jobs))}
    pool = loky.ProcessPoolExecutor(jobs, env=ONE_THREAD | cores)
    try:
        started = pool.map(train, runs, runs.values())
        endings = list(tqdm(started, total=len(runs), unit=" runs"))
    finally:
        pool.shutdown(kill_workers=True)
    return [folder for folder, finished in zip(runs, endings, strict=True) if not finished]


def train(folder: Path, overrides: list[str]) -> bool:
    try:
        main(["train", *overrides, f'hydra.run.dir="{folder}"'])
    except SystemExit as ending:
        if ending.code:
            print(f"{folder} failed: {ending.code}", file=sys.stderr)
        return not ending.code
    return True
