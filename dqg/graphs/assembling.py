"""Adding one passage to an example's graph: its title, its words, its nodes and its pronouns."""

from collections.abc import Iterable, Sequence
from typing import Any

from dqg.graphs.answers import mask_answer
from dqg.graphs.graph import COREF, Edge, Node, SemanticGraph, smallest_holders
from dqg.graphs.parse import Parse
from dqg.graphs.pronouns import NOMINATIVE, resolve_pronouns, words_in_place
from dqg.graphs.referents import Referent, Word, words_at
from dqg.graphs.titles import Title

Phrases = tuple[list[Node], list[Edge]]
Columns = Iterable[Sequence[Any]]  # of several words, one for each field of a Word


def add_linked(
    graph: SemanticGraph, passage: int, parse: Parse, title: Title | None, phrases: Phrases
) -> None:
    """Add the title and the words as written, with a COREF edge from each resolved pronoun."""
    title_node = len(graph.nodes)
    if title:
        words = title.words()
        add_text(
            graph,
            passage,
            zip(*words, strict=True),
            [0] * len(words),
            title.phrases(),
            is_title=True,
        )
    first = len(graph.nodes)
    columns = parse.words, parse.spaces, parse.tags, parse.entities
    add_text(graph, passage, columns, parse.sentences, phrases)
    referents = _counted(graph, resolve_pronouns(parse, title.referent() if title else None))
    holder = smallest_holders(phrases[0]) if referents else {}
    for pronoun, referent in referents.items():
        if pronoun in holder and (referent.token is None or referent.token in holder):
            entity = title_node if referent.token is None else first + holder[referent.token]
            graph.edges.append(Edge(first + holder[pronoun], entity, COREF))


def add_replaced(
    graph: SemanticGraph, passage: int, parse: Parse, title: Title | None, phrases: Phrases
) -> None:
    """Add the words with each resolved pronoun replaced, unless it is part of the answer."""
    found = resolve_pronouns(parse, title.referent() if title else None)
    if found and any(word.lower() in NOMINATIVE for word in graph.answer_tokens):
        in_answer = mask_answer(parse.words, graph.answer_tokens)
        found = {token: None if in_answer[token] else each for token, each in found.items()}
    referents = _counted(graph, found)
    words: list[Word] = []
    sentences: list[int] = []
    positions: list[list[int]] = []  # where each parsed token went
    for token, word in enumerate(words_at(parse, range(len(parse)))):
        name = words_in_place(parse, token, referents[token]) if token in referents else [word]
        kept = [len(words) + at for at, part in enumerate(name) if part.is_in_nodes()]
        positions.append(kept or [len(words)])
        words += name
        sentences += [parse.sentences[token]] * len(name)
    nodes = [
        Node([at for token in node.tokens for at in positions[token]], node.type, node.pos)
        for node in phrases[0]
    ]
    add_text(graph, passage, zip(*words, strict=True), sentences, (nodes, phrases[1]))


def add_text(
    graph: SemanticGraph,
    passage: int,
    words: Columns,
    sentences: Sequence[int],
    phrases: Phrases,
    is_title: bool = False,
) -> None:
    """`sentences` and the nodes' tokens count from the start of these words."""
    if not sentences:
        return
    start, first_node = len(graph.tokens), len(graph.nodes)
    first_sentence = graph.sentences[-1] + 1 if graph.sentences else 0
    texts, spaces, tags, entities = words
    graph.tokens += texts
    graph.spaces += [*spaces[:-1], True]
    graph.tags += tags
    graph.entities += entities
    graph.sentences += [first_sentence + sentence for sentence in sentences]
    graph.passages += [passage] * len(texts)
    graph.title_mask += [is_title] * len(texts)
    nodes, edges = phrases
    for node in nodes:
        graph.nodes.append(Node(sorted({start + at for at in node.tokens}), node.type, node.pos))
    graph.edges += [Edge(first_node + e.source, first_node + e.target, e.label) for e in edges]


def _counted(graph: SemanticGraph, found: dict[int, Referent | None]) -> dict[int, Referent]:
    """The resolved pronouns, after adding to the graph's counts."""
    resolved = {pronoun: referent for pronoun, referent in found.items() if referent}
    graph.pronouns += len(found)
    graph.pronouns_resolved += len(resolved)
    return resolved
