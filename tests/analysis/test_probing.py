from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from torchmetrics.functional import classification

from dqg.analysis import edge_probes, probing
from dqg.analysis.epoch_probes import probe_epoch
from dqg.analysis.links import Links
from dqg.analysis.node_probes import everywhere, node_probes
from dqg.data.graph_batch import FEATURES
from dqg.data.rows import to_graphs
from dqg.data.text_batch import WORD_FEATURES
from dqg.data.vocabulary import END, PAD
from dqg.graphs.graph import Edge
from dqg.metrics.bootstrap import resample_counts, simultaneous_intervals
from dqg.metrics.questions import score_questions
from dqg.model.questions import as_questions

METRICS = {
    "f1": classification.binary_f1_score,
    "accuracy": classification.binary_accuracy,
    "precision": classification.binary_precision,
    "recall": classification.binary_recall,
    "average_precision": classification.binary_average_precision,
}


def naive_scores(frozen, batch, change=None, nodes=slice(None)):
    output = frozen.network(batch, change)
    predicted, gold = output.selection.sigmoid()[nodes], batch.graphs.relevant[nodes].long()
    scores = {name: 100 * metric(predicted, gold).item() for name, metric in METRICS.items()}
    if output.likelihood and isinstance(nodes, slice):
        total = output.likelihood.log_probability.sum()
        scores["log_likelihood"] = (total / batch.question.count_nonzero()).item()
    return scores


def column(table, name):
    return pytest.approx(dict(zip(table["metric"], table[name], strict=True)), abs=1e-4)


def without(label):
    def change(position, graph):
        graph.edges = [edge for edge in graph.edges if edge.label != label]

    return change


@pytest.mark.parametrize(
    "setting", ["edges=parsed", "edges=shuffled", "edges=complement", "labels=released"]
)
def test_edge_probes_equal_rebuilt_graphs(setting, make_frozen, make_study, rows, rebuild):
    frozen = make_frozen(setting)
    table = make_study(frozen, control_draws=1).probe(in_depth=False)["edges"]
    counts = Counter(edge.label for graph in to_graphs(rows) for edge in graph.edges)
    assert dict(zip(table["label"], table["edges"], strict=True)) == counts
    assert table.query("metric == 'f1'")["change"].abs().max() > 1

    for label, part in table.groupby("label"):
        if setting == "edges=shuffled":  # The label leaves the rewired graph.
            batch = frozen.collate(rows)
            graphs = batch.graphs
            kept = graphs.edge_label != frozen.collate.vocabulary.edge_labels.index(label)
            graphs.edge_index, graphs.edge_label = (
                graphs.edge_index[:, kept],
                graphs.edge_label[kept],
            )
        else:
            batch = frozen.collate(rebuild(rows, without(label)))
        assert naive_scores(frozen, batch) == column(part, "value")
        assert naive_scores(frozen, frozen.collate(rows)) == column(part, "baseline")


def test_scores_per_tag_are_those_of_its_nodes(make_frozen, make_study, rows, rebuild):
    frozen = make_frozen("task=selection")
    table = make_study(frozen, control_draws=1).probe()["edges_by_tag"].query("label == 'nsubj'")
    tags = np.array([node.pos for graph in to_graphs(rows) for node in graph.nodes])
    batch = frozen.collate(rebuild(rows, without("nsubj")))
    assert set(table["tag"]) == set(tags)
    for tag, part in table.query("relevant > 0").groupby("tag"):
        assert naive_scores(frozen, batch, nodes=tags == tag) == column(part, "value")
        assert set(part["nodes"]) == {(tags == tag).sum()}


