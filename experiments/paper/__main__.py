"""`make paper`: finish the study's sweeps, then write its page, tables and figures."""

import argparse
import sys
from pathlib import Path

from dqg.errors import DqgError
from experiments.paper.arms import ARMS
from experiments.paper.sweeps import SIZES, data_overrides, run_sweep, sweep_overrides


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m experiments.paper", description=__doc__)
    parser.add_argument("overrides", nargs="*", help="for every run, such as launcher=slurm")
    parser.add_argument("--data", default="hotpotqa", help="or sample, or a folder of splits")
    parser.add_argument("--size", choices=SIZES, default="published")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--arms", nargs="*", choices=ARMS, default=ARMS, metavar="ARM")
    parser.add_argument("--out", type=Path, default=Path("outputs/paper"), help="for the runs")
    parser.add_argument("--page", type=Path, default=Path("docs/results.md"))
    given = parser.parse_args()
    if given.seeds < 1:
        parser.error("--seeds is 1 or more")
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
    write_page(runs, page)
    write_examples(runs, folder / "examples")
    print(f"The results of {len(runs)} of {len(ARMS)} arms are in {page}")


def main() -> None:
    given = parse_arguments()
    overrides = [*data_overrides(given.data), *given.overrides]
    failed = [
        arm
        for arm in given.arms
        if not run_sweep(given.out / arm, sweep_overrides(arm, given.size, given.seeds, overrides))
    ]
    # A sweep that was refused has left another study's runs in its place.
    if failed:
        sys.exit(f"No page was written, as these sweeps failed: {', '.join(failed)}")
    try:
        write_results(given.out, given.seeds, given.page)
    except DqgError as error:
        sys.exit(f"No results: {error}")


if __name__ == "__main__":
    main()
