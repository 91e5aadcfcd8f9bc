"""The commands that take `checkpoint=`."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

import pyarrow as pa

from dqg.analysis.frozen import fixed_subset
from dqg.analysis.study import Study
from dqg.api import CHANGEABLE, Model
from dqg.cli.jobs import Job
from dqg.cli.unread import refuse_unread
from dqg.data.describing import describe
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.runs import checkpoint
from dqg.runs.folder import RunFolder
from dqg.runs.names import DATA, METRICS, PREDICTIONS
from dqg.training import studying
from dqg.training.data import open_splits
from dqg.training.reporting import end_with_report
from dqg.training.scoring import score_split

log = logging.getLogger(__name__)

DEVICE_SETTINGS = {"accelerator", "devices"}
# Naming a group brings all its defaults, but these keys stay the run's own unless they are typed.
# Text must be read and parsed as in training, and another draw would test on training examples.
KEPT_KEYS = {
    "data=files": ["data.context", "data.valid_share", "data.test_share", "data.split_seed"],
    "data=hotpotqa": ["data.context"],
    "graph=dp": ["graph.parser"],
    "graph=srl": ["graph.parser"],
}


class Opened(NamedTuple):
    model: Model
    split: Split
    store: GraphStore
    folder: RunFolder


def evaluate(job: Job) -> None:
    for key in (override.partition("=")[0] for override in job.overrides):
        if key == "ids" or key.startswith("analysis"):
            raise DqgError(f"nothing reads the setting '{key}' in dqg evaluate")
    model, split, store, folder = open_run(job)
    metrics, predictions = score_split(model, split, store)
    folder.write_lines(PREDICTIONS, predictions)
    folder.write_json(METRICS, metrics)
    print(json.dumps(metrics, indent=2))
    end_with_report(folder.path, model.settings, fixed_subset(store, None))
    log.info(f"The results are in {folder.path}")


def probe(job: Job) -> None:
    _study(job, studying.probe)


def explain(job: Job) -> None:
    _study(job, studying.explain)


def _study(job: Job, write: Callable[[Study, Path], dict[str, str]]) -> None:
    model, split, store, folder = open_run(job)
    rows = fixed_subset(store, None)
    if (ids := job.config["ids"]) is not None:
        rows = rows.take(_positions(rows["id"], ids, split))
    study = studying.open_study(model, rows)
    if ids is not None:  # Each named example is explained and drawn, unless told otherwise.
        whole = {"explain_examples": None, "pictures": len(rows)} | job.config.get("analysis", {})
        study.settings = study.settings.model_copy(
            update={key: whole[key] for key in ("explain_examples", "pictures")}
        )
    if reasons := write(study, folder.path):
        raise DqgError(f"there is nothing to study: {next(iter(reasons.values()))}")
    settings = model.settings.model_copy(update={"analysis": study.settings})
    end_with_report(folder.path, settings, study.explained_rows if study.explained else None)
    log.info(f"\nThe results are in {folder.path}")


def _positions(present: pa.Array, ids: Any, split: Split) -> list[int]:
    """Of the examples that `ids=` names. One that it names twice still counts once."""
    wanted = list(dict.fromkeys(map(str, ids if isinstance(ids, list) else [ids])))
    if not wanted:
        raise DqgError("ids=[] names no example")
    positions = {id: position for position, id in enumerate(present.to_pylist())}
    if missing := [id for id in wanted if id not in positions]:
        raise DqgError(f"ids={missing}: the {split} split has no such examples")
    return [positions[id] for id in wanted]


def open_run(job: Job) -> Opened:
    """Load the checkpoint with the typed changes, and start a folder for the results."""
    changes = dict(job.config)
    run, split, trust, _ = (changes.pop(key) for key in ("checkpoint", "split", "trust", "ids"))
    if run is None:
        raise DqgError("name a run folder or a checkpoint file with checkpoint=")
    if split not in get_args(Split):
        raise DqgError(f"split={split}: use train, valid or test")
    if not isinstance(changes.get("analysis", {}), dict):
        raise DqgError(
            "`analysis=` is for training; here, change single settings: analysis.bleu=true"
        )
    if fixed := sorted(changes.get("trainer", {}).keys() - DEVICE_SETTINGS):
        raise DqgError(f"nothing reads the setting 'trainer.{fixed[0]}' once a model is trained")
    # The device is this machine's business, not the run's.
    changes["trainer"] = {"accelerator": "auto", "devices": 1} | changes.get("trainer", {})
    changes = _with_kept_keys(changes, str(run), job.overrides)

    model = Model.load(str(run), changes, trust)
    refuse_unread(model.settings, job.overrides)
    for override in job.overrides:
        if override.partition("=")[0].partition(".")[0] in CHANGEABLE:
            log.info(f"In place of the run's own setting: {override}")
    folder = RunFolder(job.folder)
    folder.check_free()
    stores = open_splits(model.settings, split)
    data_report = describe(stores)
    if "data" not in changes:
        _warn_if_changed(Path(str(run)).expanduser(), split, stores[split])
    with folder.locked():
        folder.check_free()
        origin = str(Path(str(run)).expanduser().absolute())
        folder.write_config(model.settings, checkpoint=origin, split=split)
    folder.write_json(DATA, data_report)
    return Opened(model, split, stores[split], folder)


def _warn_if_changed(run: Path, split: Split, store: GraphStore) -> None:
    # The checkpoint may be sound though its run's record is damaged or gone.
    with suppress(DqgError):
        record = RunFolder(run).record()
        if record and split in record.data and record.data[split] != store.content_hash():
            log.warning(f"The {split} split's examples have changed since {run} was trained")


def _with_kept_keys(changes: dict[str, Any], run: str, overrides: list[str]) -> dict[str, Any]:
    typed = {override.partition("=")[0] for override in overrides}
    kept = {name for override in overrides for name in KEPT_KEYS.get(override, [])} - typed
    own = checkpoint.read(run).config if kept else {}
    for group, key in (name.split(".") for name in kept):
        if key in own.get(group, {}):
            changes = changes | {group: changes[group] | {key: own[group][key]}}
    return changes
