"""Runs that differ only in their seed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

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
        settings = {k: v for k, v in settings_of(run).items() if k.split(".")[0] not in IGNORED}
        settings["split"] = run.split
        trained_on = run.record.get("data", {}).get("train")
        key = frozenset(settings.items()), run.examples_key, trained_on
        repeats[key, run.config["seed"]] += 1
        members[key, repeats[key, run.config["seed"]]].append((settings, run))
    groups = [
        Group(sorted((run for _, run in alike), key=lambda run: run.config["seed"]), alike[0][0])
        for alike in members.values()
    ]
    _name(groups)
    return groups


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
            if len({_words(g, [*keys, key]) for g in rivals}) > len(
                {_words(g, keys) for g in rivals}
            ):
                keys.append(key)
        names = [_words(group, keys) for group in rivals]
        for group, name in zip(rivals, names, strict=True):
            folder = f" ({group.runs[0].name})" * (names.count(name) > 1)
            group.name = (name or _words(group, ["model", "heads"])) + folder


def _words(group: Group, keys: Sequence[str]) -> str:
    known = (key for key in keys if key in group.settings)
    return " ".join(f"{key}={without_folders(group.settings[key])}" for key in known)
