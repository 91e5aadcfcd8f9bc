"""Which run's page the result of a later `dqg explain` belongs in."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dqg.report.page.explanations import Explanations
from dqg.report.page.results import EXAMPLE, Results
from dqg.report.page.setup import settings_of
from dqg.runs.names import BEST, CONFIG, EXPLAINED, EXPLANATIONS, METRICS, RECORD, UNFINISHED

# Settings that `dqg explain` may have otherwise than the run, and still explain its predictions.
MAY_DIFFER = re.compile(r"(analysis|trainer|logger|callbacks|data|cache_dir|checkpoint\w*|split)\b")
TOLERANCE = 0.05  # in a node's probability: a run may score in 16 bits, and explains in 32


def only_explains(folder: Path) -> bool:
    """Whether `dqg explain` wrote this folder."""
    has = {name: (folder / name).exists() for name in (CONFIG, EXPLANATIONS, RECORD, METRICS)}
    return has[CONFIG] and has[EXPLANATIONS] and not (has[RECORD] or has[METRICS])


def merge(runs: Sequence[Results]) -> tuple[dict[Results, list[Explanations]], list[str]]:
    """The runs, each with the explanations that were added to it; and why any were left out.

    Folders of `dqg explain` are found among `runs`, and in each run's subfolder `explained`."""
    added: dict[Results, list[Explanations]] = {
        run: [] for run in runs if not only_explains(run.folder)
    }
    if not added:
        return {run: [] for run in runs}, []
    offers = [
        (Results(folder, f"{run.name}/{EXPLAINED}/{folder.name}"), [run])
        for run in added
        for folder in sorted(run.folder.glob(f"{EXPLAINED}/*"), key=os.path.getmtime)
        if only_explains(folder)
    ]
    offers += [(later, list(added)) for later in runs if later not in added]
    cautions = []
    for later, candidates in offers:
        explanations = Explanations(later)
        reasons = {run: _mismatch(run, explanations) for run in candidates}
        for run in (run for run in candidates if not reasons[run]):
            added[run].append(explanations)
        if all(reasons.values()):
            run = candidates[0]
            cautions.append(
                f"The explanations in `{later.name}` are left out of `{run.name}`"
                f"{' and the other runs' * (len(candidates) > 1)}: {reasons[run]}."
            )
    return added, cautions


def _mismatch(run: Results, explanations: Explanations) -> str | None:
    """Judged by content and not by paths, so that folders can be moved."""
    later = explanations.run
    if (later.folder / UNFINISHED).exists():
        return "their command has not finished"
    ours, theirs = settings_of(run), settings_of(later)
    for key, value in ours.items():
        if not MAY_DIFFER.match(key) and theirs.get(key, value) != value:
            return f"their `{key}` differs"
    if _checkpoint_name(run) != _checkpoint_name(later):
        return f"they are of `{_checkpoint_name(later)}`"
    for id in explanations.targets:
        line, drawing = run.predictions.get(id), later.drawing(id)
        if not line or any(drawing.get(key, line[key]) != line[key] for key in EXAMPLE):
            return "they are of examples that it did not score"
        scored, explained = line.get("selection"), explanations.selection(id)
        if scored and explained and not _close(scored, explained):
            return "their model selects otherwise"
    return None


def _close(one: Sequence[float], other: Sequence[float]) -> bool:
    return len(one) == len(other) and np.allclose(one, other, rtol=0, atol=TOLERANCE)


def _checkpoint_name(run: Results) -> str:
    """A run, and a command that is given its folder, both use the best checkpoint."""
    path = Path(run.config.get("checkpoint") or "")
    return path.name if path.suffix == ".ckpt" else Path(BEST).name
