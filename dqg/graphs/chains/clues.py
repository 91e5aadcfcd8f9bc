"""Which phrases of two linked parts a question would use.

Each node gets a logit, the sum of its features' weights. The weights are a logistic regression on
the nodes that HotpotQA's questions use, which `python -m experiments.graphs.chain_weights` repeats.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from dqg.graphs.chains.bridges import Link
from dqg.graphs.chains.parts import Part, content_words, entities, name_words
from dqg.graphs.graph import COREF, SIMILAR, SemanticGraph

WEIGHTS = {
    "bias": -0.19,
    "subject": 2.01,
    "subject_compared": 0.73,
    "subject_words": 0.59,
    "described": 0.28,
    "compared": -0.62,
    "place_in_sentence": -1.22,
    "in_brackets": -1.44,
    "name": -0.2,
    "predicate": 0.13,
    "predicate_described": 0.36,
    "date": -0.44,
    "person": -0.24,
    "conjunct": -0.28,
    "apposition": -0.36,
    "words": 0.65,
    "repeated": -1.66,
    "shared": -0.33,
    "shared_compared": 0.27,
    "nodes_in_part": -1.1,
    "beside_answer": 0.27,
    "verb_beside_answer": 0.33,
    "beside_bridge": 0.19,
}


class Phrases:
    """What a graph says of its nodes, whichever link is followed."""

    def __init__(self, graph: SemanticGraph) -> None:
        self.graph = graph
        self.words = [content_words(graph, node.tokens) for node in graph.nodes]
        self.entity = entities(graph)
        self.neighbours: dict[int, list[int]] = defaultdict(list)  # within a sentence
        self.label: dict[int, str] = {}  # of the edge to its head
        for edge in graph.edges:
            if edge.label not in (SIMILAR, COREF):
                self.neighbours[edge.source].append(edge.target)
                self.neighbours[edge.target].append(edge.source)
                self.label.setdefault(edge.source, edge.label)
        self.open_brackets = list(accumulate((t == "(") - (t == ")") for t in graph.tokens))
        self.starts = {number: at for at, number in reversed(list(enumerate(graph.sentences)))}
        self.answer = {word.lower() for word in graph.answer_tokens}
        self.beside_answer = self.beside(at for at, n in enumerate(graph.nodes) if n.in_answer)

    def beside(self, nodes: Iterable[int]) -> set[int]:
        return {other for node in nodes for other in self.neighbours[node]}

    def bridge_nodes(self, link: Link) -> set[int]:
        """The nodes that are mostly the bridge's name, or hold most of it."""
        if not link.words:
            return set()
        nodes = (node for part in sides(link) for each in part.sentences for node in each.nodes)
        subjects = (part.subject_node for part in sides(link) if part.summary.subject == link.words)
        found = {node for node in nodes if self._mentions(node, link.words)}
        return found | {node for node in subjects if node is not None}

    def _mentions(self, node: int, name: frozenset[str]) -> bool:
        shared = len(self.words[node] & name)
        return 2 * shared > min(len(name), len(self.words[node])) > 0

    def features(self, link: Link, part: Part) -> dict[int, dict[str, float]]:
        """For each node of `part` that a plan may name: it has a content word, and is neither the
        answer nor the bridge."""
        graph, other = self.graph, link.far if part is link.near else link.near
        bridge = self.bridge_nodes(link)
        beside_bridge = self.beside(bridge)
        # The question must describe this part's subject, as it may not name it.
        is_described = bool(link.words & part.summary.subject) or part.subject_is_answer
        is_compared = link.kind == "comparison"
        nodes = [node for sentence in part.sentences for node in sentence.nodes]
        if (subject := part.subject_node) is not None and self.is_title(subject):
            nodes.append(subject)
        found = {}
        seen: set[str] = set()
        for at in nodes:
            node, words, first = graph.nodes[at], self.words[at], graph.nodes[at].tokens[0]
            is_answer = node.in_answer or (at == subject and part.subject_is_answer)
            if is_answer or at in bridge or words <= self.answer:
                continue
            label, entity = self.label.get(at, ""), graph.entities[node.tokens[-1]]
            is_name = bool(name_words(graph, node.tokens))
            is_predicate = not is_name and node.type == "argument" and label in ("", "ARG2")
            is_shared = 2 * len(words & other.summary.words) >= len(words)
            found[at] = {
                "bias": 1.0,
                "subject": at == subject,
                "subject_compared": at == subject and is_compared,
                "subject_words": at != subject and bool(words & part.summary.subject),
                "described": is_described,
                "compared": is_compared,
                "place_in_sentence": min(first - self.starts[graph.sentences[first]], 30) / 30,
                "in_brackets": self.open_brackets[first] > 0,
                "name": is_name,
                "predicate": is_predicate,
                "predicate_described": is_predicate and is_described,
                "date": entity == "DATE",
                "person": entity == "PERSON",
                "conjunct": label == "conj",
                "apposition": label in ("appos", "dep"),
                "words": min(len(words), 5) / 5,
                "repeated": words <= seen,
                "shared": is_shared,
                "shared_compared": is_shared and is_compared,
                "nodes_in_part": min(len(nodes), 30) / 30,
                "beside_answer": at in self.beside_answer,
                "verb_beside_answer": node.type == "verb" and at in self.beside_answer,
                "beside_bridge": at in beside_bridge,
            }
            seen |= words
        return found

    def is_title(self, node: int) -> bool:
        return self.graph.title_mask[self.graph.nodes[node].tokens[0]]

    def sentence(self, node: int) -> int:
        return self.graph.sentences[self.graph.nodes[node].tokens[0]]


def sides(link: Link) -> list[Part]:
    return [link.near] if link.near is link.far else [link.near, link.far]
