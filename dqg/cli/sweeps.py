"""The table of jobs that ends a sweep. Jobs report through files, as they may run anywhere."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from dqg.cli.jobs import Ending, Job
from dqg.files import write_text
from dqg.training.record import MAY_CHANGE

REPORTS = ".jobs"


def report(sweep: Path, number: int, job: Job, ending: Ending) -> None:
    stopped = f"ended with status {ending.status}" if ending.status else None
    row = {
        "job": number,
        "overrides": job.name,
        "status": "failed" if ending.status else "finished",
        "valid_score": ending.score,
        "error": ending.error or stopped,
        "folder": str(job.folder),
    }
    write_text(sweep / REPORTS / f"{number}.json", json.dumps(row))


class SweepSummary(Callback):
    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        sweep = Path(config.hydra.sweep.dir)
        # Hydra makes a mere warning of any exception but SystemExit.
        if (stored := sweep / "multirun.yaml").exists() and _grid(OmegaConf.load(stored)) != _grid(
            config
        ):
            sys.exit(f"dqg: {sweep} already holds another sweep: choose another hydra.sweep.dir")
        shutil.rmtree(sweep / REPORTS, ignore_errors=True)

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        import pandas as pd

        from dqg.report.tables import write_table

        sweep = Path(config.hydra.sweep.dir)
        rows = [json.loads(path.read_bytes()) for path in (sweep / REPORTS).glob("*.json")]
        table = pd.DataFrame(sorted(rows, key=lambda row: row["job"]))
        shown = table.drop(columns="folder").dropna(axis=1, how="all")
        print("", shown.to_string(index=False, na_rep="", float_format="{:.2f}".format), sep="\n")
        try:
            write_table(sweep / "sweep.csv", table)
        except OSError as error:
            sys.exit(f"dqg: {error}")
        print(f"\nThe sweep is in {sweep}", flush=True)
        if failed := (table["status"] == "failed").sum():
            sys.exit(f"dqg: {failed} of {len(table)} jobs failed")


def _grid(config: Any) -> list[str]:
    """The overrides that decide which job has which folder, and what it finds."""
    typed = OmegaConf.to_container(config.hydra.overrides.task) or []
    return [
        str(word)
        for word in typed
        if not str(word).lstrip("+").startswith(("launcher", *MAY_CHANGE))
    ]
