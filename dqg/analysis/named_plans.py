"""From the phrases that a user names with `through=` to a plan."""

from collections.abc import Sequence
from typing import Any

from dqg.analysis.changes import is_collection
from dqg.analysis.naming import NodeName, find_node, matching_nodes
from dqg.errors import DqgError
from dqg.graphs.graph import SemanticGraph, smallest_holders
from dqg.graphs.labels import is_content_word
from dqg.graphs.words import read_words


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
            plans.append({number for name in names for number in _find(graph, name)})
        except DqgError as error:
            reasons[position] = f"through: {error}"
    if reasons:
        raise NoSuchNode(reasons, len(graphs))
    return plans


def _find(graph: SemanticGraph, name: NodeName) -> set[int]:
    """As in what-if, but a phrase that the passages repeat needs no number: a question that uses
    one of its mentions uses them all. The first one outside a title is taken, as in training."""
    try:
        found = matching_nodes(graph, name)
    except DqgError:
        if isinstance(name, str) and (spanned := _spanned(graph, name)):
            return spanned
        raise
    if len({graph.text(graph.nodes[number]).lower() for number in found}) > 1:
        return {find_node(graph, name)}  # This refuses the name, and lists its nodes.
    return {min(found, key=lambda number: graph.title_mask[graph.nodes[number].tokens[0]])}


def _spanned(graph: SemanticGraph, phrase: str) -> set[int]:
    """The nodes of the first stretch of the text that has these words, such as "founded Norvia"."""
    wanted, words = (
        [word.lower() for word in read_words(phrase)],
        list(map(str.lower, graph.tokens)),
    )
    holders = smallest_holders(graph.nodes)
    for start in range(len(words)):
        if words[start : start + len(wanted)] == wanted:
            stretch = range(start, start + len(wanted))
            return {holders[at] for at in stretch if at in holders and is_content_word(words[at])}
    return set()
