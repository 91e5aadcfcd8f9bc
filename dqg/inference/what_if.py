"""One example with and without some of its edges and features: a probe of the user's choosing."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from dqg.analysis.node_probes import caveat
from dqg.analysis.outcomes import observe
from dqg.analysis.results import full_precision
from dqg.analysis.subject import Subject
from dqg.data.batch import Batch
from dqg.data.graph_batch import FEATURES, among
from dqg.data.rows import to_graphs
from dqg.errors import DqgError
from dqg.graphs.graph import Edge
from dqg.inference import changes
from dqg.model.attention import TypedAttention
from dqg.model.intervention import Intervention
from dqg.report.contrast import Contrast


def contrast_one(
    subject: Subject,
    batch: Batch,
    remove: changes.Names | None,
    cut: changes.Pairs | None,
    mask: changes.Names | None,
    nodes: changes.Nodes | None,
) -> Contrast:
    if nodes is not None and mask is None:
        raise DqgError("nodes says whose features to mask, so it needs mask")
    if remove is None and cut is None and mask is None:
        raise DqgError("say what to change: remove=LABEL, cut=(NODE, NODE) or mask=FEATURE")
    (graph,) = to_graphs(batch.rows)
    edges = [] if remove is None and cut is None else changes.removable_edges(subject, batch.rows)
    removed = set() if remove is None else changes.labelled(edges, remove)
    removed |= set() if cut is None else changes.joining(graph, edges, cut)
    features = [] if mask is None else changes.masked_features(subject, mask)
    masked = changes.masked_nodes(graph, nodes) if features else []

    with full_precision(subject.device), torch.no_grad():
        feature_mask = torch.ones(len(graph.nodes), len(FEATURES), device=subject.device)
        for feature in features:
            feature_mask[masked, FEATURES.index(feature)] = 0
        changed, weight = _without(subject, batch, edges, removed) if removed else (batch, None)
        change = Intervention(feature_mask=feature_mask, edge_weight=weight)
        reading = subject.network.read(batch)
        before = observe(subject, batch, reading, None, generate=True)
        after = observe(subject, changed, reading, change, generate=True)
    in_order = [edge for edge in edges if edge in removed]
    notes = list(_notes(subject, bool(removed), features))
    return Contrast.of(graph, before, after, in_order, features, masked, notes)


def _without(
    subject: Subject, batch: Batch, edges: list[Edge], removed: set[Edge]
) -> tuple[Batch, Tensor]:
    """A batch, and the weights of its edges that leave out the removed ones."""
    kept = [(edge.source, edge.target) for edge in edges if edge not in removed]
    ends = torch.tensor(kept, dtype=torch.long, device=subject.device).view(-1, 2).T
    # The complement gains what the parsed graph loses, and only the full graph has those edges.
    if complement := subject.collate.edges == "complement":
        batch = replace(subject.collate, edges="full")(batch.rows).to(subject.device)
    is_kept = among(batch.graphs.edge_index, ends, batch.graphs.num_nodes)
    return batch, (~is_kept if complement else is_kept).float()


def _notes(subject: Subject, removes: bool, features: list[str]) -> Iterator[str]:
    """Where a small or surprising effect is the setting's doing."""
    if removes and subject.collate.edges == "complement":
        yield "edges=complement: an edge that leaves the parsed graph joins the model's"
    if removes and subject.collate.edges == "shuffled":
        yield "edges=shuffled: these are edges of the rewired graph"
    if subject.network.generates and not subject.network.hops:
        yield "model=no_graph: the question does not depend on the nodes"
    if "type" in features and isinstance(subject.network.attention, TypedAttention):
        yield "type: it still picks the matrix that the node sends with"
    for feature in features:
        if hidden := caveat(subject, feature):
            yield f"{feature}: {hidden}"
