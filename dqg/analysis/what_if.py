"""One example with and without some of its edges and features: a probe of the user's choosing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from dqg.analysis import changes
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.node_probes import caveat
from dqg.analysis.outcomes import Outcome, observe
from dqg.analysis.results import full_precision
from dqg.data.batch import Batch
from dqg.data.graph_batch import FEATURES, among
from dqg.data.rows import to_graphs
from dqg.errors import DqgError
from dqg.graphs.graph import Edge, SemanticGraph
from dqg.model.attention import TypedAttention
from dqg.model.intervention import Intervention


class BeforeAndAfter(NamedTuple):
    graph: SemanticGraph
    before: Outcome
    after: Outcome
    removed: list[Edge]
    features: list[str]  # those that were masked
    masked: list[int]  # in these nodes
    notes: list[str]


def contrast_one(
    frozen: FrozenModel,
    batch: Batch,
    remove: changes.Names | None,
    cut: changes.Pairs | None,
    mask: changes.Names | None,
    nodes: changes.Nodes | None,
) -> BeforeAndAfter:
    if nodes is not None and mask is None:
        raise DqgError("nodes says whose features to mask, so it needs mask")
    if remove is None and cut is None and mask is None:
        raise DqgError("say what to change: remove=LABEL, cut=(NODE, NODE) or mask=FEATURE")
    (graph,) = to_graphs(batch.rows)
    edges = [] if remove is None and cut is None else changes.removable_edges(frozen, batch.rows)
    removed = set() if remove is None else changes.labelled(edges, remove)
    removed |= set() if cut is None else changes.joining(graph, edges, cut)
    features = [] if mask is None else changes.masked_features(frozen, mask)
    masked = changes.masked_nodes(graph, nodes) if features else []

    with full_precision(frozen.device), torch.no_grad():
        feature_mask = torch.ones(len(graph.nodes), len(FEATURES), device=frozen.device)
        for feature in features:
            feature_mask[masked, FEATURES.index(feature)] = 0
        changed, weight = _without(frozen, batch, edges, removed) if removed else (batch, None)
        change = Intervention(feature_mask=feature_mask, edge_weight=weight)
        reading = frozen.network.read(batch)
        before = observe(frozen, batch, reading, None, generate=True)
        after = observe(frozen, changed, reading, change, generate=True)
    in_order = [edge for edge in edges if edge in removed]
    notes = list(_notes(frozen, bool(removed), features))
    return BeforeAndAfter(graph, before, after, in_order, features, masked, notes)


def _without(
    frozen: FrozenModel, batch: Batch, edges: list[Edge], removed: set[Edge]
) -> tuple[Batch, Tensor]:
    """A batch, and the weights of its edges that leave out the removed ones."""
    kept = [(edge.source, edge.target) for edge in edges if edge not in removed]
    ends = torch.tensor(kept, dtype=torch.long, device=frozen.device).view(-1, 2).T
    # The complement gains what the parsed graph loses, and only the full graph has those edges.
    if complement := frozen.collate.edges == "complement":
        batch = replace(frozen.collate, edges="full")(batch.rows).to(frozen.device)
    is_kept = among(batch.graphs.edge_index, ends, batch.graphs.num_nodes)
    return batch, (~is_kept if complement else is_kept).float()


def _notes(frozen: FrozenModel, removes: bool, features: list[str]) -> Iterator[str]:
    """Where a small or surprising effect is the setting's doing."""
    if removes and frozen.collate.edges == "complement":
        yield "edges=complement: an edge that leaves the parsed graph joins the model's"
    if removes and frozen.collate.edges == "shuffled":
        yield "edges=shuffled: these are edges of the rewired graph"
    if frozen.network.generates and not frozen.network.hops:
        yield "model=no_graph: the question does not depend on the nodes"
    if "type" in features and isinstance(frozen.network.attention, TypedAttention):
        yield "type: it still picks the matrix that the node sends with"
    for feature in features:
        if hidden := caveat(frozen, feature):
            yield f"{feature}: {hidden}"
