"""The semantic graph of one example, with the words that it is drawn over."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

NodeType = Literal["verb", "argument", "modifier"]
NODE_TYPES: tuple[NodeType, ...] = get_args(NodeType)

SIMILAR = "SIMILAR"
COREF = "COREF"


@dataclass(slots=True)
class Node:
    """A phrase."""

    tokens: list[int]  # ascending positions in the graph's tokens, not always adjacent
    type: NodeType
    pos: str  # the Penn tag of the head word
    in_answer: bool = False
    relevant: bool = False  # the gold question uses it: `labels=question`
    relevant_released: bool = False  # that, or it has a SIMILAR edge: `labels=released`


@dataclass(frozen=True, slots=True)
class Edge:
    """A link between two different nodes. A SIMILAR link is two edges, one each way."""

    source: int
    target: int
    label: str


def smallest_holders(nodes: list[Node]) -> dict[int, int]:
    """For each token that is in a node, the shortest such node; the first on a tie."""
    longest_first = sorted(range(len(nodes)), key=lambda at: (len(nodes[at].tokens), at))[::-1]
    return {token: at for at in longest_first for token in nodes[at].tokens}


@dataclass(slots=True)
class SemanticGraph:
    """Only `question_tokens` and the nodes' two labels depend on the gold question."""

    tokens: list[str]  # as the model reads them, in the source's letter case; never empty or blank
    # One entry per token:
    spaces: list[bool]  # white space follows it
    tags: list[str]  # Penn tag
    entities: list[str]  # named-entity type, or "O"
    sentences: list[int]  # sentence number, counted through the whole example
    passages: list[int]  # passage number, in the order of reading
    answer_mask: list[bool]  # it is part of a mention of the answer

    nodes: list[Node]  # at least one; at most one edge runs from one node to another
    edges: list[Edge]
    answer_tokens: list[str]
    question_tokens: list[str]  # empty without a gold question
    pronouns: int = 0  # third-person pronouns found
    pronouns_resolved: int = 0
    title_mask: list[bool] = field(default_factory=list)  # per token: it is a title's, or its colon
    # For each passage number, that passage's position in the example. No model reads it.
    order: list[int] = field(default_factory=list, compare=False)

    def __post_init__(self) -> None:
        self.title_mask = self.title_mask or [False] * len(self.tokens)
        self.order = self.order or list(range(max(self.passages, default=-1) + 1))

    def text(self, node: Node) -> str:
        """The node's phrase, spaced as in the source."""
        words = []
        for position, following in zip(node.tokens, [*node.tokens[1:], None], strict=True):
            joined = following == position + 1 and not self.spaces[position]
            words.append(self.tokens[position] + ("" if joined else " "))
        return "".join(words).rstrip()

    def to_dict(self) -> dict[str, Any]:
        """What `dqg graph` prints."""
        nodes = [
            {
                "text": self.text(node),
                "tokens": node.tokens,
                "type": node.type,
                "pos": node.pos,
                "in_answer": node.in_answer,
                "relevant": node.relevant,
            }
            for node in self.nodes
        ]
        return {"tokens": self.tokens, "nodes": nodes, "edges": list(map(asdict, self.edges))}
