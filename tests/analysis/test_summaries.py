import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr
from torchmetrics.functional.classification import binary_cohen_kappa, binary_f1_score

from dqg.analysis import agreement, summaries
from dqg.analysis.explainers import find_explainer
from dqg.analysis.explaining import LINK, TARGET, Explained, View, explain_examples
from dqg.analysis.outcomes import Judge
from dqg.analysis.results import Tables, weightings
from dqg.analysis.study import fit_stand_in

NAMES = ["deletion", "random"]


@pytest.fixture(scope="module")
def studied(make_frozen, make_study, stores):
    rows = stores["train"].take(range(13))
    frozen = make_frozen("task=selection")
    study = make_study(frozen, rows, explainers=NAMES, explain_examples=10, check_examples=3)
    return study, study.probe(in_depth=False) | study.explain()


def test_fidelity_is_the_mean_per_predicted_class_beside_random(studied):
    study, tables = studied
    found = study.explained["selection"]
    selected = {(row.example, row.node) for row in found.targets.itertuples() if row.selected}
    means = {}
    for name in NAMES:
        curve = found.fidelity.query(f"explainer == '{name}' and share == 0.2").itertuples()
        falls = [(row.plus, row.minus) for row in curve if (row.example, row.node) in selected]
        means[name] = 100 * np.mean(falls, axis=0)
    where = "explainer == 'deletion' and share == 0.2 and predicted == 'selected'"
    (row,) = tables["fidelity"].query(where).itertuples()
    assert row.targets == len(falls) < len(found.targets)
    assert [row.fidelity_plus, row.fidelity_minus] == pytest.approx(means["deletion"], abs=1e-4)
    gain = (means["deletion"] - means["random"])[0]
    assert row.fidelity_plus_over_random == pytest.approx(gain, abs=1e-4)
    assert 0 < row.fidelity_plus_over_random_low < gain < row.fidelity_plus_over_random_high


def test_a_tables_resamples_are_kept_row_by_row():
    tables, drawn = Tables(), np.random.default_rng(0).normal(size=(3, 41))
    tables.add_together(a=[{"examples": 30, "x": drawn[0]}], b=[{"examples": 30, "x": drawn[1]}])
    tables.add("b", [{"examples": 30, "y": drawn[2]}])
    assert list(tables["a"]) == ["examples", "x", "x_low", "x_high"]
    nothing = np.full(41, np.nan)
    np.testing.assert_allclose(tables.resamples("b")["x"], [drawn[1], nothing], rtol=1e-6)
    np.testing.assert_allclose(tables.resamples("b")["y"], [nothing, drawn[2]], rtol=1e-6)


def test_edge_weights_are_summed_per_label_and_tag(studied):
    study, tables = studied
    found = study.explained["selection"]
    tags = {(row.example, row.node): row.tag for row in found.targets.itertuples()}
    links = list(found.links.query("explainer == 'deletion' and label == 'nsubj'").itertuples())
    table = tables["edge_weights"].query("explainer == 'deletion' and label == 'nsubj'")
    assert len(table) > 2
    for row in table.itertuples():
        weights = [
            each.weight for each in links if row.tag in ("all", tags[each.example, each.node])
        ]
        expected = [len(weights), sum(weights), np.mean(weights)]
        assert [row.edges, row.summed, row.per_edge] == pytest.approx(expected, abs=1e-5)


def test_subgraphs_count_undirected_edges_above_the_threshold():
    targets = pd.DataFrame(
        [(0, 0, 4, "NN", True), (0, 1, 2, "NN", False), (0, 2, 1, "VB", False)],
        columns=[*TARGET, "candidates", "tag", "relevant"],
    )
    links = pd.DataFrame(
        [
            *[(0, 0, 0, 1, "a", 0.9), (0, 0, 1, 0, "b", 0.5), (0, 0, 2, 3, "a", 1.0)],
            *[(0, 0, 1, 2, "a", 0.4), (0, 1, 0, 1, "a", 0.7), (0, 1, 1, 0, "b", 0.7)],
            (0, 2, 2, 3, "a", -1.0),
        ],
        columns=[*LINK, "strength"],
    ).assign(explainer="any")
    found = Explained(targets, links, pd.DataFrame(), pd.DataFrame())
    table = pd.DataFrame(summaries.subgraph_shapes(found, 0.5)).set_index("group")
    shapes = table[["subgraphs", "lone_nodes", "nodes", "edges", "density"]]
    assert shapes.loc["relevant"].tolist() == pytest.approx([1, 0, 4, 2, 1 / 3])
    assert shapes.loc["irrelevant"].tolist() == pytest.approx([2, 1, 1.5, 0.5, 1])
    assert shapes.loc["NN"].tolist() == pytest.approx([2, 0, 3, 1.5, 2 / 3])


