import pickle
from dataclasses import replace

import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dqg.errors import DqgError
from dqg.graphs.builder import GraphBuilder
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.example import Example, Passage
from dqg.graphs.graph import NODE_TYPES, SIMILAR, Edge, Node
from dqg.graphs.kinds import builder_from
from dqg.graphs.labels import is_content_word
from dqg.graphs.parse import Parse
from dqg.graphs.roles import RoleGraphBuilder

PASSAGES = (
    Passage("She (born 4 May 1950) founded the Elm Theatre in Oslo.", "Anna Berg"),
    Passage(" "),
    Passage("The Elm Theatre stages comedies. It has 200 seats."),
)
WORDS = ["(", ")", ",", ".", "-", '"', "$", "'s", "He", "it", "their", "and", "is", "was", "a"]
WORDS += ["of", "May", "5", "1990", "born", "who", "Hale", "band", "said", "to", "there"]
TAGS = ["NN", "NNP", "NNS", "VB", "VBN", "VBD", "IN", "PRP", "PRP$", "WP", "JJ", "CC", "POS"]
LABELS = ["nsubj", "nsubjpass", "attr", "acomp", "conj", "cc", "prep", "pobj", "dobj", "appos"]
LABELS += ["acl", "relcl", "compound", "poss", "punct", "advmod", "aux", "agent", "xcomp", "expl"]
texts = st.text(st.characters()) | st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join)


class ChainBuilder(GraphBuilder):
    def __init__(self, label="next"):
        super().__init__()
        self.label = label

    def connect(self, parse, passage):
        nodes = [Node([token], "argument", tag) for token, tag in enumerate(parse.tags)]
        return nodes, [Edge(token, token + 1, self.label) for token in range(len(parse) - 1)]


def assert_valid(graph):
    size = len(graph.tokens)
    assert all(token.strip() and token.encode() for token in graph.tokens)
    columns = graph.spaces, graph.tags, graph.entities, graph.sentences, graph.passages
    assert {len(column) for column in (*columns, graph.answer_mask)} == {size}
    assert graph.sentences == sorted(graph.sentences)
    assert graph.nodes
    assert len(graph.title_mask) == size
    for node in graph.nodes:
        assert node.tokens == sorted(set(node.tokens))
        assert 0 <= node.tokens[0] <= node.tokens[-1] < size
        assert node.type in NODE_TYPES
    pairs = {(edge.source, edge.target) for edge in graph.edges}
    assert len(pairs) == len(graph.edges)
    assert all(a != b and min(a, b) >= 0 and max(a, b) < len(graph.nodes) for a, b in pairs)
    similar = {(edge.source, edge.target) for edge in graph.edges if edge.label == SIMILAR}
    assert similar == {(b, a) for a, b in similar}


def assert_covered(graph):
    in_nodes = {position for node in graph.nodes for position in node.tokens}
    assert {at for at, word in enumerate(graph.tokens) if is_content_word(word)} <= in_nodes


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(texts, min_size=1, max_size=3), st.none() | texts, texts)
@example(["?!..."], None, "?")
@example(["\u200b\ufeff"], "\u200b", "\u200b")
@example(["It is\ud800 (((a) b"], "(film)", "")
@example(["", "no verb and no full stop"], None, "stop")
@example(["!" * 1000], None, "!")
def test_any_text_gives_a_valid_graph(any_graph, passages, title, answer):
    graph = any_graph(*(Passage(text, title) for text in passages), answer=answer)
    assert_valid(graph)
    assert_covered(graph)


@st.composite
def parses(draw):
    """Any tree with any labels: more than a parser's mistakes would ever bring."""
    order = draw(st.integers(1, 9).flatmap(lambda size: st.permutations(range(size))))

    def column(values):
        return draw(st.lists(st.sampled_from(values), min_size=len(order), max_size=len(order)))

    words, labels, heads = column(WORDS), column(LABELS), [order[0]] * len(order)
    for place, token in enumerate(order[1:], 1):
        heads[token] = order[draw(st.integers(0, place - 1))]
    labels[order[0]] = "ROOT"
    spaces, entities = column([True, False]), column(["O", "PERSON", "DATE"])
    return Parse(words, spaces, column(TAGS), entities, words, labels, heads, [0] * len(order))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(parses(), st.sampled_from([None, "Tom Hale"]))
def test_any_parse_gives_a_valid_graph(any_builder, parse, title):
    graph = any_builder.assemble(Example("x", (Passage("x", title),), "Hale"), [parse])
    assert_valid(graph)
    assert_covered(graph)


@pytest.mark.parametrize("piece", ["Tom Hale sold his mill. ", "Tom said that he and "])
def test_a_long_passage_is_kept_whole_in_a_graph_of_linear_size(any_graph, piece):
    graph = any_graph(piece * 600)
    assert_valid(graph)
    assert graph.tokens.count(piece.split()[2]) == 600
    assert len(graph.edges) + sum(len(node.tokens) for node in graph.nodes) < 60 * len(graph.tokens)


