"""What-if against the model run on a graph that really lacks the edges or features."""

from copy import deepcopy
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

from dqg.data.readers import parse_example
from dqg.data.rows import to_rows
from dqg.errors import DqgError
from dqg.graphs.graph import Edge
from dqg.graphs.rewiring import rewire

CONTEXT, ANSWER = ["Ada Reed founded Norvia in 1990.", "Norvia is a company in Oslo."], "Oslo"
EXAMPLE = parse_example(CONTEXT, ANSWER)
TEXTS = ["Ada Reed", "founded", "Norvia", "in 1990", "Norvia", "is", "a company", "in Oslo"]


@pytest.fixture(scope="module")
def make(make_sensitive):
    return make_sensitive


@pytest.fixture(scope="module")
def model(make):
    return make()


@pytest.fixture(scope="module")
def graph(model):
    (graph,) = model.builder.build([EXAMPLE])
    assert list(map(graph.text, graph.nodes)) == TEXTS
    return graph


@torch.no_grad()
def run(model, graph, edges=None):
    """The selection and the question, by the path that training takes."""
    batch = replace(model.collate, edges=edges or model.settings.edges)(to_rows([EXAMPLE], [graph]))
    logits = model.network(batch).selection
    question = model.write(batch)[0][0].text if model.settings.generates else None
    return None if logits is None else logits.sigmoid().numpy(), question


def assert_outcome(contrast, when, expected):
    probabilities, question = expected
    assert getattr(contrast, f"question_{when}") == question
    if probabilities is None:
        assert when not in contrast.nodes
    else:
        np.testing.assert_allclose(contrast.nodes[when], probabilities, atol=1e-5)
        assert list(contrast.nodes[f"selected_{when}"]) == list(probabilities > 0.5)


@pytest.mark.parametrize(
    "overrides",
    [
        "model=original",
        "model=multihead heads=2",
        "model=ggnn task=selection",
        "edges=complement",
        "edges=shuffled",
    ],
)
def test_removing_edges_is_building_the_graph_without_them(make, graph, overrides):
    model, edges, setting = make(*overrides.split()), graph.edges, None
    if overrides == "edges=shuffled":
        edges, setting = rewire(edges, to_rows([EXAMPLE], [graph])["seed"][0].as_py()), "parsed"
    (cop,) = (edge for edge in edges if edge.label == "cop")
    kept = [edge for edge in edges if edge.label not in ("SIMILAR", "nsubj", "cop")]
    contrast = model.what_if(
        CONTEXT, ANSWER, remove=["SIMILAR", "nsubj"], cut=(cop.target, cop.source)
    )
    before, after = run(model, graph), run(model, replace(graph, edges=kept), setting)
    assert_outcome(contrast, "before", before)
    assert_outcome(contrast, "after", after)
    assert len(contrast.removed) == len(edges) - len(kept) == 5
    assert abs(before[0] - after[0]).max() > 0.01


def test_the_question_follows_the_graph(make, graph):
    model, questions = make("task=generation", "nodes.size=128"), set()
    for label in {edge.label for edge in graph.edges}:
        kept = [edge for edge in graph.edges if edge.label != label]
        contrast = model.what_if(CONTEXT, ANSWER, remove=label)
        assert_outcome(contrast, "after", run(model, replace(graph, edges=kept)))
        questions.add(contrast.question_after)
    assert len(questions) > 1


def test_a_pretrained_backbone_loses_the_edges_too(make, graph, pretrained):
    model = make(*pretrained["t5"])
    kept = [edge for edge in graph.edges if edge.label != "SIMILAR"]
    contrast = model.what_if(CONTEXT, ANSWER, remove="SIMILAR")
    assert_outcome(contrast, "before", run(model, graph))
    assert_outcome(contrast, "after", run(model, replace(graph, edges=kept)))


def test_without_any_edge_a_complement_is_the_full_graph(make, graph):
    model = make("edges=complement")
    contrast = model.what_if(CONTEXT, ANSWER, remove={edge.label for edge in graph.edges})
    assert_outcome(contrast, "after", run(model, graph, "full"))
    assert "joins the model's" in contrast.notes[0]


