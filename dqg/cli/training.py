"""`dqg train` and `dqg prepare`."""

import json
import logging
from itertools import islice

from dqg.cli.jobs import Job
from dqg.cli.unread import refuse_unread
from dqg.config.settings import Settings
from dqg.data.describing import describe
from dqg.runs.folder import RunFolder
from dqg.runs.names import METRICS, PREDICTIONS
from dqg.training import run
from dqg.training.data import open_splits

log = logging.getLogger(__name__)

QUESTIONS_SHOWN = 5


def train(job: Job) -> float | None:
    """Return the valid score that picked the checkpoint, from the first process."""
    settings = checked_settings(job)
    if not run.train(settings, RunFolder(job.folder), job.name, job.sweep):
        return None
    if settings.generates and not job.sweep:
        with (job.folder / PREDICTIONS).open(encoding="utf-8") as predictions:
            shown = list(map(json.loads, islice(predictions, QUESTIONS_SHOWN)))
        for line in shown:
            print(f"\nanswer:    {line['answer']}")
            print(f"gold:      {line['question']}\ngenerated: {line['prediction']}")
    print(f"\nThe run is in {job.folder}", flush=True)
    return json.loads((job.folder / METRICS).read_bytes())[settings.monitor]


def prepare(job: Job) -> None:
    settings = checked_settings(job)
    stores = open_splits(settings, "train", "valid", test=settings.test)
    describe(stores)
    log.info(f"The graphs are in {stores['train'].path.parent}")


def checked_settings(job: Job) -> Settings:
    settings = Settings.check(job.config)
    refuse_unread(settings, job.overrides)
    run.check_settings(settings)
    return settings
