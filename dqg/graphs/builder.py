"""What all graph builders share: parsing, pronouns, SIMILAR edges, flags and labels."""

import hashlib
import inspect
import marshal
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import ClassVar, Literal, get_args

from dqg.errors import DqgError
from dqg.graphs.example import Example, Passage
from dqg.graphs.graph import Edge, Node, SemanticGraph
from dqg.graphs.labels import mark_nodes, mask_answer
from dqg.graphs.parse import Parse
from dqg.graphs.pipeline import parse_texts, parser_version
from dqg.graphs.pronouns import resolve_pronouns
from dqg.graphs.referents import Word
from dqg.graphs.similar import similar_edges
from dqg.graphs.tokenizer import is_punctuation, tokenize

Pronouns = Literal["edge", "replace"]
Order = Literal["chain", "given"]

NO_TEXT = Word("\N{REPLACEMENT CHARACTER}", space=False, tag="XX", entity="O")


class GraphBuilder(ABC):
    """Turns examples into graphs. A subclass says which nodes and edges one passage has.

    `parser` is a spaCy pipeline's name or folder. It is loaded on first use, once per process,
    so a builder is cheap to make and to pickle. A builder's attributes are its settings.
    """

    needs_lemmas: ClassVar[bool] = False
    pronouns: Pronouns = "edge"
    order: Order = "chain"

    def __init__(
        self, parser: str = "en_core_web_sm", pronouns: Pronouns = "edge", order: Order = "chain"
    ) -> None:
        self.parser = str(parser)
        self.set_reading(pronouns, order)

    def set_reading(self, pronouns: Pronouns, order: Order) -> None:
        """Set the two settings that every builder has, whatever its own `__init__` takes."""
        for name, value, allowed in [("pronouns", pronouns, Pronouns), ("order", order, Order)]:
            if value not in get_args(allowed):
                raise DqgError(f"graph.{name}={value}: use {' or '.join(get_args(allowed))}")
        self.pronouns, self.order = pronouns, order

    @abstractmethod
    def connect(self, parse: Parse, passage: Passage) -> tuple[list[Node], list[Edge]]:
        """A passage's nodes, over positions in `parse`, and edges, over positions in that list."""

    def build(self, examples: Sequence[Example]) -> list[SemanticGraph]:
        """One graph per example. An example that brings its own graph keeps it."""
        texts = [p.text for example in examples if not example.graph for p in example.passages]
        parses = parse_texts(texts, self.parser, self.needs_lemmas) if texts else iter(())
        return [
            example.graph or self.assemble(example, list(islice(parses, len(example.passages))))
            for example in examples
        ]

    def assemble(self, example: Example, parses: Sequence[Parse]) -> SemanticGraph:
        """An example's graph, from the parse of each of its passages."""
        graph = SemanticGraph(
            tokens=[],
            spaces=[],
            tags=[],
            entities=[],
            sentences=[],
            passages=[],
            answer_mask=[],
            nodes=[],
            edges=[],
            answer_tokens=tokenize(example.answer),
            question_tokens=tokenize(example.question or ""),
        )
        for number, (passage, parse) in enumerate(zip(example.passages, parses, strict=True)):
            if len(parse):
                positions = _add_words(graph, parse, passage.title, number)
                _add_phrases(graph, *self.connect(parse, passage), positions)
        if not graph.tokens:  # the text has only invisible characters
            _add_word(graph, NO_TEXT, sentence=0, passage=0)
        if not graph.nodes:  # the text has only punctuation, or nothing that this builder uses
            graph.nodes.append(Node(list(range(len(graph.tokens))), "argument", graph.tags[0]))
        graph.edges = _one_per_pair(similar_edges(graph) + graph.edges)
        graph.answer_mask = mask_answer(graph.tokens, graph.answer_tokens)
        mark_nodes(graph)
        return graph

    def fingerprint(self) -> str:
        """A hash of all that decides a graph: class, settings, parser, libraries and code."""
        own_classes = [cls for cls in type(self).__mro__ if issubclass(cls, GraphBuilder)]
        parts = [
            f"{type(self).__module__}.{type(self).__qualname__}",
            repr(sorted(vars(self).items())),
            parser_version(self.parser),
            *map(metadata.version, ["spacy", "PyStemmer"]),
            *(file.read_text("utf-8") for file in sorted(Path(__file__).parent.glob("*.py"))),
            *map(_source_code, own_classes),
        ]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def _add_words(
    graph: SemanticGraph, parse: Parse, title: str | None, passage: int
) -> list[list[int]]:
    """Append a passage's words, pronouns replaced. Returns where each parsed token went."""
    names = resolve_pronouns(parse, title)
    graph.pronouns += len(names)
    graph.pronouns_resolved += sum(map(bool, names.values()))
    first_sentence = graph.sentences[-1] + 1 if graph.sentences else 0
    positions = []
    words = map(Word, parse.words, parse.spaces, parse.tags, parse.entities)
    for token, word in enumerate(words):
        sentence = first_sentence + parse.sentences[token]
        if name := names.get(token):
            added = [_add_word(graph, part, sentence, passage) for part in name]
            positions.append([at for at in added if _is_word(graph, at)] or added)
        else:
            positions.append([_add_word(graph, word, sentence, passage)])
    graph.spaces[-1] = True
    return positions


def _add_word(graph: SemanticGraph, word: Word, sentence: int, passage: int) -> int:
    graph.tokens.append(word.text)
    graph.spaces.append(word.space)
    graph.tags.append(word.tag)
    graph.entities.append(word.entity)
    graph.sentences.append(sentence)
    graph.passages.append(passage)
    return len(graph.tokens) - 1


def _is_word(graph: SemanticGraph, position: int) -> bool:
    return graph.tags[position] in ("HYPH", "POS") or not is_punctuation(graph.tokens[position])


def _add_phrases(
    graph: SemanticGraph, nodes: list[Node], edges: list[Edge], positions: list[list[int]]
) -> None:
    first = len(graph.nodes)
    for node in nodes:
        tokens = sorted({position for token in node.tokens for position in positions[token]})
        graph.nodes.append(Node(tokens, node.type, node.pos))
    graph.edges += [Edge(first + edge.source, first + edge.target, edge.label) for edge in edges]


def _one_per_pair(edges: list[Edge]) -> list[Edge]:
    """The first edge from each node to each other node, in the nodes' order."""
    by_pair = {(edge.source, edge.target): edge for edge in reversed(edges)}
    return [by_pair[pair] for pair in sorted(by_pair) if pair[0] != pair[1]]


def _source_code(cls: type) -> str:
    try:
        return Path(inspect.getfile(cls)).read_text("utf-8")
    except (OSError, TypeError):  # a class from a notebook has no file, only compiled methods
        methods = [member for member in vars(cls).values() if inspect.isfunction(member)]
        return repr([marshal.dumps(method.__code__, 2) for method in methods])
