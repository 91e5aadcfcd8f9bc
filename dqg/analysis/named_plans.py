"""From the phrases that a user names with `through=` to a plan."""

from collections.abc import Sequence
from typing import Any

from dqg.analysis.changes import is_collection
from dqg.analysis.naming import NodeName, find_node, matching_nodes
from dqg.errors import DqgError
from dqg.graphs.graph import SemanticGraph


class NoSuchNode(DqgError):
    def __init__(self, reasons: dict[int, str], examples: int) -> None:
        first = min(reasons)
        super().__init__(f"example {first}: " * (examples > 1) + reasons[first])
        self.reasons = reasons  # by the examples' positions


def named_plans(graphs: Sequence[SemanticGraph], through: Sequence[Any]) -> list[set[int]]:
    """`through` has, for each graph, None, a node's name or a list of names."""
    plans, reasons = [], {}
    for position, (graph, given) in enumerate(zip(graphs, through, strict=True)):
        names = given if is_collection(given) else [] if given is None else [given]
        try:
            plans.append({_find(graph, name) for name in names})
        except DqgError as error:
            reasons[position] = f"through: {error}"
    if reasons:
        raise NoSuchNode(reasons, len(graphs))
    return plans


def _find(graph: SemanticGraph, name: NodeName) -> int:
    """As in what-if, but a phrase that the passages repeat needs no number: a question that uses
    one of its mentions uses them all. The first one outside a title is taken, as in training."""
    found = matching_nodes(graph, name)
    if len({graph.text(graph.nodes[number]).lower() for number in found}) > 1:
        return find_node(graph, name)  # This refuses the name, and lists its nodes.
    return min(found, key=lambda number: graph.title_mask[graph.nodes[number].tokens[0]])
