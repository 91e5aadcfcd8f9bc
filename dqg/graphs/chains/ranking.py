"""The best chains of a graph, each of which asks through other phrases than those before it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from dqg.graphs.chains import clues
from dqg.graphs.chains.bridges import Kind, Link, find_links
from dqg.graphs.chains.clues import Phrases, sides
from dqg.graphs.chains.evidence import antecedents, evidence, other_halves, sentence_logits, weighed
from dqg.graphs.chains.parts import read_parts
from dqg.graphs.graph import SemanticGraph

NODES_PER_SIDE = 2
MAX_LINKS = 8  # the firmest, which are all that chains follow
LINK_WEIGHT = 4.0  # turns a link's strength into the scale of the nodes' logits
# What a node's logit loses for each earlier chain that used its words, and for lying outside the
# sentences that its link rests on.
REUSE, OUTSIDE = 2.0, 1.5


@dataclass(frozen=True, slots=True)
class Chain:
    """One way to ask for the answer."""

    kind: Kind
    # The plan: up to two nodes of the answer's part, then two of the other. A question should
    # name neither the answer nor the bridge, so their nodes are never among them.
    nodes: tuple[int, ...]
    bridge: str | None  # the name that joins the parts; for an "intersection" that is the answer
    bridge_nodes: tuple[int, ...]
    sentences: tuple[int, ...]  # as in `SemanticGraph.sentences`, without titles
    passages: tuple[int, ...]  # positions in the example, the answer's passage first
    score: float


def find_chains(graph: SemanticGraph, count: int = 5, through: Collection[int] = ()) -> list[Chain]:
    """From one to `count` chains, the best first. Two share at most half of either's nodes.

    Chains whose parts hold the sentences numbered in `through` are preferred to all others.
    """
    phrases = Phrases(graph)
    links = find_links(graph, read_parts(graph), set(through))[: MAX_LINKS if count > 1 else 1]
    routes = [_Route(phrases, link) for link in links]
    chains = [routes[0].chain(Counter(), [])]
    used: Counter[frozenset[str]] = Counter()
    while len(chains) < count:
        used.update(frozenset(phrases.words[node]) for node in chains[-1].nodes)
        # If the best plans repeat too much, one that avoids used phrases more firmly may do.
        firmer = Counter({words: 4 * count for words, count in used.items()})
        offered = (route.chain(each, chains) for route in routes for each in (used, firmer))
        new = [chain for chain in offered if all(_differ(chain, other) for other in chains)]
        if not new:
            break
        chains.append(max(new, key=lambda chain: chain.score))
    return chains


def _differ(one: Chain, other: Chain) -> bool:
    shared = len(set(one.nodes) & set(other.nodes))
    return bool(one.nodes) and 2 * shared <= min(len(one.nodes), len(other.nodes))


class _Route:
    """A link, with the sentences that it rests on and the nodes that a plan may take."""

    def __init__(self, phrases: Phrases, link: Link) -> None:
        self.phrases, self.link = phrases, link
        self.sentences = self._completed(evidence(link, sentence_logits(link)))
        self.bridge_nodes = sorted(phrases.bridge_nodes(link))
        self.logits = [
            {
                node: weighed(features, clues.WEIGHTS) - OUTSIDE * self._is_outside(node)
                for node, features in phrases.features(link, part).items()
            }
            for part in sides(link)
        ]

    def chain(self, used: Counter[frozenset[str]], earlier: list[Chain]) -> Chain:
        """The best plan that takes at most one node from each earlier chain on each side."""
        graph, words = self.phrases.graph, self.phrases.words
        plan: dict[int, float] = {}
        for logits in self.logits:
            values = {
                at: logit - REUSE * used[frozenset(words[at])] for at, logit in logits.items()
            }
            taken: list[int] = []
            for node in sorted(values, key=lambda at: -values[at]):
                is_repeat = any(words[node] <= words[other] for other in plan)
                is_stale = any(node in old.nodes and set(taken) & set(old.nodes) for old in earlier)
                if not (is_repeat or is_stale or (not earlier and self._is_outside(node))):
                    taken.append(node)
                    plan[node] = values[node]
                if len(taken) == NODES_PER_SIDE:
                    break
        added = {self.phrases.sentence(node) for node in plan if self._is_outside(node)}
        sentences = self._completed(self.sentences | added) if added else self.sentences
        return Chain(
            self.link.kind,
            tuple(plan),
            self.link.text,
            tuple(at for at in self.bridge_nodes if self.phrases.sentence(at) in sentences),
            tuple(sorted(sentences)),
            tuple(dict.fromkeys(graph.order[part.passage] for part in sides(self.link))),
            LINK_WEIGHT * self.link.strength + sum(plan.values()) / max(1, len(plan)),
        )

    def _completed(self, sentences: set[int]) -> set[int]:
        """With the others that a reader needs to understand these."""
        graph = self.phrases.graph
        whole = sentences | other_halves(graph, self.link, sentences)
        return whole | antecedents(graph, self.phrases.entity, self.link, whole)

    def _is_outside(self, node: int) -> bool:
        """A title is read with its passage, so it is never outside."""
        return not self.phrases.is_title(node) and self.phrases.sentence(node) not in self.sentences
