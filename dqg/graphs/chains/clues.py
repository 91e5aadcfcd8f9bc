"""Which phrases of two linked parts a question would use.

Each node gets a logit, the sum of its features' weights. The weights are a logistic regression on
the nodes that HotpotQA's questions use, which `python -m experiments.graphs.chain_weights` repeats.
"""

from collections import defaultdict
from collections.abc import Iterable

from dqg.graphs.chains.bridges import Link
from dqg.graphs.chains.parts import Part, content_words, entities, name_words
from dqg.graphs.graph import COREF, SIMILAR, SemanticGraph

WEIGHTS = {
    "bias": -0.72,
    "subject": 2.59,
    "subject_compared": 0.64,
    "described": 0.17,
    "compared": -0.63,
    "far": 0.07,
    "name": -0.26,
    "verb": 0.11,
    "modifier": 0.06,
    "predicate": 0.27,
    "predicate_described": 0.29,
    "date": -0.79,
    "person": -0.21,
    "place": -0.11,
    "conjunct": -0.44,
    "apposition": -0.7,
    "words": 0.82,
    "repeated": -1.5,
    "shared": -0.24,
    "shared_compared": 0.12,
    "crowded": -1.46,
    "verb_at_answer": 0.2,
    "verb_at_bridge": -0.05,
    "answer_1": 0.38,
    "answer_2": 0.11,
    "answer_3": 0.01,
    "bridge_1": 0.17,
    "bridge_2": 0.04,
    "bridge_3": 0.02,
}
MAX_HOPS = 3


class Phrases:
    """What a graph says of its nodes, whichever link is followed."""

    def __init__(self, graph: SemanticGraph) -> None:
        self.graph = graph
        self.words = [content_words(graph, node.tokens) for node in graph.nodes]
        self.entity = entities(graph)
        self.neighbours: dict[int, list[int]] = defaultdict(list)
        self.label: dict[int, str] = {}  # of the edge to its head
        for edge in graph.edges:
            if edge.label not in (SIMILAR, COREF):
                self.neighbours[edge.source].append(edge.target)
                self.neighbours[edge.target].append(edge.source)
                self.label.setdefault(edge.source, edge.label)
        self.answer = {word.lower() for word in graph.answer_tokens}
        self.from_answer = self.hops(at for at, node in enumerate(graph.nodes) if node.in_answer)

    def hops(self, starts: Iterable[int]) -> dict[int, int]:
        """The distance from the nearest start, within its sentence, up to MAX_HOPS."""
        found = dict.fromkeys(starts, 0)
        queue = list(found)
        for node in queue:
            for other in self.neighbours[node] if found[node] < MAX_HOPS else ():
                if other not in found:
                    found[other] = found[node] + 1
                    queue.append(other)
        return found

    def bridge_nodes(self, link: Link) -> list[int]:
        """The nodes that are mostly the bridge's name, or hold most of it."""
        nodes = (node for part in sides(link) for each in part.sentences for node in each.nodes)
        subjects = {p.subject_node for p in sides(link) if p.summary.subject == link.words}
        found = [node for node in nodes if self._mentions(node, link.words)]
        return sorted({*found, *(node for node in subjects if node is not None and link.words)})

    def _mentions(self, node: int, name: frozenset[str]) -> bool:
        shared = len(self.words[node] & name)
        return 2 * shared > min(len(name), len(self.words[node])) > 0

    def features(self, link: Link, part: Part) -> dict[int, dict[str, float]]:
        """For each node of `part` that a plan may name: it has a content word, and is neither the
        answer nor the bridge."""
        graph, other = self.graph, link.far if part is link.near else link.near
        from_bridge = self.hops(self.bridge_nodes(link))
        is_described = bool(link.words & part.summary.subject) or part.subject_is_answer
        is_compared = link.kind == "comparison"
        nodes = [node for sentence in part.sentences for node in sentence.nodes]
        if (
            part.subject_node is not None
            and graph.title_mask[graph.nodes[part.subject_node].tokens[0]]
        ):
            nodes.append(part.subject_node)
        found = {}
        seen: set[str] = set()
        for at in nodes:
            node, words = graph.nodes[at], self.words[at]
            is_subject = at == part.subject_node
            is_answer = (
                node.in_answer or words <= self.answer or (is_subject and part.subject_is_answer)
            )
            if not words or from_bridge.get(at) == 0 or is_answer:
                continue
            label, entity = self.label.get(at, ""), graph.entities[node.tokens[-1]]
            is_name = bool(name_words(graph, node.tokens))
            is_predicate = not is_name and node.type == "argument" and label in ("", "attr", "ARG2")
            is_shared = 2 * len(words & other.summary.words) >= len(words)
            found[at] = {
                "bias": 1.0,
                "subject": is_subject,
                "subject_compared": is_subject and is_compared,
                "described": is_described,
                "compared": is_compared,
                "far": part is link.far,
                "name": is_name,
                "verb": node.type == "verb",
                "modifier": node.type == "modifier",
                "predicate": is_predicate,
                "predicate_described": is_predicate and is_described,
                "date": entity == "DATE",
                "person": entity == "PERSON",
                "place": entity == "GPE",
                "conjunct": label == "conj",
                "apposition": label in ("appos", "dep"),
                "words": min(len(words), 5) / 5,
                "repeated": words <= seen,
                "shared": is_shared,
                "shared_compared": is_shared and is_compared,
                "crowded": min(len(nodes), 30) / 30,
                "verb_at_answer": node.type == "verb" and self.from_answer.get(at) == 1,
                "verb_at_bridge": node.type == "verb" and from_bridge.get(at) == 1,
                **{f"answer_{n}": self.from_answer.get(at) == n for n in range(1, MAX_HOPS + 1)},
                **{f"bridge_{n}": from_bridge.get(at) == n for n in range(1, MAX_HOPS + 1)},
            }
            seen |= words
        return found


def sides(link: Link) -> list[Part]:
    return [link.near] if link.near is link.far else [link.near, link.far]
