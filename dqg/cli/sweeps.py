"""The table of jobs that ends a sweep. Jobs report through files, as they may run anywhere."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from dqg.cli.jobs import Ending, Job
from dqg.config.rules import Kind, key_of, rule_for
from dqg.errors import DqgError
from dqg.files import write_text
from dqg.runs.names import SWEEP_JOBS, SWEEP_TABLE


def report(sweep: Path, number: int, job: Job, ending: Ending | None) -> None:
    """A job reports as it starts too, with no ending, so that it has a row even if it is lost."""
    error: str | None
    if ending is None:
        status, error = "unknown", "it reported no ending"
    elif ending.status:
        status, error = "failed", ending.error or f"ended with status {ending.status}"
    else:
        status, error = "finished", None
    row = {
        "job": number,
        "overrides": job.name,
        "status": status,
        "valid_score": ending.score if ending else None,
        "error": error,
        "folder": str(job.folder),
    }
    write_text(sweep / SWEEP_JOBS / f"{number}.json", json.dumps(row))


class SweepSummary(Callback):
    started: ClassVar[Path | None] = None  # the sweep's folder, which only callbacks are told

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        sweep = Path(config.hydra.sweep.dir)
        stored = sweep / "multirun.yaml"
        if stored.exists() and _grid(OmegaConf.load(stored)) != _grid(config):
            # Hydra makes a mere warning of any exception but SystemExit.
            sys.exit(f"dqg: {sweep} already holds another sweep: choose another hydra.sweep.dir")
        shutil.rmtree(sweep / SWEEP_JOBS, ignore_errors=True)
        SweepSummary.started = sweep

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        statuses = _write_summary(Path(config.hydra.sweep.dir))
        if failed := len(statuses) - statuses.count("finished"):
            sys.exit(f"dqg: {failed} of {len(statuses)} jobs failed")


@contextmanager
def table_despite_faults() -> Iterator[None]:
    """Hydra skips `on_multirun_end` if its launcher loses a job, or a job cannot report."""
    SweepSummary.started = None
    try:
        yield
    except (OSError, RuntimeError) as error:  # submitit's and joblib's are RuntimeErrors
        if SweepSummary.started is None:
            raise
        _write_summary(SweepSummary.started)
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DqgError(f"the sweep broke off, and may lack jobs: {cause}") from error


def _write_summary(sweep: Path) -> list[str]:
    """Print and save the table of the jobs that have reported; return their statuses."""
    import pandas as pd

    from dqg.report.tables import write_table

    rows = [json.loads(path.read_bytes()) for path in (sweep / SWEEP_JOBS).glob("*.json")]
    if not rows:
        return []
    table = pd.DataFrame(sorted(rows, key=lambda row: row["job"]))
    shown = table.drop(columns="folder").dropna(axis=1, how="all")
    print("", shown.to_string(index=False, na_rep="", float_format="{:.2f}".format), sep="\n")
    try:
        write_table(sweep / SWEEP_TABLE, table)
    except OSError as error:
        sys.exit(f"dqg: {error}")
    print(f"\nThe sweep is in {sweep}; `dqg report` compares its runs", flush=True)
    return list(table["status"])


def _grid(config: Any) -> list[str]:
    """The overrides that make two sweeps differ: all but those that a resumed run may change."""
    typed = OmegaConf.to_container(config.hydra.overrides.task) or []
    return [word for word in map(str, typed) if not rule_for(key_of(word), Kind.FREE_ON_RESUME)]