def test_tokens_know_their_sentence_passage_and_entity(any_graph):
    graph = any_graph(*PASSAGES, answer="oslo")
    oslo, seats = graph.tokens.index("Oslo"), graph.tokens.index("seats")
    assert (graph.order[graph.passages[oslo]], graph.entities[oslo]) == (0, "GPE")
    assert (graph.order[graph.passages[seats]], graph.entities[seats]) == (2, "O")
    assert graph.sentences[seats] - graph.sentences[graph.tokens.index("stages")] == 1
    assert [at for at, on in enumerate(graph.answer_mask) if on] == [oslo]


def test_only_the_labels_depend_on_the_question(any_graph):
    def inputs(graph):
        nodes = [replace(node, relevant=False, relevant_released=False) for node in graph.nodes]
        return replace(graph, nodes=nodes, question_tokens=[])

    asked = any_graph(*PASSAGES, answer="Oslo", question="Where did Ivo Petrov stage comedies?")
    unasked = any_graph(*PASSAGES, answer="Oslo")
    assert asked.nodes != unasked.nodes
    assert inputs(asked) == inputs(unasked)


def test_a_graph_does_not_depend_on_its_batch(any_builder):
    examples = [Example(str(n), PASSAGES[n:], "Oslo", "Who has seats?") for n in range(3)]
    assert any_builder.build(examples) == [any_builder.build([one])[0] for one in examples]


def test_an_example_keeps_the_graph_that_it_brings(dp_graph):
    own = Example("own", PASSAGES, "Oslo", graph=dp_graph("Tom smiled."))
    first, second = DependencyGraphBuilder().build([own, Example("new", PASSAGES, "yes")])
    assert first is own.graph
    assert second == dp_graph(*PASSAGES)


def test_a_new_builder_gets_pronouns_links_and_flags(links):
    (graph,) = ChainBuilder().build([Example("x", PASSAGES, "Oslo")])
    assert_valid(graph)
    assert {("She", "next", "("), ("She", "COREF", "Anna Berg"), ("Elm", SIMILAR, "Elm")} <= links(
        graph
    )
    assert [graph.text(node) for node in graph.nodes if node.in_answer] == ["Oslo"]


def test_a_builder_with_its_own_arguments_takes_the_shared_settings_too(monkeypatch):
    monkeypatch.setattr("dqg.graphs.kinds.ChainBuilder", ChainBuilder, raising=False)
    own = {"_target_": "dqg.graphs.kinds.ChainBuilder", "label": "then"}
    plain, paper = builder_from(own), builder_from(own | {"pronouns": "replace", "order": "given"})
    assert (plain.pronouns, plain.order, plain.label) == ("edge", "chain", "then")
    assert "She" not in paper.build([Example("x", PASSAGES, "Oslo")])[0].tokens
    assert plain.fingerprint() != paper.fingerprint()
    with pytest.raises(DqgError, match="order=random: use chain or given"):
        builder_from(own | {"order": "random"})


def test_a_used_builder_pickles_small_and_keeps_its_fingerprint(any_builder):
    before = any_builder.fingerprint()
    any_builder.build([Example("x", PASSAGES, "Oslo")])
    assert len(pickle.dumps(any_builder)) < 200
    assert pickle.loads(pickle.dumps(any_builder)).fingerprint() == before


def test_the_fingerprint_follows_class_and_settings():
    builders = [DependencyGraphBuilder(), RoleGraphBuilder(), ChainBuilder(), ChainBuilder("then")]
    assert len({builder.fingerprint() for builder in builders}) == len(builders)


def test_the_fingerprint_follows_the_builder_s_code(tmp_path, monkeypatch):
    file = tmp_path / "own_builder.py"
    file.write_text(
        "from dqg.graphs.roles import RoleGraphBuilder\nclass Own(RoleGraphBuilder): ..."
    )
    monkeypatch.syspath_prepend(tmp_path)
    builder = __import__("own_builder").Own()
    before = builder.fingerprint()
    file.write_text(file.read_text() + "\nLIMIT = 3")
    assert builder.fingerprint() != before


@pytest.mark.parametrize(
    ("file", "matters"),
    [("parser/model", True), ("tokenizer", True), ("ruler/patterns", True), (".git/index", False)],
)
def test_the_fingerprint_follows_the_files_in_a_parser_s_folder(tmp_path, file, matters):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / "meta.json").write_text("{}")
    builder = DependencyGraphBuilder(str(tmp_path))
    (tmp_path / file).write_bytes(b"old")
    before = builder.fingerprint()
    (tmp_path / file).write_bytes(b"new")
    assert (builder.fingerprint() != before) == matters


@pytest.mark.parametrize("parser", ["en_core_web_xl", "numpy", "no/such/folder"])
def test_a_missing_parser_is_one_line_of_advice(parser):
    with pytest.raises(DqgError, match=r"^[^\n]*python -m spacy download \w+$"):
        DependencyGraphBuilder(parser).build([Example("x", PASSAGES, "Oslo")])


def test_a_pipeline_without_a_parser_is_refused(tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(DqgError, match="needs a tagger and a dependency parser"):
        DependencyGraphBuilder(str(tmp_path)).build([Example("x", PASSAGES, "Oslo")])
