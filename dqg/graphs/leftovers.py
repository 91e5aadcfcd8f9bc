"""Nodes for the words that a builder's rules leave out, since any of them may be the answer."""

from collections import defaultdict

from dqg.graphs.graph import Edge, Node, smallest_holders
from dqg.graphs.labels import is_content_word
from dqg.graphs.parse import Parse


def with_leftovers(
    parse: Parse, nodes: list[Node], edges: list[Edge]
) -> tuple[list[Node], list[Edge]]:
    """Add a node for each piece of the parse tree that is in no node and has a content word or a
    pronoun. A `dep` edge joins it to the node that it hangs from."""
    holder = smallest_holders(nodes)
    needed = {
        token
        for token, word in enumerate(parse.words)
        if token not in holder and (is_content_word(word) or parse.tags[token].startswith("PRP"))
    }
    if not needed:
        return nodes, edges
    top: dict[int, int] = {}
    pieces: dict[int, list[int]] = defaultdict(list)  # by their top; the highest words first
    for token in parse.top_down():
        if token not in holder:
            top[token] = top.get(parse.heads[token], token)
            if not parse.is_punctuation(token) or parse.is_inner_hyphen(token):
                pieces[top[token]].append(token)
    nodes, edges = nodes.copy(), edges.copy()
    for root, tokens in sorted(pieces.items()):
        if not needed.isdisjoint(tokens):
            head = next(token for token in tokens if token in needed)
            if parse.heads[root] in holder:
                edges.append(Edge(len(nodes), holder[parse.heads[root]], "dep"))
            is_modifier = parse.labels[root] in ("prep", "cc")
            nodes.append(
                Node(sorted(tokens), "modifier" if is_modifier else "argument", parse.tags[head])
            )
    return nodes, edges
