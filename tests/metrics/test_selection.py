import numpy as np
import pytest
import torch
from torchmetrics.functional import classification

from dqg.metrics.bootstrap import resample_counts
from dqg.metrics.selection import METRIC_KEYS, score_selection, selection_scores

METRICS = {
    "f1": classification.binary_f1_score,
    "accuracy": classification.binary_accuracy,
    "precision": classification.binary_precision,
    "recall": classification.binary_recall,
    "average_precision": classification.binary_average_precision,
}


@pytest.mark.parametrize("decimals", [0, 1, 6], ids=["many ties", "some ties", "no ties"])
def test_weighted_scores_are_torchmetrics_on_resampled_data(decimals):
    random = np.random.default_rng(decimals)
    example, relevant = random.integers(12, size=150), random.random(150) < 0.3
    logits = (random.normal(size=150) + relevant - 0.5).round(decimals)
    counts = resample_counts(12, 8).T.astype(np.float32)
    scores = selection_scores(logits, relevant, example, counts)
    for resample, drawn in enumerate(counts.T.astype(int)):
        nodes = np.arange(150).repeat(drawn[example])
        predicted, gold = torch.tensor(logits[nodes]).sigmoid(), torch.tensor(relevant[nodes])
        for name, metric in METRICS.items():
            expected = 100 * metric(predicted, gold.long()).item()
            assert scores[name][resample] == pytest.approx(expected, abs=1e-4)


def test_a_score_with_nothing_to_count_is_zero():
    scores = selection_scores(-np.ones(3), np.zeros(3, bool), np.zeros(3, int), np.ones((1, 1)))
    assert scores == dict.fromkeys(METRICS, 0) | {"accuracy": 100}


def test_a_split_is_scored_from_tensors_under_the_keys_that_a_run_logs():
    torch.manual_seed(0)
    relevant = torch.rand(200) < 0.3
    logits = torch.randn(200) + relevant - 0.5
    expected = {
        METRIC_KEYS[name]: 100 * metric(logits.sigmoid(), relevant.long()).item()
        for name, metric in METRICS.items()
    }
    assert score_selection(logits, relevant.float()) == pytest.approx(expected, abs=1e-4)
