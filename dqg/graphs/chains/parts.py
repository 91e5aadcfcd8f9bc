"""A graph's text as the parts that a chain joins: its passages, or a lone passage's sentences."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from dqg.graphs.graph import COREF, SemanticGraph
from dqg.graphs.labels import is_content_word
from dqg.graphs.ordering import OPENING, Summary


@dataclass
class Sentence:
    number: int  # as in `SemanticGraph.sentences`
    tokens: list[int] = field(default_factory=list)
    nodes: list[int] = field(default_factory=list)
    words: set[str] = field(default_factory=set)  # content words, in lower case
    names: set[str] = field(default_factory=set)  # those of them that are proper nouns
    has_answer: bool = False


@dataclass(eq=False)
class Part:
    passage: int  # as in `SemanticGraph.passages`
    title: set[str]  # the content words of the passage's title
    sentences: list[Sentence]  # at least one, and no title
    subject_node: int | None  # the text's first mention of what it is about, or else the title
    subject_tokens: list[int]  # its name: the title's, if there is one
    summary: Summary
    subject_is_answer: bool

    @cached_property
    def names(self) -> set[str]:
        return set().union(*(sentence.names for sentence in self.sentences))


def content_words(graph: SemanticGraph, tokens: Iterable[int]) -> set[str]:
    return {graph.tokens[at].lower() for at in tokens if is_content_word(graph.tokens[at])}


def name_words(graph: SemanticGraph, tokens: Iterable[int]) -> set[str]:
    return content_words(graph, (at for at in tokens if graph.tags[at].startswith("NNP")))


def entities(graph: SemanticGraph) -> dict[int, int]:
    """From each resolved pronoun's node to the node that it stands for."""
    return {edge.source: edge.target for edge in graph.edges if edge.label == COREF}


def read_parts(graph: SemanticGraph) -> list[Part]:
    """At least one, in the order of reading."""
    titles: dict[int, Sentence] = {}
    texts: dict[int, list[Sentence]] = defaultdict(list)
    for sentence in _sentences(graph):
        first = sentence.tokens[0]
        if graph.title_mask[first]:
            titles[graph.passages[first]] = sentence
        else:
            texts[graph.passages[first]].append(sentence)
    if not texts:  # The passages have titles, and their texts have only invisible characters.
        texts = {passage: [title] for passage, title in titles.items()}
    entity = entities(graph)
    if len(texts) > 1:
        return [_part(graph, each, titles.get(at), entity) for at, each in texts.items()]
    ((passage, (opening, *rest)),) = texts.items()
    first_part = _part(graph, [opening], titles.get(passage), entity)
    # The title says what the first sentence is about. Later ones may turn to something else.
    later = (_part(graph, [sentence], None, entity) for sentence in rest)
    return [first_part, *(replace(part, title=first_part.title) for part in later)]


def _sentences(graph: SemanticGraph) -> list[Sentence]:
    found = {number: Sentence(number) for number in dict.fromkeys(graph.sentences)}
    for token, number in enumerate(graph.sentences):
        found[number].tokens.append(token)
    for index, node in enumerate(graph.nodes):
        found[graph.sentences[node.tokens[0]]].nodes.append(index)
    for sentence in found.values():
        sentence.words = content_words(graph, sentence.tokens)
        sentence.names = name_words(graph, sentence.tokens)
        sentence.has_answer = any(graph.answer_mask[token] for token in sentence.tokens)
    return list(found.values())


def _part(
    graph: SemanticGraph, sentences: list[Sentence], title: Sentence | None, entity: dict[int, int]
) -> Part:
    first = sentences[0]
    in_order = sorted(first.nodes, key=lambda at: graph.nodes[at].tokens[0])
    phrases = [entity.get(at, at) for at in in_order if graph.nodes[at].type == "argument"]
    node = next((at for at in phrases if name_words(graph, graph.nodes[at].tokens)), None)
    tokens = [] if node is None else graph.nodes[node].tokens
    subject = name_words(graph, tokens)
    if title and title.nodes:
        name = graph.nodes[title.nodes[0]].tokens
        tokens = list(range(name[0], name[-1] + 1))  # with the punctuation that nodes leave out
        subject = content_words(graph, tokens)
        mentions = (at for at in phrases if subject & content_words(graph, graph.nodes[at].tokens))
        node = next(mentions, title.nodes[0])
    answer = {word.lower() for word in graph.answer_tokens if is_content_word(word)}
    # The text often gives a longer name than the title, and the answer may be either.
    spellings = (
        [subject] if node is None else [subject, name_words(graph, graph.nodes[node].tokens)]
    )
    is_answer = any(2 * len(name & answer) > len(name | answer) for name in spellings)
    summary = Summary(
        subject,
        content_words(graph, first.tokens[:OPENING]),
        set().union(*(sentence.words for sentence in sentences)),
        is_answer or any(sentence.has_answer for sentence in sentences),
    )
    title_words = title.words if title else set()
    return Part(
        graph.passages[first.tokens[0]], title_words, sentences, node, tokens, summary, is_answer
    )
