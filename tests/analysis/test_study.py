"""Every model and every odd input gives tables, or a reason."""

from itertools import product

import numpy as np
import pytest
import torch

from dqg.analysis import study as study_module
from dqg.analysis.budget import EDGES_PER_EXAMPLE, within_budget
from dqg.analysis.explainers import BUILT_IN
from dqg.analysis.probing import BATCH_SIZE
from dqg.analysis.stand_in import train_stand_in
from dqg.errors import DqgError

MODELS = ("original", "multihead", "ggnn")
EDGES = ("parsed", "none", "full", "shuffled", "complement")
TASKS = ("joint", "selection", "generation")
SETTINGS = [*product(MODELS, EDGES, TASKS), *product(["no_graph"], ["parsed"], TASKS)]
WORD_TABLES = {"word_fidelity", "word_randomised", "graph_effect"}
# Each model and task, with the edges in turn; the slow tests have the other combinations.
QUICK = {(m, EDGES[n % len(EDGES)], t) for n, (m, t) in enumerate(product(MODELS, TASKS))}


@pytest.fixture(autouse=True)
def brief_stand_in(monkeypatch):
    monkeypatch.setattr(study_module, "train_stand_in", lambda *a: train_stand_in(*a, steps=3))


@pytest.fixture
def analyse(make_study):
    def analyse(frozen, rows, **settings):
        settings = {"control_draws": 1, "check_examples": 1} | settings
        study = make_study(frozen, rows, lambda: rows, **settings)
        results = study.probe(), study.explain()
        for tables in results:
            assert tables or tables.skipped
            assert all(reason and "\n" not in reason for reason in tables.skipped.values())
        return results

    return analyse


def shorten(position, graph):
    graph.nodes = graph.nodes[:6]
    graph.edges = [edge for edge in graph.edges if max(edge.source, edge.target) < 6]


@pytest.mark.parametrize(
    ("model", "edges", "task"),
    [
        pytest.param(*each, marks=[] if each in QUICK or "no_graph" in each else pytest.mark.slow)
        for each in SETTINGS
    ],
)
def test_each_setting_gives_its_tables(model, edges, task, make_frozen, analyse, rows, rebuild):
    overrides = [f"model={model}", f"edges={edges}", f"task={task}"]
    overrides += ["heads=2"] * (model == "multihead")
    frozen = make_frozen(*overrides, *["search.max_length=3"] * (task != "selection"))
    names = [name for name in BUILT_IN if name not in ("integrated_gradients", "shapley")]
    probes, explanations = analyse(frozen, rebuild(rows[:2], shorten), explainers=names)

    reads_edges = model != "no_graph" and edges != "none"
    for table, part, expected in (
        ("nodes", "node probes", (model, task) != ("no_graph", "generation")),
        ("edges", "edge probes", reads_edges and edges != "full"),
        ("heads", "heads", reads_edges and model == "multihead"),
    ):
        assert (table in probes) == expected == (part not in probes.skipped)
    if "nodes" in probes:
        metrics = set(probes["nodes"]["metric"])
        assert ("f1" in metrics) == (task != "generation")
        assert ("log_likelihood" in metrics) == (task != "selection")
    assert np.isfinite(explanations["word_fidelity"]["fidelity_plus"]).all()
    if not reads_edges:
        assert set(explanations) == WORD_TABLES
        assert list(explanations.skipped) == ["edge explanations"]
        return
    views = {"selection", "stand_in"} if task != "generation" else set()
    views |= {"question"} if task != "selection" else set()
    for table in ("fidelity", "edge_weights", "stability", "randomised"):
        assert set(explanations[table]["of"]) == views
    assert np.isfinite(explanations["fidelity"][["fidelity_plus", "fidelity_minus"]]).all(axis=None)
    assert ("attention" in set(explanations["fidelity"]["explainer"])) == (model != "ggnn")
    assert ("stand_in" in explanations.skipped) == (task == "generation")
    assert "agreement" in explanations or "agreement" in explanations.skipped


def no_edges(position, graph):
    graph.edges = []


def one_node(position, graph):
    graph.nodes, graph.edges = graph.nodes[:1], []


@pytest.mark.parametrize(
    ("change", "edges"), [(no_edges, "parsed"), (one_node, "parsed"), (one_node, "complement")]
)
def test_graphs_without_edges_give_reasons(change, edges, make_frozen, analyse, rows, rebuild):
    frozen = make_frozen("model=multihead", "heads=2", f"edges={edges}")
    probes, explanations = analyse(frozen, rebuild(rows[:2], change))
    assert list(probes) == ["nodes"] and set(explanations) == WORD_TABLES
    reasons = probes.skipped | explanations.skipped
    assert reasons == dict.fromkeys(reasons, "the examples have no edges") and len(reasons) == 3


def test_a_lone_node_among_other_graphs_is_left_out_of_fidelity(
    make_frozen, analyse, rows, rebuild
):
    rows = rebuild(rows[:2], lambda n, graph: (shorten if n else one_node)(n, graph))
    frozen = make_frozen("search.max_length=3")
    _, explanations = analyse(frozen, rows, explainers=["deletion", "gnnexplainer"])
    assert set(explanations["fidelity"]["examples"]) == {1}


def test_one_example_gives_figures_without_intervals(make_frozen, analyse, rows):
    frozen = make_frozen("model=multihead", "heads=1", "task=selection")
    probes, explanations = analyse(frozen, rows[:1], explainers=["deletion", "random"], bleu=True)
    assert probes["edges"]["change"].notna().all() and "bleu4" in probes.skipped
    for table in (probes | explanations).values():
        assert table.filter(regex="_(low|high)$").isna().all(axis=None)


@pytest.mark.parametrize("edges", ["full", "complement"])
def test_dense_graphs_go_through_in_bounded_passes(edges, make_frozen, make_study, stores):
    frozen = make_frozen("model=multihead", "heads=8", f"edges={edges}", "task=selection")
    rows, passes = stores["train"].take(range(64)), []
    for batch_size in (1, 16, BATCH_SIZE):
        batches = list(frozen.batches(rows, batch_size))
        assert sorted(np.concatenate([batch.positions for batch in batches])) == list(range(64))
        budget = batch_size * EDGES_PER_EXAMPLE
        assert all(batch.graphs.num_edges <= budget or len(batch) == 1 for batch in batches)

    encoder = frozen.network.graph_encoder
    encoder.register_forward_pre_hook(lambda _, inputs: passes.append(inputs[1].num_edges))
    study = make_study(frozen, rows[:4], head_examples=1, explainers=["random"], explain_examples=1)
    assert "heads" in study.probe() and study.explain(in_depth=False)
    assert max(passes) <= BATCH_SIZE * EDGES_PER_EXAMPLE < sum(passes)


def test_the_checks_run_in_the_callers_inference_mode(make_frozen, analyse, rows, rebuild):
    frozen, rows = make_frozen("task=selection"), rebuild(rows[:1], shorten)
    with torch.inference_mode():
        _, explanations = analyse(frozen, rows, explainers=["gnnexplainer"])
    assert set(explanations["randomised"]["of"]) == {"selection", "stand_in"}


def test_runs_within_a_budget():
    runs = within_budget(np.array([2, 3, 9, 0, 1, 4, 1]), 5)
    assert [(run.start, run.stop) for run in runs] == [(0, 2), (2, 3), (3, 6), (6, 7)]


def test_a_misspelt_explainer_is_refused(make_frozen, make_study):
    with pytest.raises(DqgError, match="no explainer 'gradient'"):
        make_study(make_frozen(), explainer="gradient").explain()
