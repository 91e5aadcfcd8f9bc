"""The checks on a job's settings that need no torch, so that most faults are refused at once.

The code that builds each part checks its settings again, in full, and serves Python callers too.
"""

from collections.abc import Collection
from typing import Any

import yaml

from dqg.cli.jobs import Job
from dqg.config.analysis import BUILT_IN_EXPLAINERS, AnalysisSettings, no_explainer
from dqg.config.components import HYDRA_KEYS
from dqg.config.composing import CONF, checked, compose
from dqg.config.nested import flatten
from dqg.config.rules import key_of, refuse_fixed
from dqg.config.settings import OptimizerSettings
from dqg.config.signatures import argument_names
from dqg.errors import DqgError
from dqg.runs import names
from dqg.runs.locating import find_run

# By section, the settings that dqg reads itself. The rest are arguments of the section's class.
OWN_SETTINGS: dict[str, Collection[str]] = {
    "optimizer": OptimizerSettings.model_fields,
    "scheduler": ["interval"],
    "graph": ["pronouns", "order"],
}
JOB_KEYS = ("checkpoint", "split", "trust", "ids")  # of conf/trained.yaml


def check_job(job: Job) -> None:
    (_check_trained if job.command.startswith("trained.") else _check_training)(job)


def _check_training(job: Job) -> None:
    settings = checked(job.config, job.overrides)
    trainer = {"_target_": "pytorch_lightning.Trainer", **settings.trainer}
    for section, value in (job.config | {"trainer": trainer}).items():
        _check_arguments(section, value)
    _check_explainers(settings.analysis)
    if settings.init_from and not (job.folder / names.LAST).exists():
        find_run(settings.init_from)


def _check_trained(job: Job) -> None:
    if job.command == "trained.evaluate":
        for key in map(key_of, job.overrides):
            if key == "ids" or key.startswith("analysis"):
                raise DqgError(f"nothing reads the setting '{key}' in dqg evaluate")
    changes = {key: value for key, value in job.config.items() if key not in JOB_KEYS}
    if not isinstance(changes.get("analysis", {}), dict):
        raise DqgError(
            "`analysis=` is for training; here, change single settings: analysis.bleu=true"
        )
    refuse_fixed(flatten(changes))
    if (run := job.config["checkpoint"]) is None:
        raise DqgError("name a run folder, a checkpoint file or hf://OWNER/NAME with checkpoint=")
    if (split := job.config["split"]) not in ("train", "valid", "test"):
        raise DqgError(f"split={split}: use train, valid or test")
    find_run(str(run))
    if changes.keys() - {"data", "graph", "trainer"}:
        # Only torch reads the run's own settings, but a change that fits them fits the defaults.
        _check_explainers(compose().changed(changes).analysis)
    for section in changes.keys() & {"data", "graph"}:
        _check_arguments(section, changes[section])
        # The run's own class is still unknown, but without `trust` it is one of dqg's.
        if not (job.config["trust"] or "_target_" in changes[section]):
            _check_group(section, changes[section])


def _check_group(group: str, settings: dict[str, Any]) -> None:
    """Refuse a setting that no class in this folder of conf/ takes."""
    targets = {
        yaml.safe_load(file.read_bytes()).get("_target_") for file in (CONF / group).iterdir()
    }
    taken = [argument_names(target) for target in targets if target]
    for key in settings.keys() - {*HYDRA_KEYS, *OWN_SETTINGS.get(group, ())}:
        if all(each is not None and key not in each for each in taken):
            raise DqgError(f"nothing reads the setting '{group}.{key}'")


def _check_arguments(section: str, value: Any) -> None:
    """Refuse a setting that the class in this section, or in one inside it, doesn't take."""
    if not isinstance(value, dict):
        return
    taken = argument_names(str(value.get("_target_")))
    known = {*HYDRA_KEYS, *OWN_SETTINGS.get(section, ()), *(taken or ())}
    for key, inner in value.items():
        if isinstance(inner, dict):  # It may be a component in its own right, as loggers are.
            _check_arguments(f"{section}.{key}", inner)
        elif taken is not None and key not in known:
            raise DqgError(f"nothing reads the setting '{section}.{key}'")


def _check_explainers(settings: AnalysisSettings) -> None:
    for name in (settings.explainer, *settings.explainers):
        if name.isidentifier() and name not in BUILT_IN_EXPLAINERS:  # Others are import paths.
            raise no_explainer(name)
