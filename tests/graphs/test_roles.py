import pytest

from dqg.errors import DqgError
from dqg.graphs.example import Frame, Passage


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Anna gave Tom a book.", "Anna ARG0 gave; Tom ARG2 gave; a book ARG1 gave"),
        ("The mill was built by monks.", "The mill ARG1 built; by monks ARG0 built"),
        ("Anna is a painter.", "Anna ARG1 is; a painter ARG2 is"),
        ("The school opened.", "The school ARG1 opened"),
        ("Anna opened the school.", "Anna ARG0 opened; the school ARG1 opened"),
        ("Anna tried to sell the mill.", "Anna ARG0 sell; to sell the mill ARG1 tried"),
        ("Anna persuaded Tom to sell the mill.", "Tom ARG0 sell; Tom ARG1 persuaded"),
        ("Anna was born in Oslo and wrote plays.", "Anna ARG1 born; Anna ARG0 wrote"),
        ("We met the man who built the mill.", "the man ARG0 built; who R-ARG0 built"),
        ("We read the book Anna wrote.", "the book ARG1 wrote; Anna ARG0 wrote"),
        ("We saw a film directed by Tom.", "a film ARG1 directed; by Tom ARG0 directed"),
        ("Anna sang in Oslo in 1990.", "in Oslo ARGM-LOC sang; in 1990 ARGM-TMP sang"),
        ("Anna could not sing.", "could ARGM-MOD sing; not ARGM-NEG sing"),
        ("Anna left because Tom sang.", "because Tom sang ARGM-CAU left"),
        ("Anna is known as a painter.", "as a painter ARG2 known"),
    ],
)
def test_derived_roles(srl_graph, links, text, expected):
    assert set(expected.split("; ")) <= {" ".join(link) for link in links(srl_graph(text))}


def test_a_span_is_the_child_of_the_smallest_that_contains_it(srl_graph, links):
    graph = srl_graph("Anna said that Tom wanted to sell the mill.")
    assert {(a, b) for a, label, b in links(graph) if label == "CHILD"} == {
        ("Tom", "that Tom wanted to sell the mill"),
        ("wanted", "that Tom wanted to sell the mill"),
        ("to sell the mill", "that Tom wanted to sell the mill"),
        ("sell", "to sell the mill"),
        ("the mill", "to sell the mill"),
    }


def test_node_types(srl_graph):
    graph = srl_graph("Anna sang in Oslo.", "A fine evening.", answer="evening")
    assert [(graph.text(node), node.type) for node in graph.nodes] == [
        ("Anna", "argument"),
        ("sang", "verb"),
        ("in Oslo", "modifier"),
        ("A fine evening", "argument"),
    ]


def test_a_passage_s_own_roles_replace_the_derived_ones(srl_graph, links):
    text = "  She\u200b   sold the\xad mill\nin 1990."

    def span(words):
        return text.index(words), text.index(words) + len(words)

    frame = Frame(span("sold"), (("ARG3", span("She")), ("ARGM-TMP", span("in 1990"))))
    graph = srl_graph(Passage(text, "Anna Berg", (frame,)), "Tom smiled.")
    assert links(graph) == {
        ("She", "ARG3", "sold"),
        ("She", "COREF", "Anna Berg"),
        ("the mill", "dep", "sold"),
        ("in 1990", "ARGM-TMP", "sold"),
        ("Tom", "ARG0", "smiled"),
    }


@pytest.mark.parametrize("span", [(4, 5), (5, 99), (-1, 3), (3, 3)])
def test_a_span_that_covers_no_word_is_refused(srl_graph, span):
    with pytest.raises(DqgError, match="covers no word"):
        srl_graph(Passage("Anna sang.", roles=(Frame(span, ()),)))
