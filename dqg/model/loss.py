"""The loss: a weighted sum of terms, each a mean over tokens or over nodes.

    nll         -log p(gold token)
    smoothing   -mean over the vocabulary of log p(token)     (Szegedy et al., 2016)
    coverage    sum_s min(attention_s, coverage_s)            (See et al., 2017)
    selection   the binary cross-entropy of a node's logit    (Pan et al., 2020)

As in `F.cross_entropy`, label smoothing moves part of the weight of `nll` to `smoothing`.
"""

from torch import Tensor, nn

from dqg.config.settings import Settings
from dqg.data.batch import Batch
from dqg.data.vocabulary import PAD
from dqg.model.network import Output


def loss_weights(settings: Settings) -> dict[str, float]:
    """The terms that these settings train on, and the weight of each."""
    weights = {"nll": 1 - settings.loss.label_smoothing} if settings.generates else {}
    if settings.generates and settings.loss.label_smoothing:
        weights["smoothing"] = settings.loss.label_smoothing
    if settings.generates and settings.loss.coverage is not None:
        weights["coverage"] = settings.loss.coverage
    if settings.selects:
        weights["selection"] = settings.loss.selection
    return weights


def loss_terms(output: Output, batch: Batch) -> dict[str, tuple[Tensor, Tensor]]:
    """Each term of the loss as a sum and the number of tokens or nodes that it is over."""
    terms: dict[str, tuple[Tensor, Tensor]] = {}
    if output.likelihood:
        tokens = (batch.question != PAD).sum()
        terms["nll"] = -output.likelihood.log_probability.sum(), tokens
        terms["coverage"] = output.likelihood.coverage.sum(), tokens
        if output.likelihood.mean_log_probability is not None:
            terms["smoothing"] = -output.likelihood.mean_log_probability.sum(), tokens
    if output.selection is not None:
        total = nn.functional.binary_cross_entropy_with_logits(
            output.selection, batch.graphs.relevant.float(), reduction="sum"
        )
        terms["selection"] = total, total.new_full((), len(output.selection))
    return terms
