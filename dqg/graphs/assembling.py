"""Adding one passage to an example's graph: its title, its words, its nodes and its pronouns."""

from collections.abc import Sequence

from dqg.graphs.answers import mask_answer
from dqg.graphs.graph import COREF, Edge, Node, SemanticGraph, smallest_holders
from dqg.graphs.parse import Parse
from dqg.graphs.pronouns import NOMINATIVE, resolve_pronouns, words_in_place
from dqg.graphs.referents import Referent, Word, words_at
from dqg.graphs.titles import Title

Phrases = tuple[list[Node], list[Edge]]


def add_linked(
    graph: SemanticGraph, passage: int, parse: Parse, title: Title | None, phrases: Phrases
) -> None:
    """Add the title and the words as written, with a COREF edge from each resolved pronoun."""
    title_node = len(graph.nodes)
    if title:
        words = [[word] for word in title.words()]
        add_text(graph, passage, words, [0] * len(words), title.phrases(), is_title=True)
    first = len(graph.nodes)
    words = [[word] for word in words_at(parse, range(len(parse)))]
    add_text(graph, passage, words, parse.sentences, phrases)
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
    words = [[word] for word in words_at(parse, range(len(parse)))]
    for pronoun, referent in _counted(graph, found).items():
        words[pronoun] = words_in_place(parse, pronoun, referent)
    add_text(graph, passage, words, parse.sentences, phrases)


def add_text(
    graph: SemanticGraph,
    passage: int,
    words: Sequence[list[Word]],
    sentences: Sequence[int],
    phrases: Phrases,
    is_title: bool = False,
) -> None:
    """`words` has what is read for each token, and `phrases` counts positions in those tokens."""
    if not words:
        return
    first_sentence = graph.sentences[-1] + 1 if graph.sentences else 0
    positions = []
    for parts, sentence in zip(words, sentences, strict=True):
        start = len(graph.tokens)
        for text, space, tag, entity in parts:
            graph.tokens.append(text)
            graph.spaces.append(space)
            graph.tags.append(tag)
            graph.entities.append(entity)
            graph.sentences.append(first_sentence + sentence)
        kept = (
            [start + at for at, part in enumerate(parts) if part.is_in_nodes()]
            if len(parts) > 1
            else []
        )
        positions.append(kept or [start])
    graph.spaces[-1] = True
    added = len(graph.tokens) - len(graph.passages)
    graph.passages += [passage] * added
    graph.title_mask += [is_title] * added

    nodes, edges = phrases
    first = len(graph.nodes)
    for node in nodes:
        tokens = sorted({position for token in node.tokens for position in positions[token]})
        graph.nodes.append(Node(tokens, node.type, node.pos))
    graph.edges += [Edge(first + edge.source, first + edge.target, edge.label) for edge in edges]


def _counted(graph: SemanticGraph, found: dict[int, Referent | None]) -> dict[int, Referent]:
    """The resolved pronouns, after adding to the graph's counts."""
    resolved = {pronoun: referent for pronoun, referent in found.items() if referent}
    graph.pronouns += len(found)
    graph.pronouns_resolved += len(resolved)
    return resolved
