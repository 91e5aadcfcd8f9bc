"""The graphs of SG-DQG (Pan et al. 2020), taken as they are.

Its files have tokens, nodes, edges and labels. They lack the original spacing, the tags of single
words, named entities and the boundaries of sentences and passages, which are estimated or blank.
"""

from itertools import accumulate
from typing import Annotated, Literal

from pydantic import Field

from dqg.data.readers.layout import Label, Layout, Reading, Schema, Text, check_unicode
from dqg.data.readers.limits import check_length
from dqg.data.readers.options import Context
from dqg.data.readers.records import RecordError
from dqg.graphs.answers import mask_answer
from dqg.graphs.example import Passage
from dqg.graphs.graph import SIMILAR, Edge, Node, NodeType, SemanticGraph
from dqg.graphs.labels import content_stems, covering_nodes

NODE_TYPES: dict[str, NodeType] = {"V": "verb", "A": "argument", "M": "modifier"}
UNKNOWN_TAG = "XX"
SENTENCE_ENDS = {".", "!", "?"}
NO_SPACE_AFTER = {"(", "[", "{", "$", "£", "€", "#", "“", "‘", "-", "/"}
NO_SPACE_BEFORE = {*".,;:!?)]}%”’-/", "'", "'s", "’s", "n't", "'re", "'ve", "'d", "'ll", "'m"}


class ReleasedNode(Schema):
    type: Literal["V", "A", "M"]
    pos: Text
    index: list[int]
    tag: bool
    ans: bool


class SgDqg(Layout):
    text: Text
    nodes: Annotated[list[ReleasedNode], Field(min_length=1)]
    edges: list[list[str]]  # edges[i][j] labels the edge from node i to node j
    answer: Label
    source: Text | None = None

    def reading(self, context: Context) -> Reading:
        self._check()
        tokens, nodes = self._tokens_and_nodes()
        edges = [
            Edge(source, target, label)
            for source, row in enumerate(self.edges)
            for target, label in enumerate(row)
            if label and source != target
        ]
        answer = self.answer.split()
        graph = SemanticGraph(
            tokens=tokens,
            spaces=_spaces(tokens),
            tags=_tags(tokens, nodes),
            entities=["O"] * len(tokens),
            sentences=_sentences(tokens, nodes, edges),
            passages=[0] * len(tokens),
            answer_mask=mask_answer(tokens, answer),
            nodes=nodes,
            edges=edges,
            answer_tokens=answer,
            question_tokens=(self.question or "").split(),
        )
        for relevant in covering_nodes(graph, content_stems(graph.question_tokens)):
            nodes[relevant].relevant = True
        return Reading([Passage(self.text.strip())], self.answer, graph)

    def _check(self) -> None:
        check_length("context", self.text)
        check_unicode("nodes", " ".join(node.pos for node in self.nodes))
        if self.source is not None and self.source.lower().split() != self.text.lower().split():
            raise RecordError("differs from its line in the source file", "text")
        size = len(self.nodes)
        if len(self.edges) != size or any(len(row) != size for row in self.edges):
            raise RecordError(f"must be {size} rows of {size} labels, one per node", "edges")
        labels = set().union(*self.edges)
        check_unicode("edges", " ".join(labels))
        if any(label.isdigit() for label in labels):
            raise RecordError('must hold labels, and "" for no edge, not numbers', "edges")
        for i, row in enumerate(self.edges):
            for j, label in enumerate(row):
                if label == SIMILAR and self.edges[j][i] != SIMILAR:
                    raise RecordError("is SIMILAR in one direction only", f"edges[{i}][{j}]")

    def _tokens_and_nodes(self) -> tuple[list[str], list[Node]]:
        # Indices count the pieces between single spaces, of which some are blank.
        pieces = self.text.split(" ")
        kept = [index for index, piece in enumerate(pieces) if piece.strip()]
        positions = {index: position for position, index in enumerate(kept)}
        nodes = []
        for number, node in enumerate(self.nodes):
            field = f"nodes[{number}].index"
            if not all(0 <= index < len(pieces) for index in node.index):
                raise RecordError(f"points outside the text's {len(pieces)} words", field)
            words = sorted({positions[index] for index in node.index if index in positions})
            if not words:
                raise RecordError("points at no word", field)
            nodes.append(
                Node(words, NODE_TYPES[node.type], node.pos, node.ans, relevant_released=node.tag)
            )
        return [pieces[index].strip() for index in kept], nodes


def _spaces(tokens: list[str]) -> list[bool]:
    """The spacing of ordinary English."""
    spaces = []
    quote_is_open = False
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        quote_is_open ^= token == '"'
        inside_quote_mark = quote_is_open and '"' in (token, following)
        joined = inside_quote_mark or token in NO_SPACE_AFTER or following in NO_SPACE_BEFORE
        spaces.append(following is not None and not joined)
    return spaces


def _tags(tokens: list[str], nodes: list[Node]) -> list[str]:
    """A node's tag is that of its head, which is most often its last word."""
    tags = {node.tokens[-1]: node.pos for node in nodes}
    return [tags.get(position, UNKNOWN_TAG) for position in range(len(tokens))]


def _sentences(tokens: list[str], nodes: list[Node], edges: list[Edge]) -> list[int]:
    """A sentence ends at a full stop that no node and no syntactic edge reaches across."""
    linked = [node.tokens for node in nodes] + [
        nodes[edge.source].tokens + nodes[edge.target].tokens
        for edge in edges
        if edge.label != SIMILAR
    ]
    opened = [0] * len(tokens)
    for words in linked:
        opened[min(words)] += 1
        opened[max(words)] -= 1
    ends = [
        token in SENTENCE_ENDS and not crossing
        for token, crossing in zip(tokens, accumulate(opened), strict=True)
    ]
    return list(accumulate(ends[:-1], initial=0))
