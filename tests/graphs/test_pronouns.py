import json
from pathlib import Path

import pytest

from dqg.data.readers import parse_example
from dqg.graphs.example import Passage
from dqg.graphs.graph import COREF
from dqg.graphs.pipeline import parse_texts
from dqg.graphs.pronouns import resolve_pronouns
from dqg.graphs.titles import read_title

CASES = (Path(__file__).parent / "cases" / "pronouns.jsonl").read_text("utf-8").splitlines()


def spelled(graph):
    return "".join(w + " " * s for w, s in zip(graph.tokens, graph.spaces, strict=True)).strip()


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("Blue Hill (1956 film)", "It won a prize.", "Blue Hill won a prize."),
        ("Salt &amp; Iron", "They toured Spain.", "Salt & Iron toured Spain."),
        ("Tom Hale", "His plays sold well.", "Tom Hale's plays sold well."),
        ("Anna Berg", "Critics admired her.", "Critics admired Anna Berg."),
        ("Anna Berg", "Critics admired her work.", "Critics admired Anna Berg's work."),
        (
            "Elm Mill",
            "Its main purpose was to grind corn.",
            "Elm Mill's main purpose was to grind corn.",
        ),
    ],
)
def test_a_pronoun_stands_for_the_title(replaced_graph, title, text, expected):
    assert spelled(replaced_graph(Passage(text, title))) == expected


@pytest.mark.parametrize("title", ["Blue Hill", None])
def test_a_pronoun_that_disagrees_with_the_topic_looks_further(replaced_graph, title):
    text = "Blue Hill is a film directed by Tom Hale, based on his novel. It won a prize."
    assert spelled(replaced_graph(Passage(text, title))).endswith(
        "based on Tom Hale's novel. Blue Hill won a prize."
    )


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        (
            "Anna Berg (born 1950) is a painter from Oslo. She lives in Rome.",
            "Anna Berg lives in Rome.",
        ),
        ("Under Water is a 1992 film by Tom Hale. It won a prize.", "Under Water won a prize."),
        (
            "Tom Hale is a poet. He lives in Rome. Ivo Petrov is a painter. He lives in Oslo.",
            "Tom Hale lives in Rome. Ivo Petrov is a painter. Ivo Petrov lives in Oslo.",
        ),
        ("In his youth, Tom Hale sold books.", "In Tom Hale's youth, Tom Hale sold books."),
        ("The farmers sold their land.", "The farmers sold the farmers' land."),
    ],
)
def test_without_a_title_the_topic_is_read_from_the_text(replaced_graph, text, ending):
    assert spelled(replaced_graph(text)).endswith(ending)


def test_an_unnamed_topic_is_not_mistaken_for_someone_else(replaced_graph):
    passages = "Ivo Petrov is a painter.", "He studied with Tom Hale. He lives in Rome."
    graph = replaced_graph(*passages)
    assert spelled(graph) == " ".join(passages)
    assert (graph.pronouns, graph.pronouns_resolved) == (2, 0)


@pytest.mark.parametrize(
    "text",
    [
        "It is said that the mill burned down.",
        "It is hard to find the mill.",
        "It rains often.",
        'The band recorded "Leave It Alone" there.',
    ],
)
def test_words_that_do_not_refer_are_left(replaced_graph, text):
    graph = replaced_graph(Passage(text, "Elm Mill"))
    assert (spelled(graph), graph.pronouns) == (text, 0)


def test_the_node_keeps_its_tag_and_links_to_the_name(replaced_graph, links):
    graph = replaced_graph(Passage("She won a prize.", "Anna Berg"), "Anna Berg wrote a novel.")
    assert (graph.text(graph.nodes[0]), graph.nodes[0].pos) == ("Anna Berg", "PRP")
    assert ("Anna Berg", "SIMILAR", "Anna Berg") in links(graph)
    assert (graph.pronouns, graph.pronouns_resolved) == (1, 1)


@pytest.mark.parametrize("case", [json.loads(line) for line in CASES])
def test_a_pronoun_is_resolved_rightly_or_left(replaced_graph, dp_graph, links, case):
    (passage,) = parse_example(case["context"], case["answer"]).passages
    parse = next(parse_texts([passage.text], "en_core_web_sm"))
    title = read_title(passage.title, parse)
    referent = resolve_pronouns(parse, title and title.referent())[
        parse.words.index(case["pronoun"])
    ]
    name = referent and "".join(word.text + " " * word.space for word in referent.name).strip()
    assert name in (None, case["refers_to"])
    assert "'s's" not in spelled(replaced_graph(passage))
    assert spelled(dp_graph(passage)).endswith(passage.text)


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Helix Motors buys Voltaic", "It was a turning point."),
        ("Helix Motors to buy Voltaic", "It is a large deal."),
        ("List of mills in Tolk", "It burned down in 1900."),
        ("Calvinism", "He returned to Tolk."),
        ("Norvia Party", "He was succeeded as leader."),
        ("Tom Hale", "It was a success for him."),
        ("Tom Hale", "They married in 1990."),
    ],
)
def test_a_title_that_cannot_be_meant_is_not_put_in(replaced_graph, title, text):
    assert replaced_graph(Passage(text, title)).tokens[0] == text.split()[0]


@pytest.mark.parametrize("title", ["Ada Reed", None])
@pytest.mark.parametrize(
    "text",
    [
        "Ada Reed married Tom Hale. He was a baker. His shop burned.",
        "Ada Reed worked with Tom Hale. He was a baker.",
        "Tolka is a genus of shrub in the family Ericaceae. They are native to Norway.",
    ],
)
def test_a_pronoun_with_a_plain_rival_or_a_doubtful_noun_is_left(replaced_graph, title, text):
    assert spelled(replaced_graph(Passage(text, title))) == text


def test_a_rival_does_not_count_once_the_text_has_shown_who_is_meant(replaced_graph):
    text = "Ada Reed is a poet. She married Tom Hale. She lives in Rome."
    assert spelled(replaced_graph(text)).endswith("Ada Reed lives in Rome.")


def test_the_answer_is_never_rewritten(replaced_graph):
    passage = Passage("He sold his old mill.", "Tom Hale")
    assert spelled(replaced_graph(passage, answer="his old mill")) == "Tom Hale sold his old mill."


@pytest.mark.parametrize("maker", ["dp_graph", "srl_graph"])
def test_an_edge_leads_from_the_pronoun_to_the_title_and_on(request, links, maker):
    passages = Passage("She won a prize.", "Anna Berg (poet)"), "Tom Hale met Anna Berg."
    graph = request.getfixturevalue(maker)(*passages)
    assert spelled(graph) == "Tom Hale met Anna Berg. Anna Berg (poet): She won a prize."
    assert {
        ("She", COREF, "Anna Berg"),
        ("poet", "appos", "Anna Berg"),
        ("Anna Berg", "SIMILAR", "Anna Berg"),
    } <= links(graph)


@pytest.mark.parametrize("title", ["Tom Hale", None])
def test_the_edge_leads_to_the_name_in_the_text_with_or_without_a_title(dp_graph, links, title):
    graph = dp_graph(Passage("Tom James Hale is a poet. His plays sold well.", title))
    assert [link for link in links(graph) if link[1] == COREF] == [
        ("His plays", COREF, "Tom James Hale")
    ]
