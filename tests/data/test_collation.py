"""The vectorised collation against plain loops over the graphs."""

from collections import Counter
from itertools import permutations

import pyarrow as pa
import pytest

from dqg.data.batch import Collator
from dqg.data.rows import to_graphs
from dqg.data.vocabulary import END, PAD, UNKNOWN, Vocabulary
from dqg.graphs.graph import NODE_TYPES


@pytest.fixture(scope="module")
def vocabulary(stores):
    return Vocabulary.count(stores["train"], max_words=9999, source_min_count=2, target_min_count=4)


@pytest.fixture(scope="module")
def rows(stores, build_rows):
    odd = build_rows(
        ("Zork met ZORK and McCoy in 1999. Then zork left.", "McCoy", "Whom did Zork frob?"),
        ("!", "absent", None),
    )
    return pa.concat_batches([stores["valid"].take(range(5)), odd, stores["valid"].take([7])])


def id_in(names, name):
    return names.index(name) if name in names else UNKNOWN


def assert_padded(tensor, lists, padding=PAD):
    width = max(map(len, lists))
    assert tensor.tolist() == [each + [padding] * (width - len(each)) for each in lists]


def edges_by_example(batch):
    graphs, found = batch.graphs, [[] for _ in range(len(batch))]
    for (source, target), label in zip(graphs.edge_index.T, graphs.edge_label, strict=True):
        example = graphs.batch[source]
        assert graphs.batch[target] == example
        first = graphs.ptr[example]
        found[example].append((int(source - first), int(target - first), int(label)))
    return [sorted(edges) for edges in found]


def test_words_and_extended_ids(rows, vocabulary):
    def known(words):
        return [id_in(vocabulary.words, word.lower()) for word in words]

    def extended(words, graph):
        source, ids = [token.lower() for token in graph.tokens], []
        for word in map(str.lower, words):
            if word in vocabulary.words[: vocabulary.target_size]:
                ids.append(vocabulary.words.index(word))
            else:
                ids.append(
                    vocabulary.target_size + source.index(word) if word in source else UNKNOWN
                )
        return ids

    batch, graphs = Collator(vocabulary)(rows), to_graphs(rows)
    assert_padded(batch.source.words, [known(g.tokens) for g in graphs])
    assert_padded(batch.source.answer, [known(g.answer_tokens) for g in graphs])
    assert_padded(batch.source.extended, [extended(g.tokens, g) for g in graphs])
    assert_padded(batch.question, [[*extended(g.question_tokens, g), END] for g in graphs])


def test_word_features(rows, vocabulary):
    def features(graph, at):
        # A title counts as part of the sentence that follows it.
        sentences = [n + title for n, title in zip(graph.sentences, graph.title_mask, strict=True)]
        word, sentence = graph.tokens[at], sentences[at]
        everywhere = list(zip(graph.tokens, sentences, graph.answer_mask, strict=True))
        places = zip(graph.tokens, graph.passages, strict=True)
        passages = {passage for w, passage in places if w.lower() == word.lower()}
        return [
            graph.answer_mask[at],
            any(s == sentence and in_answer for _, s, in_answer in everywhere),
            any(s != sentence and w.lower() == word.lower() for w, s, _ in everywhere),
            [word.islower(), word.istitle(), word.isupper(), word.isdigit(), True].index(True),
            id_in(vocabulary.tags, graph.tags[at]),
            id_in(vocabulary.entities, graph.entities[at]),
            graph.tags[at] in ("NNP", "NNPS") and len(passages) > 1,
        ]

    expected = [[features(g, at) for at in range(len(g.tokens))] for g in to_graphs(rows)]
    assert_padded(Collator(vocabulary)(rows).source.features, expected, [PAD] * 7)


@pytest.mark.parametrize(
    ("labels", "field"), [("question", "relevant"), ("released", "relevant_released")]
)
def test_nodes(rows, vocabulary, labels, field):
    graphs = Collator(vocabulary, labels=labels)(rows).graphs
    examples, nodes = zip(
        *((at, node) for at, graph in enumerate(to_graphs(rows)) for node in graph.nodes),
        strict=True,
    )
    assert graphs.batch.tolist() == list(examples)
    assert graphs.relevant.tolist() == [getattr(node, field) for node in nodes]
    assert graphs.features.tolist() == [
        [NODE_TYPES.index(n.type), n.in_answer, id_in(vocabulary.tags, n.pos)] for n in nodes
    ]
    members = zip(graphs.member_node.tolist(), graphs.member_word.tolist(), strict=True)
    assert list(members) == [(at, word) for at, node in enumerate(nodes) for word in node.tokens]


@pytest.mark.parametrize("edges", ["parsed", "none", "full", "complement"])
def test_edges(rows, vocabulary, edges):
    def expected(graph):
        parsed = {(e.source, e.target): id_in(vocabulary.edge_labels, e.label) for e in graph.edges}
        pairs = list(permutations(range(len(graph.nodes)), 2))
        return {
            "parsed": [(*pair, parsed[pair]) for pair in pairs if pair in parsed],
            "none": [],
            "full": [(*pair, PAD) for pair in pairs],
            "complement": [(*pair, PAD) for pair in pairs if pair not in parsed],
        }[edges]

    assert edges_by_example(Collator(vocabulary, edges)(rows)) == list(
        map(expected, to_graphs(rows))
    )


def test_shuffled_edges_keep_degrees_and_labels(rows, vocabulary):
    parsed, shuffled = (Collator(vocabulary, edges)(rows) for edges in ("parsed", "shuffled"))
    assert edges_by_example(shuffled)[0] != edges_by_example(parsed)[0]
    assert shuffled.graphs.relevant.equal(parsed.graphs.relevant)
    for before, after in zip(edges_by_example(parsed), edges_by_example(shuffled), strict=True):
        for part in range(3):
            assert Counter(edge[part] for edge in after) == Counter(edge[part] for edge in before)


@pytest.mark.parametrize("edges", ["parsed", "none", "full", "shuffled", "complement"])
def test_an_examples_edges_do_not_depend_on_its_batch(rows, vocabulary, edges):
    collate = Collator(vocabulary, edges)
    alone = [edges_by_example(collate(rows.slice(at, 1)))[0] for at in range(len(rows))]
    assert edges_by_example(collate(rows)) == alone
