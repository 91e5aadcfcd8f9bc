"""Settings and run records of earlier releases. Files are migrated as they are read."""

from typing import Any

from dqg.config.nested import flatten, with_values
from dqg.runs.names import FORMAT_VERSION

Stored = dict[str, Any]

CALLBACKS = {
    "probing": {"_target_": "dqg.training.Probing"},
    "explaining": {"_target_": "dqg.training.Explaining"},
    "speed": {"_target_": "dqg.training.Speed"},
    "progress": {"_target_": "dqg.training.ProgressLog"},
}
# By the class of the run's data, the settings that give the splits that format 1 made.
SPLITS: dict[str, Stored] = {
    "Files": {"split_by": "context"},
    "HotpotQA": {"full_dev": True, "split_by": "context"},
}
# Some experiments now turn plans on. A run that began without them resumes without them.
WITHOUT_PLANS: Stored = {"plans.share": 0.0}


def migrate_config(config: Stored) -> Stored:
    if "scheduler" in config:  # Every config from format 2 on has this section.
        return config
    csv_alone = config.get("logger", {}).get("_target_") == "dqg.training.loggers.RunLogger"
    training = {
        "optimizer": {**config.get("optimizer", {}), "_target_": "torch.optim.Adam"},
        "scheduler": {"_target_": None},
        "callbacks": CALLBACKS,
        "logger": {} if csv_alone else config.get("logger", {}),
    }
    return with_values(config | training, _new_settings(config))


def migrate_record(stored: Stored) -> Stored:
    config, migrated = stored["config"], stored.get("migrated", {})
    if stored["format_version"] == 1:
        migrated = _new_settings(config)
    if "plans" not in config:
        migrated = migrated | WITHOUT_PLANS
    config = migrate_config(config)
    return stored | {"format_version": FORMAT_VERSION, "config": config, "migrated": migrated}


def _new_settings(config: Stored) -> Stored:
    """By dotted key, the settings that format 1 lacked, with the values that do what it did."""
    splits = SPLITS.get(str(config.get("data", {}).get("_target_")).rpartition(".")[2], {})
    graph = {"pronouns": "replace", "order": "given"}
    added = flatten({"overlap": "drop_from_scores", "graph": graph, "data": splits})
    if config.get("backbone", {}).get("_target_") == "dqg.model.gru.GRUBackbone":
        added["backbone.attention._target_"] = "dqg.model.gru.AdditiveAttention"
    return added
