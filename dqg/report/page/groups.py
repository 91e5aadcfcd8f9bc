"""Runs that differ only in their seed."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dqg.errors import DqgError
from dqg.report.page.results import Results
from dqg.report.page.setup import MAIN, settings_of, without_folders

# They decide no weight or score.
IGNORED = ("seed", "analysis", "logger", "cache_dir", "checkpoint_minutes", "checkpoint", "test")

USUAL = {"backbone=gru", "graph=dp", "task=joint", "edges=parsed", "labels=question"}
SPELT_OUT = 2  # If more of the main settings differ, names leave out the usual values.


@dataclass(eq=False)
class Group:
    runs: list[Results]  # by seed, no two with the same
    settings: dict[str, str]
    name: str = ""

    @property
    def seeds(self) -> list[int]:
        return [run.config["seed"] for run in self.runs]

    def scores(self, name: str) -> list[float]:
        """One for each seed, or none: a mean over some of them would pass for one over all."""
        scores = [run.scores().get(name) for run in self.runs]
        return [] if None in scores else [score for score in scores if score is not None]


def group_runs(runs: Sequence[Results]) -> list[Group]:
    """In the order of their first runs. A repeated seed is no new sample, so it stands apart."""
    members = defaultdict(list)
    repeats: Counter[tuple] = Counter()
    for run in runs:
        key = _recipe(run, _start(run, runs)), run.split, run.examples_key
        repeats[key, run.config["seed"]] += 1
        members[key, repeats[key, run.config["seed"]]].append(run)
    groups = [_group(alike) for alike in members.values()]
    _name(groups)
    return groups


def _deciding_settings(run: Results) -> dict[str, str]:
    return {k: v for k, v in settings_of(run).items() if k.split(".")[0] not in IGNORED}


def _recipe(run: Results, start: Hashable) -> Hashable:
    """All but the seed that decides a run's weights. `start` takes the place of `init_from`."""
    settings = _deciding_settings(run) | {"init_from": start}
    return frozenset(settings.items()), run.record.get("data", {}).get("train")


def _start(run: Results, runs: Sequence[Results]) -> Hashable:
    """A first stage that serves only this seed counts by its recipe, and any other by its path."""
    if not (path := run.config.get("init_from")):
        return None
    seeds = {other.config["seed"] for other in runs if other.config.get("init_from") == path}
    with suppress(DqgError, OSError, RuntimeError):  # The path may be of another machine or user.
        if len(seeds) == 1 and (first := Results(Path(path).expanduser())).config:
            return _recipe(first, first.config.get("init_from"))
    return path


def _group(runs: list[Results]) -> Group:
    runs = sorted(runs, key=lambda run: run.config["seed"])
    settings = _deciding_settings(runs[0]) | {"split": runs[0].split}
    if len(starts := list(dict.fromkeys(run.config.get("init_from", "") for run in runs))) > 1:
        settings["init_from"] = ", ".join(map(without_folders, starts))
    return Group(runs, settings)


def differing_settings(groups: Sequence[Group]) -> list[str]:
    keys = dict.fromkeys([*MAIN, *(key for group in groups for key in group.settings)])
    return [key for key in keys if len({group.settings.get(key) for group in groups}) > 1]


def _name(groups: Sequence[Group]) -> None:
    """By the main settings that differ, and by others only where those leave two alike."""
    differing = differing_settings(groups)
    main = [key for key in differing if key in MAIN]
    unsaid = USUAL if len(set(main) - {"heads"}) > SPELT_OUT else set()
    alike = defaultdict(list)
    for group in groups:
        alike[_words(group, main)].append(group)
    for rivals in alike.values():
        keys = [key for key in main if _words(rivals[0], [key]) not in unsaid]
        for key in differing_settings(rivals):
            if _distinct_names(rivals, [*keys, key]) > _distinct_names(rivals, keys):
                keys.append(key)
        names = [_words(group, keys) for group in rivals]
        for group, name in zip(rivals, names, strict=True):
            folder = f" ({group.runs[0].name})" * (names.count(name) > 1)
            group.name = (name or _words(group, ["model", "heads"])) + folder


def _distinct_names(groups: Sequence[Group], keys: Sequence[str]) -> int:
    return len({_words(group, keys) for group in groups})


def _words(group: Group, keys: Sequence[str]) -> str:
    known = (key for key in keys if key in group.settings)
    return " ".join(f"{key}={without_folders(group.settings[key])}" for key in known)
