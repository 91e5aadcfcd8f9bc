import json

import pytest

from dqg.data.readers import files_read
from dqg.errors import DqgError
from dqg.graphs.graph import SIMILAR, Edge, Node

# The double space makes a blank piece, which the indices count.
TEXT = 'Ada  sang " Blue " . Bo \'s fans love Blue .'
NODES = [
    {"type": "V", "pos": "VBD", "index": [2], "tag": 0, "ans": 0},
    {"type": "A", "pos": "NNP", "index": [0], "tag": 0, "ans": 1},
    {"type": "A", "pos": "NNP", "index": [4], "tag": 1, "ans": 0},
    {"type": "M", "pos": "NNP", "index": [11, 10], "tag": 1, "ans": 0},
]
EDGES = [
    ["SELF", "", "", ""],
    ["nsubj", "SELF", "", ""],
    ["dobj", "", "SELF", SIMILAR],
    ["", "", SIMILAR, "SELF"],
]
GRAPH = {"nodes": NODES, "edges": EDGES, "text": TEXT}
NAMES = ("valid.tag.json", "valid.src.txt", "valid.ans.txt", "valid.tgt.txt")


@pytest.fixture
def write_set(write):
    def write_set(graph=GRAPH, names=NAMES):
        contents = [json.dumps([graph] * 2), f"{TEXT}\n" * 2, "Ada\nBo\n\n", "Who sang ?\n" * 2]
        return [write(content, name) for content, name in zip(contents, names, strict=True)]

    return write_set


def test_the_graph_is_taken_as_it_is(read, write_set):
    first, second = read(write_set()[0])
    graph = first.graph
    assert (first.id, first.question, second.answer) == ("1", "Who sang ?", "Bo")
    assert graph.tokens == TEXT.split()
    assert graph.nodes == [
        Node([1], "verb", "VBD", relevant=True),
        Node([0], "argument", "NNP", in_answer=True),
        Node([3], "argument", "NNP", relevant_released=True),
        Node([9, 10], "modifier", "NNP", relevant_released=True),
    ]
    assert graph.edges == [
        Edge(1, 0, "nsubj"),
        Edge(2, 0, "dobj"),
        Edge(2, 3, SIMILAR),
        Edge(3, 2, SIMILAR),
    ]
    assert graph.sentences == [0] * 6 + [1] * 6
    assert graph.answer_mask == [True] + [False] * 11
    everything = Node(list(range(12)), "verb", "VB")
    assert graph.text(everything) == 'Ada sang "Blue". Bo\'s fans love Blue.'


@pytest.mark.parametrize(
    "names",
    [
        NAMES,
        [name + ".gz" for name in NAMES],
        ["json-data/" + NAMES[0], *("text-data/" + name for name in NAMES[1:])],
        ["graph_with_tags.json", "source.txt", "answers.txt", "questions.txt"],
    ],
)
def test_the_graph_file_or_the_source_file_finds_the_rest(read, write_set, names):
    paths = write_set(names=names)
    assert files_read(paths[0]) == files_read(paths[1]) == paths
    assert [example.answer for example in read(paths[1], need_question=True)] == ["Ada", "Bo"]


def test_questions_are_optional_and_answers_are_not(read, write_set):
    graphs, _, answers, questions = write_set()
    questions.unlink()
    assert read(graphs)[0].graph.question_tokens == []
    answers.unlink()
    with pytest.raises(DqgError, match=r"needs valid\.ans\.txt"):
        read(graphs)


@pytest.mark.parametrize("lines", [1, 3])
def test_files_of_different_lengths_are_refused(read, write_set, lines):
    graphs, *_, questions = write_set()
    questions.write_text("Who ?\n" * lines)
    with pytest.raises(DqgError, match=rf"has {lines} lines, but .* has 2 graphs"):
        read(graphs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": TEXT + " More"}, "text differs from its line in the source file"),
        ({"edges": EDGES[:3]}, "edges must be 4 rows of 4"),
        ({"edges": [[0] * 4] * 4}, "edges must hold labels"),
        ({"edges": [*EDGES[:3], [""] * 4]}, "edges[2][3] is SIMILAR in one direction only"),
        ({"nodes": [*NODES[:3], NODES[3] | {"index": [13]}]}, "nodes[3].index points outside"),
        ({"nodes": [*NODES[:3], NODES[3] | {"index": [1]}]}, "nodes[3].index points at no word"),
        ({"nodes": [*NODES[:3], NODES[3] | {"type": "Z"}]}, "nodes[3].type is not valid"),
    ],
)
def test_a_malformed_graph_is_a_bad_record(read, write_set, change, message):
    assert message in read(write_set(GRAPH | change)[0])[0].message


def test_real_released_labels_are_mostly_our_question_labels_plus_similar(read, formats):
    agreements = []
    for example in read(formats / "sg-dqg/valid.src.txt"):
        linked = {edge.source for edge in example.graph.edges if edge.label == SIMILAR}
        for index, node in enumerate(example.graph.nodes):
            agreements.append(node.relevant_released == (node.relevant or index in linked))
    assert sum(agreements) / len(agreements) > 0.95
