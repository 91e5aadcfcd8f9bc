"""Probes of the node features (Goh et al., 2021, Table 2).

Each feature is zeroed, and permuted among a graph's nodes. Either is done twice: in the graph
alone, as in the paper, and everywhere that the model is told the feature.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

import pyarrow as pa
import torch
from torch import Tensor

from dqg.analysis.frozen import FrozenModel
from dqg.analysis.hashed_random import rank_within, uniform
from dqg.data.batch import Batch
from dqg.data.graph_batch import FEATURES
from dqg.data.subwords import subwords_of
from dqg.data.text_batch import WORD_FEATURES, WordFeature
from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention import TypedAttention
from dqg.model.intervention import Intervention

EVERYWHERE = "_everywhere"  # ends the name of a probe that is not confined to the graph
# The word features from which the model can work a node feature out.
REPEATED_BY: dict[str, tuple[WordFeature, ...]] = {
    "type": ("tag",),
    "in_answer": ("answer", "answer_sentence"),
    "tag": ("tag",),
}


def node_probes(
    frozen: FrozenModel, batch: Batch, seed: int
) -> Iterator[tuple[str, str, Intervention]]:
    """The probes of the graph alone: each one's feature, its name, and its intervention."""
    graphs = batch.graphs
    for column, feature in enumerate(FEATURES):
        mask = torch.ones(len(FEATURES), device=frozen.device)
        mask[column] = 0
        yield feature, "zeroed", Intervention(feature_mask=mask)

        permuted = graphs.features.clone()
        permuted[:, column] = permuted[_shuffled(graphs.batch, batch, seed, column), column]
        yield feature, "permuted", Intervention(features=permuted)

    if (mean := _mean_matrix(frozen)) is not None:
        yield "type", "mean_matrix", Intervention(relation_mask=mean)


def everywhere(
    frozen: FrozenModel, batch: Batch, feature: str, change: Intervention, seed: int
) -> tuple[Batch, Intervention]:
    """The batch and intervention that extend a graph's `change` to all that tells the feature."""
    columns = [WORD_FEATURES.index(name) for name in word_features_repeating(frozen, feature)]
    if change.features is None:  # The feature is zeroed.
        mask = torch.ones(len(WORD_FEATURES), device=frozen.device)
        mask[columns] = 0
        mean = _mean_matrix(frozen) if feature == "type" else None
        if feature == "in_answer":
            batch = _with_answers(frozen, batch, _without_answers(batch.rows))
        return batch, replace(change, word_feature_mask=mask, relation_mask=mean)

    # The batch's own features change too, since a layer may pick its weights by a node's type.
    batch = replace(batch, graphs=copy(batch.graphs))
    batch.graphs.features = change.features
    if feature == "in_answer":
        return _with_answers(frozen, batch, _flagged_nodes_as_answers(frozen, batch)), change
    example, word = batch.source.mask.nonzero().T
    donor = word[_shuffled(example, batch, seed, len(FEATURES))]
    ids = batch.source.features.clone()
    for column in columns:
        ids[example, word, column] = ids[example, donor, column]
    return batch, replace(change, word_features=ids)


def word_features_repeating(frozen: FrozenModel, feature: str) -> list[WordFeature]:
    """The word features that the backbone reads, and that repeat this node feature."""
    return [name for name in REPEATED_BY[feature] if name in frozen.network.backbone.word_features]


def what_else_is_taken(frozen: FrozenModel, feature: str) -> str:
    """In words, what `everywhere` takes from this model besides the nodes' feature."""
    parts = [f"word feature {name}" for name in word_features_repeating(frozen, feature)]
    if feature == "type" and _mean_matrix(frozen) is not None:
        parts.append("choice of matrix")
    if feature == "in_answer" and (
        frozen.network.generates or frozen.collate.vocabulary.pretrained
    ):
        parts.append("answer text")
    return f"also takes: {', '.join(parts)}" if parts else ""


def _shuffled(example: Tensor, batch: Batch, seed: int, draw: int) -> Tensor:
    """A permutation of nodes or words, given each one's example, that keeps each in its example."""
    numbers = rank_within(example)
    places = rank_within(example, uniform(seed, batch.seeds[example], draw, numbers))
    return torch.arange(len(example), device=example.device) - numbers + places


def _mean_matrix(frozen: FrozenModel) -> Tensor | None:
    """The `relation_mask` under which all types send with the mean of their matrices, if any."""
    if not isinstance(frozen.network.attention, TypedAttention):
        return None
    types = len(NODE_TYPES)
    return torch.full((frozen.network.hops, 2, types, types), 1 / types, device=frozen.device)


def _without_answers(rows: pa.RecordBatch) -> list[dict]:
    return [row | {"answer": "", "answer_tokens": []} for row in rows.to_pylist()]


def _flagged_nodes_as_answers(frozen: FrozenModel, batch: Batch) -> list[dict]:
    """The rows, each with the words of the nodes that now carry the flag as its answer.

    So the model is told one wrong answer, in every way that it would be told the right one. An
    example with no flag to move, as with a yes or no, keeps its answer.
    """
    graphs, rows = batch.graphs, batch.rows.to_pylist()
    flags = graphs.features[:, FEATURES.index("in_answer")].cpu().split(graphs.ptr.diff().tolist())
    for row, flagged in zip(rows, flags, strict=True):
        nodes = (row["nodes"][node] for node in flagged.nonzero().flatten().tolist())
        if places := {place for node in nodes for place in node["tokens"]}:
            row["answer_mask"] = [place in places for place in range(len(row["tokens"]))]
            row["answer_tokens"] = [row["tokens"][place] for place in sorted(places)]
            row["answer"] = " ".join(row["answer_tokens"])
    if pretrained := frozen.collate.vocabulary.pretrained:
        # A longer answer could take an example past the encoder's limit; that one gets none.
        subwords = subwords_of(pretrained)
        spelt = subwords.spell(pa.RecordBatch.from_pylist(rows, batch.rows.schema))
        for row, example in zip(rows, spelt, strict=True):
            if subwords.why_too_long(example):
                row["answer"] = ""
    return rows


def _with_answers(frozen: FrozenModel, batch: Batch, rows: list[dict]) -> Batch:
    told = frozen.collate(pa.RecordBatch.from_pylist(rows, batch.rows.schema)).to(frozen.device)
    return replace(batch, source=told.source)
