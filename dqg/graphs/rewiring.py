"""A control graph: the same nodes with the same degrees, joined at random."""

import random

from dqg.graphs.graph import SIMILAR, Edge

SWAPS_PER_LINK = 10


def rewire(edges: list[Edge], seed: int) -> list[Edge]:
    """Swap the targets of random pairs of links, keeping every node's in- and out-degree.

    A SIMILAR pair moves as one link, and swaps only with another such pair. No swap makes a
    self-loop or joins two nodes that are joined already.
    """
    generator = random.Random(seed)
    present = set(edges)
    one_way, both_ways = [], []
    for edge in edges:
        if edge.label != SIMILAR or _reverse(edge) not in present:
            one_way.append(edge)
        elif edge.source < edge.target:
            both_ways.append(edge)

    joined = {(edge.source, edge.target) for edge in edges}
    for links, symmetric in ((one_way, False), (both_ways, True)):
        for _ in range(SWAPS_PER_LINK * len(links)):
            i, j = generator.randrange(len(links)), generator.randrange(len(links))
            first, second = links[i], links[j]
            if symmetric and generator.random() < 0.5:
                second = _reverse(second)
            swapped = (
                Edge(first.source, second.target, first.label),
                Edge(second.source, first.target, second.label),
            )
            if any(e.source == e.target for e in swapped) or _ends(swapped, True) & joined:
                continue
            joined -= _ends((first, second), symmetric)
            joined |= _ends(swapped, symmetric)
            links[i], links[j] = swapped
    return [*one_way, *both_ways, *map(_reverse, both_ways)]


def _reverse(edge: Edge) -> Edge:
    return Edge(edge.target, edge.source, edge.label)


def _ends(edges: tuple[Edge, Edge], symmetric: bool) -> set[tuple[int, int]]:
    ends = {(edge.source, edge.target) for edge in edges}
    return ends | {(target, source) for source, target in ends} if symmetric else ends
