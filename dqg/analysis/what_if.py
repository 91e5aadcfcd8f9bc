"""One example with and without some of its edges, features and words."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from dqg.analysis import changes, node_probes
from dqg.analysis.frozen import UNLABELLED, FrozenModel
from dqg.analysis.goals import Goal, NodeGoal
from dqg.analysis.outcomes import Outcome, observe
from dqg.analysis.reruns import Reruns, Unit
from dqg.analysis.results import full_precision
from dqg.analysis.smallest_change import smallest_change
from dqg.data.batch import Batch
from dqg.data.graph_batch import FEATURES, among
from dqg.data.rows import to_graphs
from dqg.errors import DqgError
from dqg.graphs.graph import Edge, SemanticGraph
from dqg.model.intervention import Intervention


class BeforeAndAfter(NamedTuple):
    graph: SemanticGraph
    before: Outcome
    after: Outcome
    removed: list[Edge]
    features: list[str]  # those that were masked
    masked: list[int]  # in these nodes
    occluded: list[int]  # positions of words
    notes: list[str]


def contrast_one(
    frozen: FrozenModel,
    batch: Batch,
    remove: changes.Names | None,
    cut: changes.Pairs | None,
    mask: changes.Names | None,
    nodes: changes.Nodes | None,
    everywhere: bool,
    occlude: changes.Nodes | None,
) -> BeforeAndAfter:
    if mask is None and (nodes is not None or everywhere):
        raise DqgError(f"{'everywhere' if everywhere else 'nodes'} says where, so it needs mask")
    if everywhere and nodes is not None:
        raise DqgError("everywhere takes a feature from the whole example, so it takes no nodes")
    if all(change is None for change in (remove, cut, mask, occlude)):
        raise DqgError(
            "say what to change: remove=LABEL, cut=(NODE, NODE), mask=FEATURE or occlude=WORD"
        )
    (graph,) = to_graphs(batch.rows)
    edges = [] if remove is None and cut is None else changes.removable_edges(frozen, batch.rows)
    removed = set() if remove is None else changes.labelled(edges, remove)
    removed |= set() if cut is None else changes.joining(graph, edges, cut)
    features = [] if mask is None else changes.masked_features(frozen, mask)
    masked = changes.masked_nodes(graph, nodes) if features else []
    occluded = [] if occlude is None else changes.occluded_words(graph, occlude)

    feature_mask = torch.ones(len(graph.nodes), len(FEATURES), device=frozen.device)
    for feature in features:
        feature_mask[masked, FEATURES.index(feature)] = 0
    word_weight = torch.ones(1, len(graph.tokens), device=frozen.device)
    word_weight[0, occluded] = 0
    changed, weight = _without(frozen, batch, edges, removed) if removed else (batch, None)
    change = Intervention(feature_mask=feature_mask, edge_weight=weight, word_weight=word_weight)
    for feature in features if everywhere else ():
        changed, change = _also_elsewhere(frozen, changed, feature, change)
    outcomes = _outcome(frozen, batch, None), _outcome(frozen, changed, change)
    in_order = [edge for edge in edges if edge in removed]
    notes = [*_notes(frozen, bool(removed)), *_feature_notes(frozen, features, everywhere)]
    return BeforeAndAfter(graph, *outcomes, in_order, features, masked, occluded, notes)


def smallest_contrast(
    frozen: FrozenModel, reruns: Reruns, goal: Goal, unit: Unit | None
) -> BeforeAndAfter:
    """The example without the fewest edges or words that were found to change the goal."""
    unit = unit or ("words" if frozen.why_no_edges else "edges")
    if unit not in ("edges", "words"):
        raise DqgError(f"by={unit!r}: use 'edges' or 'words'")
    if unit == "edges" and (reason := frozen.why_no_edges):
        raise DqgError(f"there is no edge to remove: {reason}")
    batch, (graph,) = reruns.batch, to_graphs(reruns.batch.rows)
    with full_precision(frozen.device):
        taken = smallest_change(frozen, reruns, goal, unit)
    if unit == "edges":
        change, occluded = Intervention(edge_weight=(~taken).float()), []
        labels = {
            (e.source, e.target): e.label for e in changes.removable_edges(frozen, batch.rows)
        }
        ends = map(tuple, batch.graphs.edge_index[:, taken].T.tolist())
        removed = [Edge(a, b, labels.get((a, b), UNLABELLED)) for a, b in ends]
    else:
        change, removed = Intervention(word_weight=(~taken).float().unsqueeze(0)), []
        occluded = taken.nonzero().flatten().tolist()

    what = "the question"
    if isinstance(goal, NodeGoal):
        what = f"whether {goal.node} “{graph.text(graph.nodes[goal.node])}” is selected"
    notes = [f"no smaller set of {unit} was found to change {what}"]
    if not taken.any():
        notes = [f"no set of {unit} was found to change {what}; removing them all does not"]
    elif unit == "edges" and frozen.collate.edges in ("shuffled", "complement"):
        notes.append(f"edges={frozen.collate.edges}: these are the model's edges, not the parse's")
    outcomes = _outcome(frozen, batch, None), _outcome(frozen, batch, change)
    return BeforeAndAfter(graph, *outcomes, removed, [], [], occluded, notes)


def _also_elsewhere(
    frozen: FrozenModel, batch: Batch, feature: str, change: Intervention
) -> tuple[Batch, Intervention]:
    """What the probe `zeroed_everywhere` takes, added to what `change` takes already."""
    batch, wider = node_probes.everywhere(frozen, batch, feature, change, seed=0)
    if change.word_feature_mask is not None and wider.word_feature_mask is not None:
        wider = replace(wider, word_feature_mask=wider.word_feature_mask * change.word_feature_mask)
    if change.relation_mask is not None:
        wider = replace(wider, relation_mask=change.relation_mask)
    return batch, wider


def _outcome(frozen: FrozenModel, batch: Batch, change: Intervention | None) -> Outcome:
    with full_precision(frozen.device), torch.no_grad():
        return observe(frozen, batch, frozen.network.read(batch, change), change, generate=True)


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


def _notes(frozen: FrozenModel, removes: bool) -> Iterator[str]:
    """Where a small or surprising effect is the setting's doing."""
    if removes and frozen.collate.edges == "complement":
        yield "edges=complement: an edge that leaves the parsed graph joins the model's"
    if removes and frozen.collate.edges == "shuffled":
        yield "edges=shuffled: these are edges of the rewired graph"


def _feature_notes(frozen: FrozenModel, features: list[str], everywhere: bool) -> Iterator[str]:
    """Where else the model is told a masked feature."""
    if features and frozen.network.generates and not frozen.network.hops:
        yield "model=no_graph: the question does not depend on the nodes"
    for feature in features:
        if elsewhere := node_probes.what_else_is_taken(frozen, feature):
            hint = "" if everywhere else "masked in the graph alone; everywhere=True "
            yield f"{feature}: {hint}{elsewhere}"
