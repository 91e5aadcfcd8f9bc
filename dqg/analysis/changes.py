"""What a user asks to take from one example, checked against its graph."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from dqg.analysis.frozen import UNLABELLED, FrozenModel
from dqg.analysis.naming import NodeName, find_node, is_number, list_nodes, matching_nodes
from dqg.data.graph_batch import FEATURES
from dqg.data.rows import to_graphs
from dqg.errors import DqgError
from dqg.graphs.graph import Edge, SemanticGraph
from dqg.graphs.rewiring import rewire

Names = str | Iterable[str]
Nodes = NodeName | Iterable[NodeName]
Pairs = Sequence[NodeName] | Iterable[Sequence[NodeName]]


def removable_edges(frozen: FrozenModel, rows: pa.RecordBatch) -> list[Edge]:
    """Not from the batch, which knows a label only if training saw it."""
    if reason := frozen.why_no_edges:
        raise DqgError(f"there is no edge to remove: {reason}")
    (graph,) = to_graphs(rows)
    if frozen.collate.edges == "shuffled":
        return rewire(graph.edges, rows["seed"][0].as_py())
    if frozen.collate.edges == "full":
        nodes = range(len(graph.nodes))
        return [Edge(one, other, UNLABELLED) for one in nodes for other in nodes if one != other]
    return graph.edges


def labelled(edges: list[Edge], labels: Names) -> set[Edge]:
    present = sorted({edge.label for edge in edges} - {UNLABELLED})
    wanted = _as_list(labels, "remove")
    for label in wanted:
        if label not in present:
            raise DqgError(
                f"remove={label!r}: this example's edges have "
                + (f"only the labels {', '.join(present)}" if present else "no labels")
                + "; cut= takes two nodes"
            )
    return {edge for edge in edges if edge.label in wanted}


def joining(graph: SemanticGraph, edges: list[Edge], pairs: Pairs) -> set[Edge]:
    """The edges between each pair of nodes, whichever way they run."""
    given = _as_list(pairs, "cut")
    several = all(map(is_collection, given))
    found: set[Edge] = set()
    for pair in given if several else [given]:
        ends = tuple(pair)
        if len(ends) != 2:
            raise DqgError(f"cut takes a pair of nodes or a list of pairs, not {ends!r}")
        found |= _between(graph, edges, ends)
    return found


def masked_features(frozen: FrozenModel, features: Names) -> list[str]:
    if reason := frozen.why_no_nodes:
        raise DqgError(f"there is nothing to mask: {reason}")
    wanted = _as_list(features, "mask")
    for feature in wanted:
        if feature not in FEATURES:
            raise DqgError(f"mask={feature!r}: the features are {', '.join(FEATURES)}")
    return [feature for feature in FEATURES if feature in wanted]


def masked_nodes(graph: SemanticGraph, nodes: Nodes | None) -> list[int]:
    if nodes is None:
        return list(range(len(graph.nodes)))
    return sorted({find_node(graph, name) for name in _as_list(nodes, "nodes")})


def occluded_words(graph: SemanticGraph, words: Nodes) -> list[int]:
    """Positions. A word is named by its position, or by its text, which takes every occurrence."""
    texts, found = [token.lower() for token in graph.tokens], set()
    for name in _as_list(words, "occlude"):
        if isinstance(name, str):
            places = [at for at, text in enumerate(texts) if text == name.strip().lower()]
        else:
            places = [int(name)] if is_number(name) and 0 <= name < len(texts) else []
        if not places:
            raise DqgError(
                f"occlude={name!r}: name one word of the passages, "
                f"or its position from 0 to {len(texts) - 1}"
            )
        found.update(places)
    return sorted(found)


def _between(graph: SemanticGraph, edges: list[Edge], ends: tuple[NodeName, ...]) -> set[Edge]:
    """Several nodes may have an end's text, as a SIMILAR pair does, if one pair alone is joined."""
    ones, others = (matching_nodes(graph, end) for end in ends)
    named = {frozenset((one, other)) for one in ones for other in others}
    found = {edge for edge in edges if {edge.source, edge.target} in named}
    joined = sorted({tuple(sorted((edge.source, edge.target))) for edge in found})
    if not joined:
        near = {edge.target for edge in edges if edge.source in ones}
        near |= {edge.source for edge in edges if edge.target in ones}
        neighbours = list_nodes(graph, sorted(near)) or "nothing"
        raise DqgError(f"cut={ends!r}: no edge joins them; the first is joined to {neighbours}")
    if len(joined) > 1:
        choices = "; ".join(list_nodes(graph, pair, " and ") for pair in joined)
        raise DqgError(f"cut={ends!r} matches {len(joined)} pairs; give numbers: {choices}")
    return found


def _as_list(value: Any, argument: str) -> list[Any]:
    """An empty list, as from a filter that found nothing, would pass for a harmless change."""
    values = list(value) if is_collection(value) else [value]
    if not values:
        raise DqgError(f"{argument} is empty")
    return values


def is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)
