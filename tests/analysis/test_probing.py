from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from torchmetrics.functional import classification

from dqg.analysis import edge_probes, probing
from dqg.analysis.links import Links
from dqg.analysis.node_probes import node_probes
from dqg.data.graph_batch import FEATURES
from dqg.data.rows import to_graphs
from dqg.graphs.graph import Edge
from dqg.metrics.bootstrap import resample_counts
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
    table = make_study(frozen, control_draws=1).probe(in_depth=False)["edges"]
    row = table.query("label == 'nsubj' and metric == 'f1'").iloc[0]
    batches = [frozen.collate(each) for each in (rebuild(rows, without("nsubj")), rows)]
    selected = [frozen.network(batch).selection > 0 for batch in batches]
    graphs, changes = batches[0].graphs, []
    for counts in torch.tensor(resample_counts(len(rows), 40)).long():
        nodes = torch.repeat_interleave(counts[graphs.batch])
        after, before = (METRICS["f1"](each[nodes], graphs.relevant[nodes]) for each in selected)
        changes.append(100 * (after - before).item())
    expected = np.percentile(changes, [2.5, 97.5])
    assert [row["change_low"], row["change_high"]] == pytest.approx(expected, abs=1e-4)
    assert row["change_low"] < row["change_high"]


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


def test_node_probes_equal_changed_weights(make_frozen, make_study, rows):
    table = make_study(make_frozen(), control_draws=1).probe(in_depth=False)["nodes"]
    for number, feature in enumerate(FEATURES):
        frozen = make_frozen()
        frozen.network.graph_encoder.embeddings[number].weight.zero_()
        part = table.query(f"feature == '{feature}' and probe == 'zeroed'")
        assert naive_scores(frozen, frozen.collate(rows)) == column(part, "value")

    frozen = make_frozen()
    for layer in frozen.network.graph_encoder.layers:
        for attention in (layer.incoming, layer.outgoing):
            matrices = attention.matrices.weight.unflatten(0, (3, -1))
            matrices[:] = matrices.mean(0)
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


def test_word_features_that_hide_a_probe_are_noted(make_frozen, make_study, rows):
    frozen = make_frozen("task=selection", "backbone.word_features=[answer]")
    table = make_study(frozen, rows[:1], control_draws=1).probe(in_depth=False)["nodes"]
    assert set(table.query("note != ''")["feature"]) == {"in_answer"}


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
