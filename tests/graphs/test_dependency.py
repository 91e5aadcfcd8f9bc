import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            "The old baker did not sell three cakes.",
            {("The old baker", "nsubj", "did not sell"), ("three cakes", "dobj", "did not sell")},
            id="modifiers merge",
        ),
        pytest.param(
            "Anna Berg is a painter and sculptor from Oslo.",
            {
                ("Anna Berg", "nsubj", "is"),
                ("is", "cop", "a painter"),
                ("is", "cop", "sculptor"),
                ("from Oslo", "pobj", "a painter"),
            },
            id="copula",
        ),
        pytest.param(
            "Anna Berg was born in Oslo and wrote two novels.",
            {
                ("Anna Berg", "nsubjpass", "was born"),
                ("in Oslo", "pobj", "was born"),
                ("Anna Berg", "nsubj", "wrote"),
                ("two novels", "dobj", "wrote"),
            },
            id="verbs share a subject",
        ),
        pytest.param(
            "The choir sang in Spain, France and Italy.",
            {
                ("The choir", "nsubj", "sang"),
                ("in", "prep", "sang"),
                ("Spain", "pobj", "in"),
                ("France", "pobj", "in"),
                ("Italy", "pobj", "in"),
            },
            id="objects of a preposition",
        ),
        pytest.param(
            "The farm grows apples, pears and plums.",
            {
                ("The farm", "nsubj", "grows"),
                ("apples", "dobj", "grows"),
                ("pears", "conj", "apples"),
                ("plums", "conj", "apples"),
            },
            id="conjuncts attach to the first",
        ),
        pytest.param(
            "We saw a film directed by Tom Hale.",
            {
                ("We", "nsubj", "saw"),
                ("a film", "dobj", "saw"),
                ("directed", "partmod", "a film"),
                ("by Tom Hale", "pobj", "directed"),
            },
            id="participle and agent",
        ),
        pytest.param(
            "Tom Hale is a writer who breeds horses.",
            {
                ("Tom Hale", "nsubj", "is"),
                ("is", "cop", "a writer"),
                ("breeds", "rcmod", "a writer"),
                ("who", "nsubj", "breeds"),
                ("horses", "dobj", "breeds"),
            },
            id="relative clause",
        ),
    ],
)
def test_edges(dp_graph, links, text, expected):
    assert links(dp_graph(text)) == expected


def test_types_and_tags(dp_graph):
    graph = dp_graph("The museum opened in the old harbour.")
    assert [(graph.text(node), node.type, node.pos) for node in graph.nodes] == [
        ("The museum", "argument", "NN"),
        ("opened", "verb", "VBD"),
        ("in the old harbour", "modifier", "NN"),
    ]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("The bridge opened on March 4, 1921.", "on March 4 1921"),
        ("Anna Berg (born 4 March 1921) is a painter.", "4 March 1921"),
        ("Anna Berg (4 March 1921 – 9 May 1990) was a painter.", "9 May 1990"),
        ("Anna Berg toured with an ex-husband.", "with an ex-husband"),
    ],
)
def test_dates_and_hyphenated_words_are_one_node(dp_graph, text, phrase):
    graph = dp_graph(text)
    assert phrase in map(graph.text, graph.nodes)


def test_an_aside_does_not_cost_the_subject(dp_graph, links):
    text = 'Ivo Petrov ( ; Bulgarian: Иво Петров , "Ivo Petroff" , ] , born May 2, 1971) is a cook.'
    graph = dp_graph(text)
    assert ("Ivo Petrov", "nsubj", "is") in links(graph)
    assert "".join(graph.tokens) == text.replace(" ", "")


def test_punctuation_and_conjunctions_are_in_no_node(dp_graph):
    graph = dp_graph('The farm, "Elm", grows apples and pears.')
    used = {token for node in graph.nodes for token in node.tokens}
    assert {word for at, word in enumerate(graph.tokens) if at not in used} == {
        ",",
        '"',
        "and",
        ".",
    }
