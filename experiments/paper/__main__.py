"""`make paper`: run the sweeps that are not finished."""

import argparse
import sys
from pathlib import Path

from experiments.paper.arms import ARMS
from experiments.paper.sweeps import SIZES, data_overrides, run_sweep, sweep_overrides


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.paper", description=__doc__)
    parser.add_argument("overrides", nargs="*", help="for every run, such as launcher=slurm")
    parser.add_argument("--data", default="hotpotqa", help="or sample, or a folder of splits")
    parser.add_argument("--size", choices=SIZES, default="published")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--arms", nargs="*", choices=ARMS, default=ARMS, metavar="ARM")
    parser.add_argument("--out", type=Path, default=Path("outputs/paper"))
    given = parser.parse_args()
    overrides = [*data_overrides(given.data), *given.overrides]
    failed = [
        arm
        for arm in given.arms
        if not run_sweep(given.out / arm, sweep_overrides(arm, given.size, given.seeds, overrides))
    ]
    if failed:
        sys.exit(f"These sweeps failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