def test_intervals_are_paired_over_resampled_examples(make_frozen, make_study, rows, rebuild):
    frozen = make_frozen("task=selection")
    of_labels = probing.Probing(frozen, rows, make_study(frozen).settings, labels_only=True)
    table = of_labels.tables(by_tag=False)["edges"].query("metric == 'f1'")
    whole, changes = frozen.collate(rows), []
    graphs, before = whole.graphs, frozen.network(whole).selection > 0
    for label in table["label"]:
        after = frozen.network(frozen.collate(rebuild(rows, without(label)))).selection > 0
        changes.append([])
        for counts in [np.ones(len(rows)), *resample_counts(len(rows), 40)]:
            weight = counts[graphs.batch]
            f1 = [f1_of(each.numpy(), graphs.relevant.numpy(), weight) for each in (after, before)]
            changes[-1].append(f1[0] - f1[1])
    having = [
        sum(any(edge.label == label for edge in graph.edges) for graph in to_graphs(rows))
        for label in table["label"]
    ]
    assert table["affected_examples"].tolist() == having
    low, high = simultaneous_intervals(changes, having)
    np.testing.assert_allclose(table[["change_low", "change_high"]].T, [low, high], atol=1e-3)
    assert (low < high).any()


def f1_of(selected, relevant, weight):
    return 200 * weight[selected & relevant].sum() / (weight @ selected + weight @ relevant)


def test_the_control_removes_as_many_links_at_random(make_frozen, rows, make_study, monkeypatch):
    observe, frozen = edge_probes.observe, make_frozen("task=selection")

    def report_removals(frozen, batch, reading, change, generate):
        """In place of each logit, the number of links that its graph has lost."""
        links, seen = Links.of(batch.graphs), observe(frozen, batch, reading, change, generate)
        lost = links.of_edge.bincount(1 - change.edge_weight) / links.edges
        assert set(lost.tolist()) <= {0, 1}  # A pair goes as one.
        seen.logits = links.example.bincount(lost)[batch.graphs.batch].numpy()
        return seen

    settings = make_study(frozen).settings
    real = probing.Probing(frozen, rows, settings)
    monkeypatch.setattr(edge_probes, "observe", report_removals)
    counted = probing.Probing(frozen, rows, settings)
    table = real.tables(by_tag=False)["edges"].query("metric == 'f1'").set_index("label")
    for name, row in table.iterrows():
        label = frozen.collate.vocabulary.edge_labels.index(name)
        expected = [
            len({frozenset((e.source, e.target)) for e in graph.edges if e.label == name})
            for graph in to_graphs(rows)
        ]
        assert row["links"] == sum(expected)
        for draw in range(edge_probes.PROBE, 5):
            lost = counted.edges.outcome(label, draw, counted.judge.blank(False)).logits
            assert lost[counted.judge.first_node].tolist() == expected
        draws = [real.edges.outcome(label, draw, real.baseline).logits for draw in range(5)]
        assert len({logits.tobytes() for logits in draws}) > 1
        gold = torch.tensor(real.judge.relevant)
        mean = np.mean([100 * METRICS["f1"](torch.tensor(each > 0), gold) for each in draws])
        assert row["control"] == pytest.approx(mean - row["baseline"], abs=1e-4)
        assert row["beyond_control"] == pytest.approx(row["value"] - mean, abs=1e-4)


def average_matrices(frozen):
    for layer in frozen.network.graph_encoder.layers:
        for attention in (layer.incoming, layer.outgoing):
            matrices = attention.matrices.weight.unflatten(0, (3, -1))
            matrices[:] = matrices.mean(0)


def test_node_probes_equal_changed_weights(make_frozen, make_study, rows):
    table = make_study(make_frozen(), control_draws=1).probe(in_depth=False)["nodes"]
    for number, feature in enumerate(FEATURES):
        frozen = make_frozen()
        frozen.network.graph_encoder.embeddings[number].weight.zero_()
        part = table.query(f"feature == '{feature}' and probe == 'zeroed'")
        assert naive_scores(frozen, frozen.collate(rows)) == column(part, "value")

    frozen = make_frozen()
    average_matrices(frozen)
    part = table.query("probe == 'mean_matrix'")
    assert naive_scores(frozen, frozen.collate(rows)) == column(part, "value")


