"""The commands that take `checkpoint=`."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, get_args

import pyarrow as pa
from pytorch_lightning import Trainer

from dqg.analysis.frozen import fixed_subset
from dqg.analysis.study import Study
from dqg.api import Model
from dqg.cli import analysing
from dqg.cli.jobs import Job
from dqg.cli.results import end_with_report, write_results
from dqg.config.composing import CONF
from dqg.config.nested import flatten, with_values
from dqg.config.rules import Kind, key_of, refuse_unread, rule_for
from dqg.data.sources import Split
from dqg.data.splits import source_of
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.runs import checkpoint, names
from dqg.runs.folder import RunFolder
from dqg.training import GraphDataModule, ProgressLog, QuestionModule
from dqg.training.fitting import trainer_for
from dqg.training.scoring import final_metrics, score_split

log = logging.getLogger(__name__)


class Opened(NamedTuple):
    model: Model
    trainer: Trainer
    data: GraphDataModule
    store: GraphStore  # the split, less the examples that the model was trained on


def evaluate(job: Job) -> None:
    for key in map(key_of, job.overrides):
        if key == "ids" or key.startswith("analysis"):
            raise DqgError(f"nothing reads the setting '{key}' in dqg evaluate")
    model, trainer, data, store = opened = open_run(job)
    with _writing(job, opened) as folder:
        module = QuestionModule.for_stored_weights(model.settings, model.vocabulary)
        module.network, module.trained_on = model.network, model.trained_on
        scored = score_split(trainer, module, data, data.test_split)
        metrics = final_metrics(module, data, data.test_split, scored)
        write_results(folder, model.settings, store, scored.predictions, metrics)
        end_with_report(folder.path, model.settings, fixed_subset(store, None))
    print(json.dumps(metrics, indent=2))
    log.info(f"The results are in {job.folder}")


def probe(job: Job) -> None:
    _study(job, analysing.probe)


def explain(job: Job) -> None:
    _study(job, analysing.explain)


def _study(job: Job, write: Callable[[Study, RunFolder], dict[str, str]]) -> None:
    model, trainer, data, store = opened = open_run(job)
    study = analysing.open_study(model.to(trainer.strategy.root_device), store)
    if (ids := job.config["ids"]) is not None:
        study.rows = study.rows.take(_positions(study.rows["id"], ids, data.test_split))
        # Unless told otherwise, each named example is explained and drawn. The explainers' checks
        # and the stand-in take most of the time, and say nothing about a few chosen examples.
        whole = {"explain_examples": None, "pictures": len(study.rows)}
        whole |= {"check_examples": 0, "stand_in_examples": 0}
        study.settings = study.settings.model_copy(
            update={key: job.config.get("analysis", {}).get(key, whole[key]) for key in whole}
        )
    with _writing(job, opened) as folder:
        if reasons := write(study, folder):
            raise DqgError(f"there is nothing to study: {next(iter(reasons.values()))}")
        rows = study.explained_rows if (folder.path / names.EXPLANATIONS).exists() else None
        end_with_report(folder.path, model.settings, rows)
    log.info(f"\nThe results are in {job.folder}")


def _positions(present: pa.Array, ids: Any, split: Split) -> list[int]:
    """Of the examples that `ids=` names. One that it names twice still counts once."""
    wanted = list(dict.fromkeys(map(str, ids if isinstance(ids, list) else [ids])))
    if not wanted:
        raise DqgError("ids=[] names no example")
    positions = {id: position for position, id in enumerate(present.to_pylist())}
    if missing := [id for id in wanted if id not in positions]:
        raise DqgError(
            f"ids={missing}: the {split} split has no such examples, "
            "apart from any that the model was trained on"
        )
    return [positions[id] for id in wanted]


def open_run(job: Job) -> Opened:
    """Load the checkpoint with the typed changes, and its data. Nothing is written yet."""
    changes = dict(job.config)
    run, split, trust, _ = (changes.pop(key) for key in ("checkpoint", "split", "trust", "ids"))
    if run is None:
        raise DqgError("name a run folder, a checkpoint file or hf://OWNER/NAME with checkpoint=")
    if split not in get_args(Split):
        raise DqgError(f"split={split}: use train, valid or test")
    if not isinstance(changes.get("analysis", {}), dict):
        raise DqgError(
            "`analysis=` is for training; here, change single settings: analysis.bleu=true"
        )
    stored = checkpoint.read(str(run))
    changes = _only_named(changes, stored.config, job.overrides)
    model = Model.from_checkpoint(stored, changes, trust)
    refuse_unread(model.settings, job.overrides)
    for override in job.overrides:
        if rule_for(key_of(override), Kind.FREE_ONCE_TRAINED):
            log.info(f"In place of the run's own setting: {override}")
    RunFolder(job.folder).check_free()

    # The device is this machine's business, not the run's. Of several, the first is used.
    device = changes.get("trainer", {})
    first = device["devices"][:1] if isinstance(device.get("devices"), list) else 1
    options = {"accelerator": device.get("accelerator", "auto"), "devices": first}
    trainer = trainer_for(
        options, logger=False, enable_checkpointing=False, callbacks=[ProgressLog()]
    )

    data = GraphDataModule(
        model.settings, split, model.narrows_split(source_of(model.settings), split)
    )
    if model.trained_on is None and source_of(model.settings).is_drawn(split):
        raise DqgError(
            f"this {split} split is drawn from a training file, and may hold examples that the "
            f"model was trained on: name a file of its own with data.{split}=FILE"
        )
    store = data.unseen(split, model.trained_on)
    other_source = model.settings.data["_target_"] != stored.config["data"]["_target_"]
    named = other_source or {f"data.{split}", "data.context"} & set(map(key_of, job.overrides))
    same = stored.splits.get(split) in (None, data.stores[split].content_hash())
    if not (same or named):
        log.warning(f"The {split} split's examples have changed since {run} was trained")
    return Opened(model, trainer, data, store)


@contextmanager
def _writing(job: Job, opened: Opened) -> Iterator[RunFolder]:
    folder, origin = RunFolder(job.folder), opened.model.origin
    assert origin
    with folder.all_or_nothing():
        settings, split = opened.model.settings, opened.data.test_split
        folder.write_config(settings, checkpoint=origin.source, split=split)
        folder.write_json(names.DATA, opened.data.describe(opened.model.trained_on))
        yield folder


def _only_named(changes: dict[str, Any], own: dict[str, Any], typed: list[str]) -> dict[str, Any]:
    """Every setting of the run stays unless the user names it. Naming one of dqg's groups, as in
    data=files, chooses a class; its defaults only fill in what the run doesn't have."""
    named = set(map(key_of, typed))
    for group, _, value in (override.partition("=") for override in typed):
        if group in ("data", "graph") and (CONF / group / f"{value}.yaml").exists():
            kept = {
                key: own[group][key]
                for key in changes[group].keys() & own[group].keys() - {"_target_"}
                if f"{group}.{key}" not in named
            }
            deeper = {key: given for key, given in flatten(changes).items() if key in named}
            changes = with_values(changes | {group: changes[group] | kept}, deeper)
    return changes
