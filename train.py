"""`python train.py model=multihead heads=8` is `dqg train model=multihead heads=8`."""

import sys

from dqg.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