def test_a_permutation_moves_one_feature_within_each_graph(make_frozen, make_study, rows):
    frozen = make_frozen("task=selection")
    table = make_study(frozen, control_draws=1).probe(in_depth=False)["nodes"]
    batch = frozen.collate(rows)
    own, sizes = batch.graphs.features, batch.graphs.ptr.diff().tolist()
    for feature, how, change in node_probes(frozen, batch, seed=0):
        if how == "permuted":
            assert (change.features != own).any(0).tolist() == [f == feature for f in FEATURES]
            for moved, original in zip(change.features.split(sizes), own.split(sizes), strict=True):
                assert torch.equal(moved.sort(0).values, original.sort(0).values)
            part = table.query(f"feature == '{feature}' and probe == 'permuted'")
            assert naive_scores(frozen, batch, change) == column(part, "value")


def test_zeroing_everywhere_equals_changed_weights_and_no_answer(make_frozen, make_study, rows):
    table = make_study(make_frozen(), control_draws=1).probe(in_depth=False)["nodes"]
    words = {"type": ["tag"], "in_answer": ["answer", "answer_sentence"], "tag": ["tag"]}
    for number, feature in enumerate(FEATURES):
        frozen = make_frozen()
        batch = frozen.collate(rows)
        frozen.network.graph_encoder.embeddings[number].weight.zero_()
        for name in words[feature]:
            frozen.network.backbone.encoder.features[name].weight.zero_()
        if feature == "type":
            average_matrices(frozen)
        if feature == "in_answer":
            batch.source.answer[:] = PAD
        part = table.query(f"feature == '{feature}' and probe == 'zeroed_everywhere'")
        assert naive_scores(frozen, batch) == column(part, "value")
        assert all(
            f"word feature {name}" in note for name in words[feature] for note in part["note"]
        )
    assert set(table[~table["probe"].str.endswith("everywhere")]["note"]) == {""}


def test_permuting_everywhere_equals_examples_that_were_built_so(
    make_frozen, make_study, rows, rebuild
):
    frozen = make_frozen()
    table = make_study(frozen, control_draws=1).probe(in_depth=False)["nodes"]
    batch = frozen.collate(rows)
    permuted = {f: change for f, how, change in node_probes(frozen, batch, 0) if how == "permuted"}

    def move_answer(position, graph):
        flags = permuted["in_answer"].features[batch.graphs.batch == position, 1].tolist()
        for node, flag in zip(graph.nodes, flags, strict=True):
            node.in_answer = bool(flag)
        if places := sorted({at for node in graph.nodes if node.in_answer for at in node.tokens}):
            graph.answer_mask = [at in places for at in range(len(graph.tokens))]
            graph.answer_tokens = [graph.tokens[at] for at in places]

    part = table.query("feature == 'in_answer' and probe == 'permuted_everywhere'")
    assert naive_scores(frozen, frozen.collate(rebuild(rows, move_answer))) == column(part, "value")

    _, change = everywhere(frozen, batch, "type", permuted["type"], 0)
    own, moved = batch.source.features, change.word_features
    assert (own != moved).any(0).any(0).tolist() == [name == "tag" for name in WORD_FEATURES]
    assert torch.equal(own.sort(1).values, moved.sort(1).values)
    assert not moved[~batch.source.mask].any()
    batch.source.features, batch.graphs.features = moved, change.features
    part = table.query("feature == 'type' and probe == 'permuted_everywhere'")
    assert naive_scores(frozen, batch) == column(part, "value")


def test_where_only_the_graph_tells_a_feature_both_probes_agree(make_frozen, make_study):
    frozen = make_frozen("task=selection", "model=ggnn", "backbone.word_features=[shape]")
    table = make_study(frozen, control_draws=1).probe(in_depth=False)["nodes"]
    wide = table["probe"].str.endswith("everywhere")
    assert table[wide]["value"].tolist() == pytest.approx(table[~wide]["value"].tolist())
    assert set(table["note"]) == {""}


def test_a_pretrained_encoder_loses_the_answer_that_it_reads(make_frozen, pretrained, rows):
    frozen = make_frozen(*pretrained["t5"])
    batch = frozen.collate(rows)
    for feature, how, change in node_probes(frozen, batch, 0):
        if feature == "in_answer":
            told, _ = everywhere(frozen, batch, feature, change, 0)
            assert told.source.subwords.tolist() != batch.source.subwords.tolist()
            if how == "zeroed":
                assert (told.source.subwords[:, 0] == END).all()