def test_randomised_weights_are_compared_by_scipys_spearman_per_target(studied):
    study, tables = studied
    view = View("selection", study.frozen).randomised(1)
    again = explain_examples(view, study.rows[:3], {"deletion": find_explainer("deletion")}, 0)
    both = study.explained["selection"].links.merge(again.links, on=[*LINK, "explainer"])
    pairs = [rows[["weight_x", "weight_y"]] for _, rows in both.groupby(TARGET) if len(rows) > 1]
    (row,) = tables["randomised"].query("explainer == 'deletion'").itertuples()
    assert row.targets == len(pairs)
    assert row.spearman == pytest.approx(np.mean([spearmanr(pair).statistic for pair in pairs]))
    unsigned = np.mean([spearmanr(pair.abs()).statistic for pair in pairs])
    assert row.spearman_unsigned == pytest.approx(unsigned)
    (chance,) = tables["stability"].itertuples()
    assert chance.explainer == "random" and abs(chance.spearman) < 0.2


def test_agreement_is_scipys_spearman_of_the_two_tables(studied):
    study, tables = studied
    probes = tables["edges"].query("metric == 'average_precision'").set_index("label")
    weights = tables["edge_weights"].query("explainer == 'deletion' and tag == 'all'")
    links = study.explained["selection"].links[["example", "source", "target", "label"]]
    counts = links.drop_duplicates()["label"].value_counts()
    labels = counts.index[counts >= agreement.MIN_LINKS]
    probes, weights = probes.loc[labels], weights.set_index("label").loc[labels]
    table = tables["agreement"].query("explainer == 'deletion' and metric == 'average_precision'")
    harm = {"summed": -probes["change"], "per_edge": -probes["change"] / probes["links"]}
    assert len(table) == 2
    for row in table.itertuples():
        assert row.labels == len(labels)
        assert row.spearman == pytest.approx(spearmanr(harm[row.basis], weights[row.basis])[0])
        assert row.spearman_low < row.spearman_high


def test_spearman_handles_ties_and_sides_without_order():
    first, second = np.random.default_rng(0).integers(4, size=(2, 9, 5))
    first[:, 0] = 1
    expected = [np.nan, *(spearmanr(first[:, n], second[:, n]).statistic for n in range(1, 5))]
    np.testing.assert_allclose(agreement.spearman(first, second), expected)


def test_the_stand_in_learns_and_is_compared_by_kappa(make_frozen, rows):
    frozen = make_frozen("task=selection")
    stand_in = fit_stand_in(frozen, rows, seed=0)
    views = View("selection", frozen), View("stand_in", frozen, stand_in)
    table = pd.DataFrame(agreement.with_stand_in(*views, Judge(frozen, rows, 40)))
    values, batch = table.set_index(["of", "metric"])["value"], frozen.collate(rows)
    real, copied = (view.predictions(batch).predicted for view in views)
    assert torch.equal(real.bool(), frozen.network(batch).selection > 0)
    assert values["both", "kappa"] == pytest.approx(
        binary_cohen_kappa(real, copied).item(), abs=1e-6
    )
    f1 = 100 * binary_f1_score(copied, batch.graphs.relevant).item()
    assert values["stand_in", "f1"] == pytest.approx(f1) and f1 > 60


def test_targets_of_one_example_get_no_interval():
    table = pd.DataFrame({"example": [2, 2], "fall": [1.0, 3.0]})
    found = summaries.resampled_mean(table, "fall", weightings(5, 40, 0))
    np.testing.assert_equal(found, [2, *[np.nan] * 40])
