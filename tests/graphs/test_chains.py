from copy import deepcopy
from itertools import combinations

import pytest

from dqg.graphs.chains import find_chains
from dqg.graphs.example import Passage

POET = Passage(
    "Anna Berg is a Swedish poet. She likes long walks. She taught history at Norvia University. "
    "Her cat is grey.",
    "Anna Berg",
)
SCHOOL = Passage(
    "Norvia University is a public university in Oslo. It has a large library. It was founded in "
    "1755 by Tom Hale. Its rector sings.",
    "Norvia University",
)
RIVER = Passage("The Velda is a river in Peru. It floods in spring.", "Velda")
PAINTER = Passage("Eva Lind is a Danish poet. She paints ships.", "Eva Lind")


def phrases(graph, nodes):
    return [graph.text(graph.nodes[node]) for node in nodes]


def text_of(graph, chain):
    pairs = zip(graph.tokens, graph.sentences, strict=True)
    return " ".join(word for word, sentence in pairs if sentence in chain.sentences)


def test_the_best_chain_runs_from_the_answer_over_the_bridge_to_a_clue(any_graph):
    graph = any_graph(RIVER, SCHOOL, POET, answer="1755")
    best = find_chains(graph)[0]
    assert (best.kind, best.bridge, best.passages) == ("bridge", "Norvia University", (1, 2))
    assert all("Norvia" in text or text == "It" for text in phrases(graph, best.bridge_nodes))
    read = text_of(graph, best)
    assert "founded in 1755" in read
    assert "taught history" in read
    assert not any(word in read for word in ("cat", "walks", "library", "rector", "river"))


def test_plans_differ_and_name_neither_the_answer_nor_the_bridge(any_graph):
    graph = any_graph(POET, SCHOOL, answer="1755")
    chains = find_chains(graph, 5)
    assert len(chains) == 5
    for one, other in combinations(chains, 2):
        assert 2 * len({*one.nodes} & {*other.nodes}) <= min(len(one.nodes), len(other.nodes))
    for chain in chains:
        said = " ".join(phrases(graph, chain.nodes))
        assert "1755" not in said
        assert chain.bridge is None or chain.bridge not in said
    assert find_chains(graph, 2) == chains[:2]


def test_the_gold_question_is_never_read(dp_graph):
    graph = dp_graph(POET, SCHOOL, answer="1755", question="When did the rector's cat sing?")
    blind = deepcopy(graph)
    blind.question_tokens = []
    for node in blind.nodes:
        node.relevant = node.relevant_released = False
    assert find_chains(graph) == find_chains(blind)


@pytest.mark.parametrize(
    ("passages", "answer", "kind", "bridge", "positions"),
    [
        ((POET, RIVER, PAINTER), "yes", "comparison", None, {0, 2}),
        ((POET, PAINTER), "Eva Lind", "comparison", None, {0, 1}),
        ((POET, SCHOOL), "Norvia University", "intersection", "Norvia University", {0, 1}),
        ((POET, RIVER, SCHOOL), "Atlantis", "bridge", "Norvia University", {0, 2}),
        ((f"{POET.text} {SCHOOL.text}",), "Oslo", "bridge", "Norvia University", {0}),
        (("Ada Reed founded Norvia.",), "Norvia", "single", None, {0}),
    ],
)
def test_each_kind_of_input_has_its_kind_of_chain(
    dp_graph, passages, answer, kind, bridge, positions
):
    best = find_chains(dp_graph(*passages, answer=answer))[0]
    assert (best.kind, best.bridge, {*best.passages}) == (kind, bridge, positions)
    assert best.nodes


@pytest.mark.parametrize(
    "passages", [("?!",), ("\u200b",), ("", "Oslo", "..."), (Passage("", "A"),)]
)
def test_text_with_nothing_to_ask_through_has_one_empty_chain(any_graph, passages):
    (chain,) = find_chains(any_graph(*passages, answer="Oslo"))
    assert chain.nodes == ()
    assert chain.sentences
