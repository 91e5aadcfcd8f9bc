"""One split's loss and selection scores, summed over an epoch."""

from typing import Any, NamedTuple

from torch import Tensor, nn
from torchmetrics import Metric, MetricCollection, SumMetric
from torchmetrics import classification as binary

from dqg.config.settings import Settings


class Counted(NamedTuple):
    """What one batch adds."""

    terms: dict[str, tuple[Tensor, Tensor]]  # each part of the loss: its sum, and over how many
    logits: Tensor | None
    relevant: Tensor


class Tally(nn.Module):
    def __init__(self, settings: Settings, training: bool) -> None:
        """In training it sums over the processes. For scoring it is handed all batches, and adds
        average precision, which holds every node's score until the end."""
        super().__init__()
        self.weights = {"nll": 1.0} if settings.generates else {}
        if settings.generates and settings.loss.coverage is not None:
            self.weights["coverage"] = settings.loss.coverage
        scores: dict[str, Any] = {}
        if settings.selects:
            self.weights["selection"] = settings.loss.selection
            scores = {
                "acc": binary.BinaryAccuracy,
                "f1": binary.BinaryF1Score,
                "precision": binary.BinaryPrecision,
                "recall": binary.BinaryRecall,
            } | ({} if training else {"ap": binary.BinaryAveragePrecision})
        # Without compute groups, which are guessed from the first batch's states.
        self.selection = MetricCollection(
            {
                n: score(validate_args=False, sync_on_compute=training)
                for n, score in scores.items()
            },
            prefix="selection_",
            compute_groups=False,
        )
        # Two sums, as MeanMetric ignores its weights unless it may stop to look for NaN.
        self.totals, self.counts = (
            MetricCollection(
                {
                    n: SumMetric(nan_strategy="disable", sync_on_compute=training)
                    for n in self.weights
                },
                compute_groups=False,
            )
            for _ in range(2)
        )

    def add(self, batch: Counted) -> None:
        for name, (total, count) in batch.terms.items():
            self.totals[name].update(total.detach())
            self.counts[name].update(count)
        if batch.logits is not None:
            self.selection.update(batch.logits.detach().sigmoid(), batch.relevant.long())

    def close(self) -> dict[str, float]:
        """The epoch's figures, scores from 0 to 100. The tally starts again."""
        totals, counts = self.totals.compute(), self.counts.compute()
        means = {name: float(totals[name] / counts[name]) for name in self.weights}
        figures = {"loss": sum(self.weights[name] * mean for name, mean in means.items())}
        figures |= {f"loss_{name}": mean for name, mean in means.items()}
        figures |= {name: 100 * float(score) for name, score in self.selection.compute().items()}
        for metrics in (self.totals, self.counts, self.selection):
            metrics.reset()
        return figures

    def sums(self) -> dict[str, dict[str, Tensor]]:
        """This process's part of the epoch so far, for a checkpoint."""
        metrics = ((name, part) for name, part in self.named_modules() if isinstance(part, Metric))
        return {name: {key: getattr(m, key).cpu() for key in m.metric_state} for name, m in metrics}

    def add_sums(self, sums: dict[str, dict[str, Tensor]]) -> None:
        for name, state in sums.items():
            for key, value in state.items():
                metric = self.get_submodule(name)
                setattr(metric, key, getattr(metric, key).cpu() + value)
