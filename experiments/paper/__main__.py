"""`make paper`: finish the study's sweeps, then write its page, tables and figures."""

import argparse
import sys
from pathlib import Path

from dqg.errors import DqgError
from experiments.paper.arms import EVERY_ARM, seeds_of
from experiments.paper.pool import run_at_once
from experiments.paper.sweeps import SIZES, arm_overrides, data_overrides, run_sweep


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m experiments.paper", description=__doc__)
    parser.add_argument("overrides", nargs="*", help="for every run, such as launcher=slurm")
    parser.add_argument("--data", default="hotpotqa", help="or sample, or a folder of splits")
    parser.add_argument("--size", choices=SIZES, default="published")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int, help="runs at once, such as one per core beside a GPU")
    parser.add_argument("--arms", nargs="*", choices=EVERY_ARM, default=EVERY_ARM, metavar="ARM")
    parser.add_argument("--out", type=Path, default=Path("outputs/paper"), help="for the runs")
    parser.add_argument("--page", type=Path, default=Path("docs/results.md"))
    given = parser.parse_args()
    if given.seeds < 1 or (given.jobs is not None and given.jobs < 1):
        parser.error("--seeds and --jobs are 1 or more")
    if given.page.suffix != ".md":
        parser.error("--page ends in .md")
    return given


def write_results(folder: Path, seeds: int, page: Path) -> None:
    # Imported late, so that torch takes no memory here while the sweeps run.
    from experiments.paper.examples import write_examples
    from experiments.paper.page import write_page
    from experiments.paper.runs import Runs
    from experiments.paper.untrained import store_untrained

    runs = Runs(folder, seeds)
    store_untrained(runs)
    write_page(runs, page, folder / "tables")
    write_examples(runs, folder / "examples")
    print(f"The results of {len(runs)} of {len(EVERY_ARM)} arms are in {page}")


def train_arms(given: argparse.Namespace) -> list[str]:
    """Return the arms that failed."""
    overrides = [*data_overrides(given.data), *given.overrides]
    arms = {arm: arm_overrides(arm, given.size, overrides) for arm in given.arms}
    if not given.jobs:
        return [
            arm
            for arm, words in arms.items()
            if not run_sweep(given.out / arm, words, seeds_of(arm, given.seeds))
        ]
    runs = {
        given.out / arm / str(seed): [*words, f"seed={seed}"]
        for seed in range(given.seeds)
        for arm, words in arms.items()
        if seed < seeds_of(arm, given.seeds)
    }
    return list(dict.fromkeys(folder.parent.name for folder in run_at_once(runs, given.jobs)))


def main() -> None:
    given = parse_arguments()
    # A sweep that was refused has left another study's runs in its place.
    if failed := train_arms(given):
        sys.exit(f"No page was written, as these sweeps failed: {', '.join(failed)}")
    try:
        write_results(given.out, given.seeds, given.page)
    except DqgError as error:
        sys.exit(f"No results: {error}")


if __name__ == "__main__":
    main()
