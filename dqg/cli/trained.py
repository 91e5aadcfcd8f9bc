"""The commands that take `checkpoint=`."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import torch

from dqg.analysis.frozen import fixed_subset
from dqg.analysis.study import Study
from dqg.api import Model
from dqg.cli import analysing
from dqg.cli.first_checks import JOB_KEYS
from dqg.cli.jobs import Job
from dqg.cli.process import quiet_lightning
from dqg.cli.results import end_with_report, write_results
from dqg.config.composing import CONF
from dqg.config.nested import flatten, with_values
from dqg.config.rules import Kind, key_of, refuse_unread, rule_for
from dqg.data.describing import describe
from dqg.data.overlap import without_trained
from dqg.data.sources import Split
from dqg.data.splits import open_splits, source_of
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.runs import checkpoint, names
from dqg.runs.folder import RunFolder

if TYPE_CHECKING:
    from pytorch_lightning import Trainer

log = logging.getLogger(__name__)

FEW_EXAMPLES = 10


class Opened(NamedTuple):
    model: Model
    split: Split
    narrow: bool  # whether long examples keep only the sentences of their chain


def evaluate(job: Job) -> None:
    # Lightning takes seconds to import, and the other commands here can do without it.
    from dqg.training import GraphDataModule, QuestionModule
    from dqg.training.scoring import final_metrics, score_split

    model, split, narrow = opened = open_run(job)
    trainer, data = _trainer(job), GraphDataModule(model.settings, split, narrow)
    store = data.unseen(split, model.trained_on)
    with _writing(job, opened, data.stores[split], data.describe(model.trained_on)) as folder:
        module = QuestionModule.for_stored_weights(model.settings, model.vocabulary)
        module.network, module.trained_on = model.network, model.trained_on
        scored = score_split(trainer, module, data, split)
        metrics = final_metrics(module, data, split, scored)
        write_results(folder, model.settings, store, scored.predictions, metrics)
        end_with_report(folder.path, model.settings, fixed_subset(store, None))
    print(json.dumps(metrics, indent=2))
    log.info(f"The results are in {job.folder}")


def probe(job: Job) -> None:
    _study(job, analysing.probe)


def explain(job: Job) -> None:
    _study(job, analysing.explain)


def _study(job: Job, write: Callable[[Study, RunFolder], dict[str, str]]) -> None:
    model, split, narrow = opened = open_run(job)
    if job.config.get("trainer") or torch.cuda.is_available():  # Otherwise there is no choice.
        model.to(_trainer(job).strategy.root_device)
    stores = open_splits(model.settings, split, narrow=narrow)
    report = describe(stores)
    store = without_trained(stores[split], split, model.trained_on)
    if split != "train":
        report[split] |= {"examples": len(store), "also_in_train": store.left_out_ids}

    study = analysing.open_study(model, store)
    typed = job.config.get("analysis", {})
    if (ids := job.config["ids"]) is not None:  # Each named example is explained and drawn.
        study.rows = study.rows.take(_positions(study.rows["id"], ids, split))
        _unless_typed(study, typed, explain_examples=None, pictures=len(study.rows))
    if ids is not None or (typed.get("explain_examples") or FEW_EXAMPLES) < FEW_EXAMPLES:
        _only_explain(study, typed)
    with _writing(job, opened, stores[split], report) as folder:
        if reasons := write(study, folder):
            raise DqgError(f"there is nothing to study: {next(iter(reasons.values()))}")
        rows = study.explained_rows if (folder.path / names.EXPLANATIONS).exists() else None
        end_with_report(folder.path, model.settings, rows)
    log.info(f"\nThe results are in {job.folder}")


def _only_explain(study: Study, typed: dict[str, Any]) -> None:
    """Leave out what judges the explainers. It takes most of the time, and says nothing about
    chosen examples or a handful."""
    quick = [name for name in study.settings.explainers if name != "gnnexplainer"]
    _unless_typed(study, typed, check_examples=0, stand_in_examples=0)
    asked = {"checks": "check_examples=10", "stand_in": "stand_in_examples=4000"}
    few = len(study.explained_rows) < FEW_EXAMPLES
    if few and "stand_in_examples" not in typed:
        asked["fidelity"] = asked["checks"]
    if few and study.settings.explainer != "gnnexplainer":
        _unless_typed(study, typed, explainers=quick)
        asked["gnnexplainer"] = "explainers=[gnnexplainer,...]"
    for part, setting in asked.items():
        if key_of(setting) not in typed:
            study.left_out[part] = f"for a few or chosen examples, that needs analysis.{setting}"


def _unless_typed(study: Study, typed: dict[str, Any], **values: Any) -> None:
    changes = {key: value for key, value in values.items() if key not in typed}
    study.settings = study.settings.model_copy(update=changes)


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
    """Load the checkpoint with the typed changes. Nothing is written yet."""
    changes = dict(job.config)
    run, split, trust, _ = (changes.pop(key) for key in JOB_KEYS)
    stored = checkpoint.read(str(run))
    changes = _only_named(changes, stored.config, job.overrides)
    model = Model.from_checkpoint(stored, changes, trust)
    refuse_unread(model.settings, job.overrides)
    for override in job.overrides:
        if rule_for(key_of(override), Kind.FREE_ONCE_TRAINED):
            log.info(f"In place of the run's own setting: {override}")
    RunFolder(job.folder).check_free()

    source = source_of(model.settings)
    if model.trained_on is None and source.is_drawn(split):
        raise DqgError(
            f"this {split} split is drawn from a training file, and may hold examples that the "
            f"model was trained on: name a file of its own with data.{split}=FILE"
        )
    return Opened(model, split, model.narrows_split(source, split))


def _trainer(job: Job) -> "Trainer":
    """The device is this machine's business, not the run's. Of several, the first is used."""
    from dqg.training import ProgressLog
    from dqg.training.fitting import trainer_for

    quiet_lightning()
    device = job.config.get("trainer", {})
    first = device["devices"][:1] if isinstance(device.get("devices"), list) else 1
    options = {"accelerator": device.get("accelerator", "auto"), "devices": first}
    return trainer_for(options, logger=False, enable_checkpointing=False, callbacks=[ProgressLog()])


@contextmanager
def _writing(
    job: Job, opened: Opened, whole: GraphStore, report: Mapping[Any, Any]
) -> Iterator[RunFolder]:
    """`whole` is the split with all its examples, and `report` describes it for `data.json`."""
    settings, origin, split = opened.model.settings, opened.model.origin, opened.split
    assert origin
    other_source = settings.data["_target_"] != origin.config["data"]["_target_"]
    named = other_source or {f"data.{split}", "data.context"} & set(map(key_of, job.overrides))
    if not (named or origin.splits.get(split) in (None, whole.content_hash())):
        run = job.config["checkpoint"]
        log.warning(f"The {split} split's examples have changed since {run} was trained")
    folder = RunFolder(job.folder)
    with folder.all_or_nothing():
        folder.write_config(settings, checkpoint=origin.source, split=split)
        folder.write_json(names.DATA, report)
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
