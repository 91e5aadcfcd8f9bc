import pytest

from dqg.graphs.example import Passage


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
def test_a_pronoun_stands_for_the_title(dp_graph, title, text, expected):
    assert spelled(dp_graph(Passage(text, title))) == expected


@pytest.mark.parametrize("title", ["Blue Hill", None])
def test_a_pronoun_that_disagrees_with_the_topic_looks_further(dp_graph, title):
    text = "Blue Hill is a film directed by Tom Hale, based on his novel. It won a prize."
    assert spelled(dp_graph(Passage(text, title))).endswith(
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
def test_without_a_title_the_topic_is_read_from_the_text(dp_graph, text, ending):
    assert spelled(dp_graph(text)).endswith(ending)


def test_an_unnamed_topic_is_not_mistaken_for_someone_else(dp_graph):
    passages = "Ivo Petrov is a painter.", "He studied with Tom Hale. He lives in Rome."
    graph = dp_graph(*passages)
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
def test_words_that_do_not_refer_are_left(dp_graph, text):
    graph = dp_graph(Passage(text, "Elm Mill"))
    assert (spelled(graph), graph.pronouns) == (text, 0)


def test_the_node_keeps_its_tag_and_links_to_the_name(any_graph, links):
    graph = any_graph(Passage("She won a prize.", "Anna Berg"), "Anna Berg wrote a novel.")
    assert (graph.text(graph.nodes[0]), graph.nodes[0].pos) == ("Anna Berg", "PRP")
    assert ("Anna Berg", "SIMILAR", "Anna Berg") in links(graph)
    assert (graph.pronouns, graph.pronouns_resolved) == (1, 1)
