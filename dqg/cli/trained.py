"""The commands that take `checkpoint=`."""

import json
import logging
from typing import NamedTuple, get_args

from dqg.cli.composing import Job
from dqg.cli.training import refuse_unread
from dqg.data.cache import describe
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.inference.model import Model
from dqg.training.data import open_splits
from dqg.training.folder import RunFolder
from dqg.training.scoring import score_split

log = logging.getLogger(__name__)

# The other settings made the weights, and cannot change now.
CHANGEABLE = ("data", "graph", "edges", "labels", "search", "analysis", "cache_dir", "trainer")
DEVICE_SETTINGS = {"accelerator", "devices"}


class Opened(NamedTuple):
    model: Model
    split: Split
    store: GraphStore
    folder: RunFolder


def evaluate(job: Job) -> None:
    model, split, store, folder = open_run(job)
    metrics, predictions = score_split(model, split, store)
    folder.write_lines("predictions.jsonl", predictions)
    folder.write_json("metrics.json", metrics)
    print(json.dumps(metrics, indent=2))
    log.info(f"The results are in {folder.path}")


def open_run(job: Job) -> Opened:
    changes = dict(job.config)
    run, split, trust = (changes.pop(key) for key in ("checkpoint", "split", "trust"))
    if run is None:
        raise DqgError("name a run folder or a checkpoint file with checkpoint=")
    if split not in get_args(Split):
        raise DqgError(f"split={split}: use train, valid or test")
    fixed = [key for key in changes if key not in CHANGEABLE]
    fixed += [f"trainer.{key}" for key in changes.get("trainer", {}).keys() - DEVICE_SETTINGS]
    if fixed:
        raise DqgError(f"nothing reads the setting '{fixed[0]}' once a model is trained")
    # The device is this machine's business, not the run's.
    changes["trainer"] = {"accelerator": "auto", "devices": 1} | changes.get("trainer", {})

    model = Model.load(str(run), changes, [trust] if isinstance(trust, str) else trust)
    refuse_unread(model.settings, job.overrides)
    for override in job.overrides:
        if override.partition("=")[0].partition(".")[0] in CHANGEABLE:
            log.info(f"In place of the run's own setting: {override}")
    folder = RunFolder(job.folder)
    folder.check_free()
    stores = open_splits(model.settings, split)
    data_report = describe(stores)
    folder.claim(model.settings)
    folder.write_json("data.json", data_report)
    return Opened(model, split, stores[split], folder)
