"""`python -m dqg.cli` is `dqg`, for where the environment's scripts are not on the PATH."""

from dqg.cli.main import main

if __name__ == "__main__":
    main()
