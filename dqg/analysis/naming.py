"""Finding the nodes that a user names, by number or by text."""

from collections.abc import Iterable
from numbers import Integral

from dqg.errors import DqgError
from dqg.graphs.graph import SemanticGraph

NodeName = int | str


def matching_nodes(graph: SemanticGraph, name: NodeName) -> list[int]:
    """At least one: the node of that number, those with that text, or else those that hold it."""
    texts = [graph.text(node).lower() for node in graph.nodes]
    if isinstance(name, str):
        wanted = name.strip().lower()
        found = [number for number, text in enumerate(texts) if wanted == text]
        found = found or [number for number, text in enumerate(texts) if wanted and wanted in text]
    elif is_number(name):
        found = [int(name)] if 0 <= name < len(texts) else []
    else:
        raise DqgError(f"a node is named by its number or its text, not by {name!r}")
    if not found:
        choices = list_nodes(graph, range(len(texts)))
        raise DqgError(f"node={name!r} matches 0 nodes; there are {choices}")
    return found


def is_number(name: object) -> bool:
    return isinstance(name, Integral) and not isinstance(name, bool)


def find_node(graph: SemanticGraph, name: NodeName) -> int:
    found = matching_nodes(graph, name)
    if len(found) > 1:
        choices = list_nodes(graph, found)
        raise DqgError(f"node={name!r} matches {len(found)} nodes; give a number: {choices}")
    return found[0]


def list_nodes(graph: SemanticGraph, numbers: Iterable[int], between: str = ", ") -> str:
    return between.join(f"{number} {graph.text(graph.nodes[number])!r}" for number in numbers)
