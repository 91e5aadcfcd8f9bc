import pytest

from dqg.graphs.labels import content_stems, mask_answer
from dqg.graphs.tokenizer import tokenize

PASSAGES = "Anna Berg founded the Elm Theatre in Oslo.", "The Elm Theatre stages comedies."


def marked(graph, flag):
    return [graph.text(node) for node in graph.nodes if getattr(node, flag)]


def test_tokenize_keeps_case_and_drops_what_is_invisible():
    assert tokenize(" Who\u200b  wrote\n\xa0Ham\xadlet?\ud800") == ["Who", "wrote", "Hamlet", "?"]


def test_content_stems():
    assert content_stems(tokenize("Who founded the first theatres in May?")) == {
        "found",
        "first",
        "theatr",
        "may",
    }


def test_flags_and_labels(dp_graph):
    graph = dp_graph(*PASSAGES, answer="Oslo", question="Where did Berg stage a comedy?")
    assert marked(graph, "in_answer") == ["in Oslo"]
    assert marked(graph, "relevant") == ["Anna Berg", "stages", "comedies"]
    assert marked(graph, "relevant_released") == [
        "Anna Berg",
        "the Elm Theatre",
        "The Elm Theatre",
        "stages",
        "comedies",
    ]


@pytest.mark.parametrize(
    ("answer", "expected"), [("Tom Hale", ["The poet Tom Hale"]), ("Hale", ["Hale"]), ("Yes.", [])]
)
def test_the_widest_cover_wins_and_then_the_shortest(dp_graph, answer, expected):
    graph = dp_graph("The poet Tom Hale said yes.", "Hale smiled.", answer=answer)
    assert marked(graph, "in_answer") == expected


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("OSLO is far from Oslo", "oslo", "OSLO Oslo"),
        ("the art of a party", "art", "art"),
        ("Tom Hale Jr . left", "Tom Hale Jr.", "Tom Hale Jr ."),
        ("Tom met Tom James Hale", "Tom Hale", "Tom James Hale"),
        ("two painters met", "a painter", "painters"),
        ("The Who played", "the Who", "The Who"),
        ("the old mill", "red brick corn mill", ""),
        ("there is no mill", "no", ""),
        ("the old mill", "", ""),
    ],
)
def test_answer_mask(text, answer, expected):
    tokens = text.split()
    mask = mask_answer(tokens, tokenize(answer))
    assert [token for token, on in zip(tokens, mask, strict=True) if on] == expected.split()
