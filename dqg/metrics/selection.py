"""Scores of content selection, for many weightings of the examples at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

# Each score's name in tables, and its key among a run's metrics, where it stands beside BLEU.
METRIC_KEYS = {
    "accuracy": "selection_acc",
    "f1": "selection_f1",
    "precision": "selection_precision",
    "recall": "selection_recall",
    "average_precision": "selection_ap",
}


def score_selection(logits: ArrayLike, relevant: ArrayLike) -> dict[str, float]:
    """The scores of all nodes together, from 0 to 100, under the values of `METRIC_KEYS`."""
    logits, relevant = np.asarray(logits), np.asarray(relevant, dtype=bool)
    scores = selection_scores(logits, relevant, np.zeros(len(logits), int), np.ones((1, 1)))
    return {key: float(scores[name][0]) for name, key in METRIC_KEYS.items()}


def scores_of_probabilities(
    probabilities: Sequence[Sequence[float]], relevant: Sequence[Sequence[int]], counts: np.ndarray
) -> dict[str, np.ndarray]:
    """`selection_scores` under the values of `METRIC_KEYS`, from the lists that a run stores for
    each example."""
    example = np.arange(len(relevant)).repeat(list(map(len, relevant)))
    labels = np.concatenate(relevant).astype(bool)
    scores = selection_scores(np.concatenate(probabilities) - 0.5, labels, example, counts)
    return {key: scores[name] for name, key in METRIC_KEYS.items()}


def selection_scores(
    logits: np.ndarray, relevant: np.ndarray, example: np.ndarray, counts: np.ndarray
) -> dict[str, np.ndarray]:
    """F1, accuracy, precision, recall and average precision from 0 to 100, each [weightings].

    The first three arguments have an entry per node. `counts` [examples, weightings] says how
    often each weighting counts each example. A score with nothing to count is 0.
    """

    def count(bins: np.ndarray, size: int, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[size, weightings] how many of the nodes `among` fall in each bin."""
        ones = np.ones(len(bins[among]), dtype=counts.dtype)
        return csr_array((ones, (bins[among], example[among])), (size, len(counts))) @ counts

    rejected, false_alarms, misses, hits = count(2 * relevant + (logits > 0), 4).astype(float)

    # Average precision needs the precision only at thresholds where a relevant node is found. Each
    # node is counted at the first such threshold that its score reaches, and at all lower ones.
    thresholds = np.unique(-logits[relevant])
    reached = np.searchsorted(thresholds, -logits)
    found = count(reached, len(thresholds) + 1, relevant)
    taken = count(reached, len(thresholds) + 1)
    precision_sum = (found * _ratio(found.cumsum(0), taken.cumsum(0))).sum(0, dtype=float)

    scores = {
        "f1": _ratio(2 * hits, 2 * hits + false_alarms + misses),
        "accuracy": _ratio(hits + rejected, hits + rejected + false_alarms + misses),
        "precision": _ratio(hits, hits + false_alarms),
        "recall": _ratio(hits, hits + misses),
        "average_precision": _ratio(precision_sum, hits + misses),
    }
    return {name: 100 * score for name, score in scores.items()}


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1)
