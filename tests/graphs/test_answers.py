import json
from itertools import compress
from pathlib import Path

import pytest

from dqg.graphs.answers import mask_answer
from dqg.graphs.example import Frame, Passage
from dqg.graphs.tokenizer import tokenize
from dqg.graphs.words import read_words

CASES = (Path(__file__).parent / "cases" / "answers.jsonl").read_text("utf-8").splitlines()


def marked(graph):
    return list(compress(graph.tokens, graph.answer_mask))


@pytest.mark.parametrize("case", [json.loads(line) for line in CASES])
def test_the_mask_and_the_flag_mark_the_same_mention(any_graph, case):
    graph = any_graph(case["context"], answer=case["answer"])
    assert marked(graph) == ([case["marked"]] if case["marked"] else [])
    flagged = [node for node in graph.nodes if node.in_answer]
    assert [any(graph.answer_mask[at] for at in node.tokens) for node in flagged] == [True] * len(
        marked(graph)
    )


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("OSLO is far from Oslo", "oslo", "OSLO Oslo"),
        ("OSLO is far from Oslo", "Oslo", "Oslo"),
        ("he told us", "US", ""),
        ("moved to the U.S. in May", "US", "U.S."),
        ("the art of a party", "art", "art"),
        ("Tom Hale Jr . left", "Tom Hale Jr.", "Tom Hale Jr ."),
        ("Tom met Tom James Hale", "Tom Hale", "Tom James Hale"),
        ("two painters met", "a painter", "painters"),
        ("The Who played", "the Who", "The Who"),
        ("ruled 1505—1572", "1505-1572", "1505 — 1572"),
        ("in the 2009–10 season", "2009", "2009"),
        ("by Ada[1] Reed[note 2] in May", "Ada Reed", "Ada Reed"),
        ("it has 2 wings.[2]", "2", "2"),
        ("based in Oslo.² It", "Oslo", "Oslo"),
        ("based in Oslo", "Oslo[2]", "Oslo"),
        ("the song “Blue” won", '"Blue"', "“ Blue ”"),
        ("by <a href='x'>Ada</a> <b>Reed</b>", "Ada Reed", "Ada Reed"),
        ("by O&#39;Brien", "O’Brien", "O'Brien"),
        ("by AT&T", "AT&amp;T", "AT&T"),
        ("in Malmö", "Malmo", "Malmö"),
        ("it has 1,200 seats", "1200.0", "1,200"),
        ("it is 1.50 m", "1.5", "1.50"),
        ("it is 1.5 m, and won 1-5", "15", ""),
        ("born 5 May 1990 in Oslo", "May 5, 1990", "5 May 1990"),
        ("born May 6, 1990", "May 5, 1990", ""),
        ("born May 5, 1991", "May 5, 1990", ""),
        ("a new firm", "New Zealand", ""),
        ("in New South Africa", "New South Wales", ""),
        ("at the University of New Mexico", "University of New York", ""),
        ("the old mill", "red brick corn mill", ""),
        ("there is no mill", "no", ""),
        ("the band Yes played", "yes", ""),
        ("the band No Doubt reached No. 1", "No", ""),
        ("the old mill", "", ""),
        ("at the University of South Carolina", "University of North Carolina", ""),
        ("at the University of West Virginia", "University of Virginia", ""),
        ("in North Carolina", "University of North Carolina", ""),
        ("in New York", "New York Times", ""),
        ("wed Henry VII of England", "Henry VIII of England", ""),
        ("an American football player", "American baseball player", ""),
        ("a baseball player", "American baseball player", "baseball player"),
        ("met Tom Hale there", "Tom James Hale", "Tom Hale"),
        ("in World War I in France", "World War II", ""),
        ("in World War II in France", "World War I", ""),
        ("is three million dollars", "five million dollars", ""),
        ("has vitamin C and a bun", "Vitamin A", ""),
        ("in C and Java", "C++", ""),
        ("in C++ and Java", "C", ""),
        ("fell to 5 degrees", "-5", ""),
        ("fell to -5 degrees", "5", ""),
        ("fell to −5 degrees", "-5.0", "−5"),
        ("cost $5 million", "5%", ""),
        ("rose 5 percent", "5%", "5"),
        ("Python 3.1 came out", "3.10", ""),
        ("is 10<sup>3</sup> kg", "103", ""),
        ("is 10<sup>-3</sup> kg", "10⁻³", "10 ⁻³"),
        ("in 1990<sup>2</sup> by Ada", "1990", "1990"),
        ("in 1990² by Ada", "1990", "1990"),
        ("in Rio<sup>1</sup>.", "Rio", "Rio"),
        ("in Oslo<sup>a</sup>.", "Oslo", "Oslo"),
        ("the 1<sup>st</sup> mill", "1st", "1st"),
        ("of H<sub>2</sub>O", "H2O", "H2O"),
        ("of 5 km<sup>2</sup>", "5 km²", "5 km²"),
    ],
)
def test_what_counts_as_a_mention(text, answer, expected):
    tokens = read_words(text)
    assert list(compress(tokens, mask_answer(tokens, read_words(answer)))) == expected.split()


def test_every_mention_is_flagged_on_its_narrowest_node(any_graph):
    graph = any_graph("The poet Tom Hale said that Hale smiled.", answer="Hale")
    flagged = [graph.text(node) for node in graph.nodes if node.in_answer]
    assert sorted(flagged) == ["Hale", "The poet Tom Hale"]


def test_a_title_is_marked_as_well_as_the_text(dp_graph):
    graph = dp_graph(Passage("Tom James Hale is a poet.", "Tom Hale"), answer="Tom Hale")
    assert marked(graph) == ["Tom", "Hale", "Tom", "James", "Hale"]


def test_no_mention_runs_from_one_text_into_the_next(dp_graph):
    assert not marked(dp_graph(Passage("Hale is a town.", "Tom"), answer="Tom Hale"))


def test_markup_that_the_text_talks_about_stays():
    assert "".join(read_words("the <p> tag, R&D; a < b")) == "the<p>tag,R&D;a<b"


def test_the_scoring_tokeniser_is_left_as_it_is():
    assert tokenize("1505–1572") == ["1505–1572"]


def test_given_roles_count_the_characters_of_markup(srl_graph, links):
    text = "<b>AT&amp;T</b> bought Norvia in May."
    frame = Frame((16, 22), (("ARG0", (3, 11)), ("ARG1", (23, 29))))
    graph = srl_graph(Passage(text, roles=(frame,)), answer="May")
    assert links(graph) == {
        ("AT&T", "ARG0", "bought"),
        ("Norvia", "ARG1", "bought"),
        ("in May", "dep", "bought"),
    }
