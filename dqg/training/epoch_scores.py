"""The loss and scores of an epoch of training, or of a split, from those of its batches."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchmetrics import Metric, MetricCollection, SumMetric
from torchmetrics import classification as binary

from dqg.metrics.questions import score_questions
from dqg.metrics.selection import METRIC_KEYS, score_selection
from dqg.training.predictions import Line

# Average precision is left to validation, as it would hold every node's score until the end.
IN_TRAINING = {
    "accuracy": binary.BinaryAccuracy,
    "f1": binary.BinaryF1Score,
    "precision": binary.BinaryPrecision,
    "recall": binary.BinaryRecall,
}


class BatchSums(NamedTuple):
    terms: Tensor  # [2, terms of the loss] each one's sum, and over how many tokens or nodes
    logits: Tensor | None  # of the selector
    relevant: Tensor


class EpochScores(nn.Module):
    """Running sums over the training batches of all processes."""

    def __init__(self, loss_weights: dict[str, float]) -> None:
        super().__init__()
        self.weights = loss_weights
        scores = IN_TRAINING if "selection" in loss_weights else {}
        self.selection = _collection(
            {METRIC_KEYS[name]: score(validate_args=False) for name, score in scores.items()}
        )
        # Two sums, as MeanMetric ignores its weights unless it may stop to look for NaN.
        self.totals, self.counts = (
            _collection({name: SumMetric(nan_strategy="disable") for name in loss_weights})
            for _ in range(2)
        )

    def add(self, batch: BatchSums) -> None:
        for name, (total, count) in zip(self.weights, batch.terms.detach().T, strict=True):
            self.totals[name].update(total)
            self.counts[name].update(count)
        if batch.logits is not None:
            self.selection.update(batch.logits.detach().sigmoid(), batch.relevant.long())

    def close(self) -> dict[str, float]:
        """The epoch's figures, with scores from 0 to 100. The sums then start again."""
        sums = (metrics.compute() for metrics in (self.totals, self.counts))
        figures = self.losses(*(torch.stack([own[n] for n in self.weights]) for own in sums))
        figures |= {name: 100 * float(score) for name, score in self.selection.compute().items()}
        self.reset()
        return figures

    def losses(self, totals: Tensor, counts: Tensor) -> dict[str, float]:
        """The weighted loss, and each of its terms per token or node."""
        means = dict(zip(self.weights, (totals / counts).tolist(), strict=True))
        loss = sum(self.weights[name] * mean for name, mean in means.items())
        return {"loss": loss} | {f"loss_{name}": mean for name, mean in means.items()}

    def reset(self) -> None:
        for metrics in (self.totals, self.counts, self.selection):
            metrics.reset()

    def sums(self) -> dict[str, dict[str, Tensor]]:
        """This process's part of the epoch so far, for a checkpoint."""
        metrics = ((name, part) for name, part in self.named_modules() if isinstance(part, Metric))
        return {name: {key: getattr(m, key).cpu() for key in m.metric_state} for name, m in metrics}

    def add_sums(self, sums: dict[str, dict[str, Tensor]]) -> None:
        for name, state in sums.items():
            metric = self.get_submodule(name)
            for key, value in state.items():
                setattr(metric, key, getattr(metric, key) + value.to(getattr(metric, key).device))


def split_scores(
    epoch: EpochScores, batches: Sequence[BatchSums], lines: Sequence[Line]
) -> dict[str, float]:
    """The scores that every validation gives. METEOR's start-up would slow each epoch."""
    scores = epoch.losses(*torch.stack([batch.terms for batch in batches]).double().sum(0))
    if logits := [batch.logits for batch in batches if batch.logits is not None]:
        relevant = torch.cat([batch.relevant for batch in batches])
        scores |= score_selection(torch.cat(logits), relevant)
    if "prediction" in lines[0]:
        written, gold = ([line[key] for line in lines] for key in ("prediction", "question"))
        scores |= score_questions(written, gold, meteor=False)
    return scores


def summarise(scores: dict[str, float]) -> str:
    selection = (METRIC_KEYS[name] for name in ("accuracy", "f1", "average_precision"))
    shown = ("loss", *selection, "bleu4")
    return ", ".join(f"{name} {scores[name]:.2f}" for name in shown if name in scores)


def _collection(metrics: dict[str, Metric]) -> MetricCollection:
    # Compute groups are guessed from the first batch, and would merge sums that begin equal.
    return MetricCollection(dict(metrics), compute_groups=False)