def test_an_epoch_probes_selection_on_more_examples_than_questions(make_frozen, make_study, rows):
    frozen, sizes = make_frozen(), {"epoch_probe_examples": 5, "epoch_question_examples": 2}
    settings = make_study(frozen, control_draws=1, **sizes).settings
    final = probe_epoch(frozen, rows, settings, final=True).tables
    for size, which in ((5, "metric != 'log_likelihood'"), (2, "metric == 'log_likelihood'")):
        expected = make_study(frozen, rows[:size], control_draws=1).probe(in_depth=False)
        for name in ("nodes", "edges"):
            ours, theirs = (
                each[name].query(which).filter(regex="^(?!note)").reset_index(drop=True)
                for each in (final, expected)
            )
            pd.testing.assert_frame_equal(ours, theirs, atol=1e-4)

    settings = settings.model_copy(update={"epoch_control_draws": 0})
    tables, history, figures = probe_epoch(frozen, rows, settings)
    commonest = final["edges"].query("metric == 'f1'")[:8]
    found = tables["edges"].query("metric == 'f1'")
    assert found["label"].tolist() == commonest["label"].tolist()
    assert found["change"].tolist() == pytest.approx(commonest["change"].tolist())
    for probe in ("without_nsubj", "tag_zeroed", "tag_permuted_everywhere"):
        (row,) = history.query(f"probe == '{probe}' and metric == 'f1'").to_dict("records")
        for end in ("", "_low", "_high"):
            assert figures[f"probes/{probe}/f1{end}"] == row[f"change{end}"]
    assert frozen.network.generates


@pytest.mark.parametrize("edges", ["parsed", "shuffled", "complement"])
def test_batch_size_changes_nothing(edges, make_frozen, make_study, monkeypatch, rows):
    study = make_study(make_frozen(f"edges={edges}"), rows[:3], control_draws=2)
    together = study.probe(in_depth=False)
    monkeypatch.setattr(probing, "BATCH_SIZE", 1)
    for name, table in study.probe(in_depth=False).items():
        pd.testing.assert_frame_equal(table, together[name], atol=1e-4, rtol=0)


def test_bleu_is_that_of_questions_from_rebuilt_graphs(make_frozen, make_study, rows, rebuild):
    frozen = make_frozen("search.max_length=8", "search.beams=2")
    frozen.network.graph_encoder.project.weight *= 4  # so that edges change its questions

    def questions(rows):
        batch = frozen.collate(rows)
        found = frozen.network.generate(batch, frozen.search)
        offered = as_questions(found, batch, frozen.collate.vocabulary, frozen.search)
        return [best.text for (best,) in offered]

    gold = questions(rows)  # An untrained model would otherwise score 0 everywhere.
    rows = rows.set_column(rows.schema.get_field_index("question"), "question", pa.array(gold))
    table = make_study(frozen, rows, bleu=True, control_draws=1).probe(in_depth=False)["edges"]
    table = table.query("metric == 'bleu4'")
    assert 0 < table["value"].min() < 99 < table["baseline"].min()
    for label, value in zip(table["label"], table["value"], strict=True):
        asked = questions(rebuild(rows, without(label)))
        assert value == pytest.approx(score_questions(asked, gold, meteor=False)["bleu4"])


def test_labels_unseen_in_training_are_named(make_frozen, make_study, rows, rebuild):
    def rename(position, graph):
        first = graph.edges[0]
        graph.edges[0] = Edge(first.source, first.target, f"new{position}")

    study = make_study(make_frozen("task=selection"), rebuild(rows[:2], rename))
    for tables, name in ((study.probe(False), "edges"), (study.explain(False), "edge_weights")):
        assert "<UNK>" in set(tables[name]["label"])
        assert "<UNK>" in tables.skipped["separate rows for new0, new1"]
