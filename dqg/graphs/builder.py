"""What all graph builders share: parsing, order, titles, pronouns, SIMILAR edges and labels."""

import hashlib
import inspect
import marshal
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import metadata
from itertools import compress, islice
from pathlib import Path
from typing import ClassVar, Literal, get_args

from dqg.errors import DqgError
from dqg.graphs.answers import mask_answer
from dqg.graphs.assembling import add_linked, add_replaced, add_text
from dqg.graphs.example import Example, Passage
from dqg.graphs.graph import Edge, Node, SemanticGraph
from dqg.graphs.labels import mark_nodes
from dqg.graphs.ordering import chain_order
from dqg.graphs.parse import Parse
from dqg.graphs.pipeline import parse_texts, parser_version
from dqg.graphs.referents import Word
from dqg.graphs.similar import similar_edges
from dqg.graphs.titles import read_title
from dqg.graphs.words import read_words

Pronouns = Literal["edge", "replace"]
Order = Literal["chain", "given"]

NO_TEXT = Word("\N{REPLACEMENT CHARACTER}", space=False, tag="XX", entity="O")


class GraphBuilder(ABC):
    """Turns examples into graphs. A subclass says which nodes and edges one passage has.

    `parser` is a spaCy pipeline's name or folder. It is loaded on first use, once per process,
    so a builder is cheap to make and to pickle. `pronouns` and `order` are described in
    docs/graphs.md. A builder's attributes are its settings.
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
        passages = example.passages
        answer = read_words(example.answer) or [NO_TEXT.text]
        titles = [read_title(p.title, parse) for p, parse in zip(passages, parses, strict=True)]
        order = list(range(len(passages)))
        if self.order == "chain":
            order = chain_order(passages, parses, titles, answer)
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
            answer_tokens=answer,
            question_tokens=read_words(example.question or ""),
            order=order,
        )
        add = add_linked if self.pronouns == "edge" else add_replaced
        for number, at in enumerate(order):
            phrases = self.connect(parses[at], passages[at]) if len(parses[at]) else ([], [])
            add(graph, number, parses[at], titles[at], phrases)
        if not graph.tokens:  # the text has only invisible characters
            add_text(graph, 0, zip(NO_TEXT), [0], ([], []))
        if not graph.nodes:  # the text has only punctuation, or nothing that this builder uses
            graph.nodes.append(Node(list(range(len(graph.tokens))), "argument", graph.tags[0]))
        graph.edges = _one_per_pair(similar_edges(graph) + graph.edges)
        graph.answer_mask = _answer_mask(graph)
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


def _answer_mask(graph: SemanticGraph) -> list[bool]:
    """A closer match in a title must not take the mark from the text, so the text is also
    searched without the titles."""
    texts = list(zip(graph.passages, graph.title_mask, strict=True))
    mask = mask_answer(graph.tokens, graph.answer_tokens, texts)
    if any(compress(mask, graph.title_mask)):
        body = [at for at, is_title in enumerate(graph.title_mask) if not is_title]
        tokens, passages = [graph.tokens[at] for at in body], [graph.passages[at] for at in body]
        for at in compress(body, mask_answer(tokens, graph.answer_tokens, passages)):
            mask[at] = True
    return mask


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
