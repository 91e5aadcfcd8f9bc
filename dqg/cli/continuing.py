"""Whether a command continues the run that its folder holds."""

import logging

from dqg.config.nested import flatten, with_values
from dqg.config.rules import key_of
from dqg.config.settings import Settings
from dqg.runs.folder import RunFolder
from dqg.runs.paths import relative_paths
from dqg.runs.record import RunRecord
from dqg.training import GraphDataModule
from dqg.training.hardware import best_precision
from dqg.training.loggers import RunInfo

log = logging.getLogger(__name__)


def continued_settings(
    settings: Settings, overrides: list[str], folder: RunFolder, earlier: RunRecord | None
) -> Settings:
    """The settings to run with. If the folder holds a run, they must be that run's, and those that
    the command could not have named, such as the precision that `auto` chose, are taken from it."""
    config, filled = settings.model_dump(mode="json"), {}
    if earlier:
        typed, known = set(map(key_of, overrides)), flatten(config)
        filled = {
            key: value
            for key, value in earlier.migrated.items()
            if key not in typed and (key in known or not key.startswith("data."))
        }
    if settings.trainer.get("precision", "auto") == "auto":
        filled["trainer.precision"] = (
            earlier.config["trainer"]["precision"]
            if earlier
            else best_precision(settings.trainer.get("accelerator"))
        )
    settings = Settings.check(with_values(config, filled))
    if earlier:  # A run from before a setting existed had its default.
        earlier.config = Settings.check(earlier.config).model_dump(mode="json")
        if difference := earlier.other_setting(settings.model_dump(mode="json"), folder.path):
            raise folder.taken(difference)
    return settings


def record_for(
    run: RunInfo, data: GraphDataModule, folder: RunFolder, earlier: RunRecord | None
) -> RunRecord:
    """The earlier start's record if the data is still the same, or else a new one."""
    hashes = data.content_hashes
    given = {str(split): store.annotation_hash for split, store in data.stores.items()}
    if earlier and earlier.data != hashes:
        raise folder.taken("other data in these files")
    if earlier and earlier.annotations and earlier.annotations != given:
        raise folder.taken("other titles, roles or graphs in these files")
    if earlier and "graph.pronouns" in earlier.migrated and not earlier.finished:
        log.warning(
            "This run began with an earlier release. It goes on with today's rules for pronouns "
            "and answers, so some of its graphs differ from those it has trained on so far."
        )
    _ = data.training_store  # It is refused if no example is left, before the folder is taken.
    record = earlier or RunRecord(
        id=run.id, seed=data.settings.seed, data=hashes, annotations=given, config={}
    )
    # A resumed run may have other free settings, such as `analysis`, and its files may have moved.
    record.config, record.paths = run.config, relative_paths(run.config, folder.path)
    return record
