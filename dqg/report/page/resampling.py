"""A run's scores per example and per bootstrap resample, from its stored predictions."""

from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from dqg.metrics.bootstrap import Measure, weightings
from dqg.metrics.questions import measure_questions
from dqg.metrics.selection import scores_of_probabilities
from dqg.report.page.results import Results

# Stored probabilities are rounded. A score that moves by more than this gets no interval.
TOLERANCE = 0.05

_measured: WeakKeyDictionary[Results, dict[str, Measure]] = WeakKeyDictionary()


def rouge_per_example(run: Results) -> dict[str, float]:
    if not (measure := _measures(run).get("rouge_l")):
        return {}
    return dict(zip(run.predictions, map(measure.formula, measure.statistics), strict=True))


def resampled(run: Results, order: Sequence[str] | None = None) -> dict[str, np.ndarray]:
    """Each score under each resample. Runs with one `order` of ids meet the same examples."""
    if len(run.predictions) != run.size or run.size < 2:
        return {}
    place = {id: at for at, id in enumerate(order or run.predictions)}
    counts = _counts(len(place))[:, [place[id] for id in run.predictions]]
    values = {name: measure.resampled(counts) for name, measure in _measures(run).items()}
    if labels := run.labels:
        probabilities = [line["selection"] for line in run.predictions.values()]
        values |= scores_of_probabilities(probabilities, labels, np.ascontiguousarray(counts.T))
    stored = run.scores()
    return {
        name: found[1:]
        for name, found in values.items()
        if abs(found[0] - stored.get(name, np.inf)) <= TOLERANCE
    }


@lru_cache(maxsize=1)
def _counts(examples: int) -> np.ndarray:
    """Every example once, and then the resamples of `dqg score`."""
    return weightings(examples).T


def _measures(run: Results) -> dict[str, Measure]:
    if run not in _measured:
        lines = [line for line in run.predictions.values() if "prediction" in line]
        written, gold = ([line[key] for line in lines] for key in ("prediction", "question"))
        _measured[run] = measure_questions(written, gold, meteor=False) if lines else {}
    return _measured[run]