def test_any_two_nodes_of_a_full_graph_can_be_cut(make, graph):
    model, nodes = make("edges=full"), range(len(TEXTS))
    kept = [Edge(a, b, "any") for a in nodes for b in nodes if a != b and {a, b} != {0, 7}]
    contrast = model.what_if(CONTEXT, ANSWER, cut=("Ada", "Oslo"))
    assert_outcome(contrast, "after", run(model, replace(graph, edges=kept), "parsed"))


@pytest.mark.parametrize("overrides", ["model=original", "model=no_graph", "edges=complement"])
@pytest.mark.parametrize(("nodes", "values"), [(None, [0, 1]), ("oslo", [1])])
def test_masking_a_feature_is_zeroing_its_embedding(make, graph, overrides, nodes, values):
    model = make(overrides)
    contrast = model.what_if(CONTEXT, ANSWER, mask="in_answer", nodes=nodes)
    assert_outcome(contrast, "before", run(model, graph))
    model.network.graph_encoder.embeddings[1].weight.data[values] = 0
    assert_outcome(contrast, "after", run(model, graph))
    assert contrast.nodes["change"].abs().max() > 1e-3
    assert list(contrast.nodes["masked"]) == [node.in_answer in values for node in graph.nodes]


def test_edges_and_features_can_go_together_and_the_model_stays_as_it_was(model, graph):
    with torch.inference_mode():
        contrast = model.what_if(CONTEXT, ANSWER, remove="pobj", mask=["tag", "type"])
    zeroed = deepcopy(model)
    for column in (0, 2):
        zeroed.network.graph_encoder.embeddings[column].weight.data.zero_()
    kept = [edge for edge in graph.edges if edge.label != "pobj"]
    assert_outcome(contrast, "after", run(zeroed, replace(graph, edges=kept)))
    assert_outcome(contrast, "before", run(model, graph))
    assert [note.split(":")[0] for note in contrast.notes] == ["type", "tag"]
    assert all("everywhere=True" in note for note in contrast.notes)


def test_masking_everywhere_zeroes_the_word_features_too(make, graph):
    model = make("model=ggnn", "task=selection")
    contrast = model.what_if(CONTEXT, ANSWER, mask=["tag", "in_answer"], everywhere=True)
    in_graph = model.what_if(CONTEXT, ANSWER, mask=["tag", "in_answer"])
    for column in (1, 2):
        model.network.graph_encoder.embeddings[column].weight.data.zero_()
    for name in ("tag", "answer", "answer_sentence"):
        model.network.backbone.encoder.features[name].weight.data.zero_()
    assert_outcome(contrast, "after", run(model, graph))
    assert (contrast.nodes["after"] - in_graph.nodes["after"]).abs().max() > 1e-3


def test_occluding_a_word_is_zeroing_its_embedding_wherever_it_stands(make, graph):
    model = make("task=selection")
    contrast = model.what_if(CONTEXT, ANSWER, occlude="IN")
    assert contrast.changes == ["occluded 4 “in”, 11 “in”"]
    model.network.backbone.encoder.embedding.weight.data[model.vocabulary.words.index("in")] = 0
    assert_outcome(contrast, "after", run(model, graph))
    assert contrast.nodes["change"].abs().max() > 1e-3


@pytest.mark.parametrize(
    "cut", [("Norvia", "norvia"), [4, 2], [(np.int64(2), "Norvia"), (2, 4)], np.array([[2, 4]])]
)
def test_a_pair_has_many_spellings_and_goes_both_ways(model, cut):
    contrast = model.what_if(CONTEXT, ANSWER, cut=cut)
    assert contrast.removed.to_numpy().tolist() == [[2, 4, "SIMILAR"], [4, 2, "SIMILAR"]]
    assert contrast.changes == ["removed 2 “Norvia” <-SIMILAR-> 4 “Norvia”"]


