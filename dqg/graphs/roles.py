"""The semantic-role graph of Pan et al. (2020): predicates, their arguments and modifiers."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from dqg.errors import DqgError
from dqg.graphs.builder import GraphBuilder
from dqg.graphs.example import Passage, Span
from dqg.graphs.graph import Edge, Node, NodeType
from dqg.graphs.labeller import label_roles
from dqg.graphs.leftovers import with_leftovers
from dqg.graphs.markup import visible_before
from dqg.graphs.parse import Parse

CHILD = "CHILD"
NOUN_COMPLEMENTS = ("prep", "nummod", "case")
MAX_SPAN = 100  # tokens; without a limit, clauses within clauses make a graph of quadratic size

Tokens = tuple[int, ...]


class TokenFrame(NamedTuple):
    verb: Tokens
    arguments: list[tuple[str, Tokens]]


class RoleGraphBuilder(GraphBuilder):
    """A node per predicate and per role's span. A passage's own roles replace the derived ones."""

    needs_lemmas = True

    def connect(self, parse: Parse, passage: Passage) -> tuple[list[Node], list[Edge]]:
        is_derived = passage.roles is None
        frames = list(_derived_frames(parse) if is_derived else _given_frames(parse, passage))
        types: dict[Tokens, NodeType] = {frame.verb: "verb" for frame in frames}
        for frame in frames:
            for role, span in frame.arguments:
                types.setdefault(span, "modifier" if "ARGM" in role else "argument")

        index = {span: position for position, span in enumerate(sorted(types))}
        rank = {token: place for place, token in enumerate(parse.top_down())}
        nodes = [Node(list(span), types[span], _head_tag(parse, span, rank)) for span in index]
        edges = [
            Edge(index[span], index[frame.verb], role)
            for frame in frames
            for role, span in frame.arguments
        ]
        edges += [Edge(index[a], index[b], CHILD) for a, b in _nestings(list(index))]
        return with_leftovers(parse, nodes, edges)


def _derived_frames(parse: Parse) -> Iterator[TokenFrame]:
    for verb, roles in label_roles(parse).items():
        particles = [child for child in parse.children[verb] if parse.labels[child] == "prt"]
        spans = [(role.label, _span(parse, role.head, verb)) for role in roles]
        arguments = [(role, span) for role, span in spans if span]
        yield TokenFrame(tuple(sorted([verb, *particles])), arguments)


def _span(parse: Parse, head: int, verb: int) -> Tokens:
    """The words under `head`, the highest first if there are too many."""
    tokens = _subtree(parse, head, parse.children[head])
    if verb in tokens:  # a noun is an argument of its own relative clause only up to that clause
        own = [c for c in parse.children[head] if c < head or parse.labels[c] in NOUN_COMPLEMENTS]
        tokens = [token for token in _subtree(parse, head, own) if head > verb or token < verb]
    return _without_punctuation(parse, sorted(token for token in tokens if token != verb))


def _subtree(parse: Parse, head: int, children: list[int]) -> list[int]:
    below = children[:MAX_SPAN]
    for token in below:
        below += parse.children[token][: max(0, MAX_SPAN - len(below))]
    return [head, *below][:MAX_SPAN]


def _without_punctuation(parse: Parse, tokens: list[int]) -> Tokens:
    return tuple(t for t in tokens if not parse.is_punctuation(t) or parse.is_inner_hyphen(t))


def _given_frames(parse: Parse, passage: Passage) -> Iterator[TokenFrame]:
    # Parsing drops white space, invisible characters and markup, so both sides count the rest.
    before = visible_before(passage.text)
    token_ends = list(accumulate(map(len, parse.words)))

    def tokens(span: Span) -> Tokens:
        start, end = span
        is_inside = 0 <= start < end <= len(passage.text)
        if not is_inside or before[start] == before[end]:
            raise DqgError(f"The role span {list(span)} covers no word of {passage.text[:40]!r}.")
        first = bisect_right(token_ends, before[start])
        return tuple(range(first, bisect_left(token_ends, before[end]) + 1))

    for frame in passage.roles or ():
        yield TokenFrame(tokens(frame.verb), [(role, tokens(at)) for role, at in frame.arguments])


def _head_tag(parse: Parse, span: Tokens, rank: dict[int, int]) -> str:
    """The tag of the span's highest word, or of its object if that is a preposition."""
    head = min(span, key=rank.__getitem__)
    noun = parse.child(head, "pobj")
    return parse.tags[noun if noun is not None and noun in span else head]


def _nestings(spans: list[Tokens]) -> Iterator[tuple[Tokens, Tokens]]:
    """Each span that lies within others, with the smallest of them."""
    holders: dict[int, list[tuple[Tokens, set[int]]]] = defaultdict(list)
    for span in sorted(spans, key=len, reverse=True):
        for outer, members in reversed(holders[span[0]]):
            if members.issuperset(span):
                yield span, outer
                break
        entry = span, set(span)
        for token in span:
            holders[token].append(entry)
