"""`dqg train` and `dqg prepare`."""

import logging

from dqg.cli.composing import Job
from dqg.cli.unread import refuse_unread
from dqg.data.cache import describe
from dqg.inference.settings import Settings
from dqg.training import run
from dqg.training.data import open_splits
from dqg.training.folder import RunFolder

log = logging.getLogger(__name__)

QUESTIONS_SHOWN = 5


def train(job: Job) -> float:
    """Return the valid score that picked the checkpoint."""
    settings = checked_settings(job)
    metrics, predictions = run.train(settings, RunFolder(job.folder))
    if settings.generates:
        for line in predictions[:QUESTIONS_SHOWN]:
            print(f"\nanswer:    {line['answer']}")
            print(f"gold:      {line['question']}\ngenerated: {line['prediction']}")
    print(f"\nThe run is in {job.folder}", flush=True)
    return metrics[settings.monitor]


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
