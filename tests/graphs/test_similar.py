import pytest

from dqg.graphs.graph import Node, SemanticGraph
from dqg.graphs.similar import MAX_REPEATS, similar_edges


def graph_of(phrases, sentences, tag="NN"):
    tokens, numbers, nodes = [], [], []
    for phrase, sentence in zip(phrases, sentences, strict=True):
        words = phrase.split()
        nodes.append(Node(list(range(len(tokens), len(tokens) + len(words))), "argument", tag))
        tokens += words
        numbers += [sentence] * len(words)
    n = len(tokens)
    return SemanticGraph(
        tokens, [True] * n, [tag] * n, ["O"] * n, numbers, [0] * n, [False] * n, nodes, [], [], []
    )


@pytest.mark.parametrize(
    ("first", "second", "linked"),
    [
        ("the Mill", "of a mill", True),
        ("mill", "elm mill", True),
        ("mill", "old elm mill", False),  # a third of the longer is not over a third
        ("elm mill", "oak mill", False),  # nor is half of the shorter over a half
        ("elm mill", "old red elm corn mill", True),
        ("mill", "mills", False),
        ("of the", "of the", False),
    ],
)
def test_overlap(first, second, linked):
    for phrases in [first, second], [second, first]:
        pairs = {(edge.source, edge.target) for edge in similar_edges(graph_of(phrases, [0, 1]))}
        assert pairs == ({(0, 1), (1, 0)} if linked else set())


def test_phrases_of_one_sentence_are_not_linked():
    assert not similar_edges(graph_of(["mill", "mill"], [0, 0]))


def test_verbs_need_a_key_word():
    assert not similar_edges(graph_of(["founded", "founded"], [0, 1], tag="VBN"))
    assert similar_edges(graph_of(["Founded", "founded"], [0, 1], tag="VBN"))


def test_a_repeated_phrase_has_linearly_many_edges():
    edges = similar_edges(graph_of(["mill"] * 500, range(500)))
    assert len(edges) <= 2 * MAX_REPEATS * 500
    assert {edge.source for edge in edges} == set(range(500))