def test_a_label_that_training_never_saw_keeps_its_name(model):
    assert "xcomp" not in model.vocabulary.edge_labels
    contrast = model.what_if("Ada wants to found a firm.", "Ada", remove="xcomp")
    assert list(contrast.removed["label"]) == ["xcomp"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "say what to change"),
        ({"remove": ["SIMILAR", "nsbuj"]}, "'nsbuj'.* only the labels SIMILAR, cop"),
        ({"remove": (0, 1)}, "cut= takes two nodes"),
        ({"remove": []}, "remove is empty"),
        ({"cut": ("Ada", "Oslo")}, "no edge joins them; the first is joined to 1 'founded'$"),
        ({"cut": ("Ada", "Bergen")}, "'Bergen' matches 0 nodes"),
        ({"cut": ("n", "founded")}, "matches 2 pairs; give numbers: 1 'founded' and 2"),
        ({"cut": (0, 1, 2)}, "a pair of nodes"),
        ({"cut": "Norvia"}, "a pair of nodes"),
        ({"cut": (0, -7)}, "matches 0 nodes"),
        ({"mask": "pos"}, "type, in_answer, tag"),
        ({"mask": "tag", "nodes": "Norvia"}, "matches 2 nodes"),
        ({"mask": "tag", "nodes": " "}, "matches 0 nodes"),
        ({"mask": "tag", "nodes": [True, False]}, "number or its text"),
        ({"mask": "tag", "nodes": []}, "nodes is empty"),
        ({"remove": "cop", "nodes": 0}, "needs mask"),
        ({"mask": "tag", "nodes": 0, "everywhere": True}, "takes no nodes"),
        ({"occlude": "Ada Reed"}, "name one word"),
        ({"occlude": [0, 99]}, "position from 0 to 13"),
    ],
)
def test_what_names_nothing_or_too_much_is_refused(model, asked, message):
    with pytest.raises(DqgError, match=message):
        model.what_if(CONTEXT, ANSWER, **asked)


@pytest.mark.parametrize(
    ("overrides", "asked", "message"),
    [
        ("edges=none", {"cut": (0, 1)}, "edges=none leaves no edges"),
        ("edges=full", {"remove": "cop"}, "have no labels"),
        ("model=no_graph", {"remove": "cop"}, "reads no edges"),
        ("model=no_graph task=generation", {"mask": "tag"}, "reads no nodes"),
    ],
)
def test_what_the_model_never_reads_is_refused(make_model, overrides, asked, message):
    with pytest.raises(DqgError, match=message):
        make_model(*overrides.split()).what_if(CONTEXT, ANSWER, **asked)


def test_print_shows_both_questions_and_every_changed_selection(model, monkeypatch):
    monkeypatch.setattr("dqg.report.contrast.MOST_MOVED", 1)
    contrast = model.what_if(CONTEXT, ANSWER, remove="cop")
    contrast.question_before, contrast.question_after = "Where?", "Who?"
    contrast.nodes = contrast.nodes.assign(
        change=[0, 0, 0, 0, 0, -0.4, 0.2, 0.1], selected_before=False, selected_after=False
    )
    contrast.nodes.loc[7, ["before", "after", "selected_after"]] = 0.45, 0.55, True
    *_, questions, table = str(contrast).split("\n\n")
    assert questions == "question before: Where?\nquestion after:  Who?"
    assert table.splitlines()[1].endswith("-0.400  no         is")
    assert table.splitlines()[2:] == [
        "   7   0.450  0.550  +0.100  no -> yes  in Oslo",
        "6 of 8 nodes moved by less than 0.201",
    ]


def test_the_users_text_stays_text_in_a_notebook(model):
    markup = "<script>a&b</script> {0} $x$"
    contrast = model.what_if(CONTEXT, ANSWER, remove="cop", mask="tag", nodes=5)
    contrast.nodes.loc[5, "text"] = contrast.question_after = markup
    contrast.question_before = "<img> $x$"
    page = ElementTree.fromstring(contrast._repr_html_())
    assert not page.findall(".//script") and not page.findall(".//img")
    assert "".join(page.itertext()).count(markup) == 4  # two changes, the question and the node
    assert [word.text for word in page.iter("u")] == ["<img>", *markup.split()[:2]]
    assert "mathjax_ignore" in page.get("class")
