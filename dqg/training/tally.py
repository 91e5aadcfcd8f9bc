"""One split's loss and selection scores, summed over an epoch."""

from torch import Tensor, nn
from torchmetrics import MeanMetric, MetricCollection
from torchmetrics import classification as binary

from dqg.data.batch import Batch
from dqg.inference.settings import Settings
from dqg.model.network import Output, loss_terms


class Tally(nn.Module):
    def __init__(self, settings: Settings, ranked: bool) -> None:
        """`ranked` adds average precision, which holds every node's score until the end."""
        super().__init__()
        self.weights = (
            {"nll": 1.0, "coverage": settings.loss.coverage} if settings.generates else {}
        )
        self.selection = None
        if settings.selects:
            self.weights["selection"] = settings.loss.selection
            scores = {
                "acc": binary.BinaryAccuracy,
                "f1": binary.BinaryF1Score,
                "precision": binary.BinaryPrecision,
                "recall": binary.BinaryRecall,
            } | ({"ap": binary.BinaryAveragePrecision} if ranked else {})
            self.selection = MetricCollection(
                {name: score(validate_args=False) for name, score in scores.items()},
                prefix="selection_",
                compute_groups=False,  # Groups are guessed from the first batch's states.
            )
        self.means = MetricCollection(
            {name: MeanMetric(nan_strategy="disable") for name in self.weights},
            compute_groups=False,
        )

    def forward(self, output: Output, batch: Batch) -> Tensor:
        """Count a batch in, and return its loss."""
        losses = []
        for name, (total, count) in loss_terms(output, batch).items():
            self.means[name].update(total.detach() / count, weight=count)
            losses.append(self.weights[name] * total / count)
        if self.selection is not None and output.selection is not None:
            self.selection.update(output.selection.detach().sigmoid(), batch.graphs.relevant.long())
        return sum(losses[1:], start=losses[0])

    def close(self) -> dict[str, float]:
        """The epoch's figures, scores from 0 to 100. The tally starts again."""
        means = {name: float(mean) for name, mean in self.means.compute().items()}
        self.means.reset()
        figures = {"loss": sum(self.weights[name] * mean for name, mean in means.items())}
        figures |= {f"loss_{name}": mean for name, mean in means.items()}
        if self.selection is not None:
            figures |= {name: 100 * float(v) for name, v in self.selection.compute().items()}
            self.selection.reset()
        return figures
