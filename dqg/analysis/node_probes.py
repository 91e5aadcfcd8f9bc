"""Probes of the node features (Goh et al., 2021, Table 2), as interventions."""

from collections.abc import Iterator

import torch

from dqg.analysis.frozen import FrozenModel
from dqg.analysis.hashed_random import rank_within, uniform
from dqg.data.batch import Batch
from dqg.data.graph_batch import FEATURES
from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention import TypedAttention
from dqg.model.intervention import Intervention

# The word features from which the model can work a node feature out.
REPEATED_BY = {"type": {"tag"}, "in_answer": {"answer", "answer_sentence"}, "tag": {"tag"}}


def node_probes(
    frozen: FrozenModel, batch: Batch, seed: int
) -> Iterator[tuple[str, str, Intervention]]:
    """Each probe's feature, what is done to it, and the intervention that does it."""
    graphs, device = batch.graphs, frozen.device
    seeds, numbers = batch.seeds[graphs.batch], rank_within(graphs.batch)
    for column, feature in enumerate(FEATURES):
        mask = torch.ones(len(FEATURES), device=device)
        mask[column] = 0
        yield feature, "zeroed", Intervention(feature_mask=mask)

        places = rank_within(graphs.batch, uniform(seed, seeds, column, numbers))
        permuted = graphs.features.clone()
        permuted[:, column] = graphs.features[graphs.ptr[graphs.batch] + places, column]
        yield feature, "permuted", Intervention(features=permuted)

    if isinstance(frozen.network.attention, TypedAttention):
        types = len(NODE_TYPES)
        mean = torch.full((frozen.network.hops, 2, types, types), 1 / types, device=device)
        yield "type", "mean_matrix", Intervention(relation_mask=mean)


def caveat(frozen: FrozenModel, feature: str) -> str:
    if feature == "in_answer" and frozen.collate.vocabulary.pretrained:
        return "the encoder reads the answer, which hides its effect"
    repeats = REPEATED_BY[feature].intersection(frozen.network.backbone.word_features)
    if not repeats:
        return ""
    return f"word features repeat it and hide its effect: {' '.join(sorted(repeats))}"
