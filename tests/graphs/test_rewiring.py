from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from dqg.graphs.graph import SIMILAR, Edge
from dqg.graphs.rewiring import rewire

PAIRS = st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(lambda pair: pair[0] != pair[1])


@given(st.dictionaries(PAIRS, st.sampled_from(["nsubj", "pobj", SIMILAR])), st.integers())
def test_degrees_and_labels_stay_and_the_graph_stays_simple(links, seed):
    links |= {pair[::-1]: SIMILAR for pair in links if links[pair] == SIMILAR}
    edges = [Edge(*pair, label) for pair, label in links.items()]
    rewired = rewire(edges, seed)
    for key in (lambda edge: (edge.source, edge.label), lambda edge: edge.target):
        assert Counter(map(key, rewired)) == Counter(map(key, edges))
    assert len({(e.source, e.target) for e in rewired if e.source != e.target}) == len(edges)
    assert all(Edge(e.target, e.source, SIMILAR) in rewired for e in rewired if e.label == SIMILAR)


def test_the_seed_decides_and_few_edges_survive():
    chain = [Edge(node, node + 1, "dep") for node in range(40)]
    assert rewire(chain, 0) == rewire(chain, 0) != rewire(chain, 1)
    assert len(set(rewire(chain, 0)) & set(chain)) < 8
