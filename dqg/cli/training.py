"""`dqg train` and `dqg prepare`."""

import logging
from fnmatch import fnmatch

from dqg.cli.composing import Job
from dqg.data.cache import describe
from dqg.errors import DqgError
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
    return settings


def refuse_unread(settings: Settings, overrides: list[str]) -> None:
    """Refuse a typed setting that exists, but that the chosen model or task never looks at."""
    decoder = ("decoder_size", "attention_size", "tie_embeddings", "copy_cues", "readout_dropout")
    unread = {
        "task=selection": (
            not settings.generates,
            ["search.*", "loss.coverage", *(f"backbone.{key}" for key in decoder)],
        ),
        "task=generation": (not settings.selects, ["loss.selection"]),
        "model=no_graph": (not settings.model.layers, ["nodes.*dropout"]),
        "analysis=off": (settings.analysis.mode == "off", ["analysis.*"]),
        "init_from": (settings.init_from, ["vocabulary.*"]),
    }
    for key in (override.partition("=")[0] for override in overrides):
        for cause, (applies, patterns) in unread.items():
            if applies and any(fnmatch(key, pattern) for pattern in patterns):
                raise DqgError(f"nothing reads the setting '{key}' with {cause}")
