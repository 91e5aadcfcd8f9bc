"""Runs that differ only in their seed."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from dqg.errors import DqgError
from dqg.report.page.resampling import resampled
from dqg.report.page.results import Results
from dqg.report.page.setup import MAIN, settings_of, without_folders

# Runs that differ only in these settings form one group.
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
        """Each seed's score. Empty if any seed lacks it, so that a mean is always over all."""
        scores = [run.scores().get(name) for run in self.runs]
        return [] if None in scores else [score for score in scores if score is not None]

    @cached_property
    def resampled(self) -> dict[str, np.ndarray]:
        """Each score's mean over seeds under each resample. Groups with the same ids are paired."""
        each = [resampled(run, sorted(run.predictions)) for run in self.runs]
        shared = [name for name in each[0] if all(name in found for found in each)]
        return {name: np.mean([found[name] for found in each], axis=0) for name in shared}


def group_runs(runs: Sequence[Results], names: Sequence[str] = ()) -> list[Group]:
    """In the order of their first runs. A repeated seed is no new sample, so it stands apart.

    Each of the `names` is `NAME: SETTINGS`, and renames the group that has those settings.
    """
    members = defaultdict(list)
    repeats: Counter[tuple] = Counter()
    for run in runs:
        key = _recipe(run, _start(run, runs)), run.split, run.examples_key
        repeats[key, run.config["seed"]] += 1
        members[key, repeats[key, run.config["seed"]]].append(run)
    groups = [_group(alike) for alike in members.values()]
    _name(groups)
    _rename(groups, names)
    return groups


def _deciding_settings(run: Results) -> dict[str, str]:
    return {k: v for k, v in settings_of(run).items() if k.split(".")[0] not in IGNORED}


def _recipe(run: Results, start: Hashable) -> Hashable:
    """All but the seed that decides a run's weights. `start` takes the place of `init_from`."""
    settings = _deciding_settings(run) | {"init_from": start}
    return frozenset(settings.items()), run.record.get("data", {}).get("train")


def _start(run: Results, runs: Sequence[Results]) -> Hashable:
    """What stands for `init_from` when runs are grouped. If each seed starts from a first stage of
    its own, that is the stage's settings, so that the seeds stay together. Else it is the path."""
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


def _rename(groups: Sequence[Group], names: Sequence[str]) -> None:
    chosen: dict[Group, str] = {}
    for given in names:
        name, _, which = (" ".join(part.split()) for part in given.rpartition(":"))
        if not (name and which):
            raise DqgError(f"--name {given!r}: write NAME: SETTINGS, such as 'Ours: heads=8'")
        # A group's own name comes first, as another group may have the same settings and more.
        found = [group for group in groups if group.name == which]
        found = found or [group for group in groups if _has(group, which.split())]
        if len(found) != 1:
            choices = "; ".join(group.name for group in found or groups)
            raise DqgError(
                f"--name {given!r} fits {len(found) or 'none'} of the groups; "
                f"after the colon, write one of: {choices}"
            )
        if found[0] in chosen:
            raise DqgError(f"--name is given twice for the group {found[0].name}")
        chosen[found[0]] = name
    for group, name in chosen.items():
        group.name = name
    if repeated := [name for name, uses in Counter(g.name for g in groups).items() if uses > 1]:
        raise DqgError(f"--name: two groups would be called {repeated[0]!r}")


def _has(group: Group, words: Sequence[str]) -> bool:
    """Each word is one of its settings, such as `heads=8`, or the folder of one of its runs."""
    own = {f"{key}={value}" for key, value in group.settings.items()}
    own |= {name for run in group.runs for name in (run.name, run.folder.name)}
    return own.issuperset(words)


def _distinct_names(groups: Sequence[Group], keys: Sequence[str]) -> int:
    return len({_words(group, keys) for group in groups})


def _words(group: Group, keys: Sequence[str]) -> str:
    known = (key for key in keys if key in group.settings)
    return " ".join(f"{key}={without_folders(group.settings[key])}" for key in known)
