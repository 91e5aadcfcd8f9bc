"""Other people's layers: what dqg passes them, what it refuses, and that analysis stays exact."""

from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close
from torch_geometric.utils import to_dense_adj

import dqg
from dqg.analysis.explainers import BUILT_IN
from dqg.analysis.explaining import View
from dqg.analysis.heads import study_heads
from dqg.config.analysis import AnalysisSettings
from dqg.errors import DqgError
from dqg.model.attention.trial import SmallGraph
from dqg.model.graph_building import build_attention, check_graph_layer
from dqg.model.graph_encoder import GraphLayer
from dqg.model.intervention import Intervention

PYG, USER = "torch_geometric.nn.", "tests.user_layers."
SIZE, LABELS = 16, 5


def layer(target, **arguments):
    settings = (f"+model.attention.{key}={value}" for key, value in arguments.items())
    return [f"model.attention._target_={target}", *settings]


def named(overrides):
    return " ".join(override.rpartition(".")[2] for override in overrides)


LAYERS = [
    ["model=gatv2"],
    ["model=rgcn"],
    layer(PYG + "GCNConv"),
    layer(PYG + "SAGEConv"),
    layer(PYG + "GATConv", heads=3),
    layer(PYG + "TransformerConv", heads=2, concat=False),
    layer(PYG + "GINConv"),
    layer(PYG + "GraphConv"),
    layer(PYG + "TAGConv", K=2),
    layer(PYG + "GCN2Conv", alpha=0.2),
    layer(USER + "LoopsFirst"),
    layer(USER + "Doubled", factor=3),
    layer(USER + "ReadsOnly"),
]


@pytest.fixture
def build(make_settings):
    def build(overrides):
        torch.manual_seed(0)
        return build_attention(make_settings(*overrides), LABELS).eval()

    return build


@pytest.fixture(scope="module")
def make_frozen(make_model):
    def make(overrides):
        frozen = make_model(*overrides, "task=selection").frozen()
        frozen.network.selector.weight *= 10  # so that edges matter to an untrained model
        return frozen

    return make


@pytest.mark.parametrize("overrides", LAYERS, ids=named)
def test_analysis_is_exact(overrides, make_frozen, stores):
    frozen = make_frozen(overrides)
    network, batch = frozen.network, frozen.collate(stores["train"].take([0, 1]))

    assert network.graph_encoder.traits.why_unfit is None
    predictions = View("selection", frozen).predictions(batch)
    (targets,) = predictions.targets()
    links, chosen = targets.links, (range(len(targets)), predictions.predicted)

    def probability(batch, weights=None):
        logits = network(batch, Intervention(edge_weight=weights)).selection
        return torch.stack([-logits, logits], dim=1).sigmoid()[chosen]

    alone = network(frozen.collate(stores["train"].take([1]))).selection
    assert_close(alone, network(batch).selection[batch.graphs.batch == 1])

    # Deletion is rebuilding the graph, also for nodes that don't have the link as a candidate.
    whole, deleted = probability(batch), BUILT_IN["deletion"]().explain(targets, 0).links
    assert deleted.abs().max() > 1e-3
    for link in range(0, len(links.label), 3):
        fewer, kept = batch.graphs.clone(), links.of_edge != link
        fewer.edge_index, fewer.edge_label = fewer.edge_index[:, kept], fewer.edge_label[kept]
        rebuilt = probability(replace(batch, graphs=fewer))
        assert_close(targets.total(deleted * (targets.link == link)), whole - rebuilt)

    # The targets' own copies of their neighbourhoods give the whole graph's result.
    weights = torch.rand(len(links.label)).where(torch.arange(len(links.label)) % 4 > 0, 0)
    in_fields = targets.log_probability(weights[targets.link]).exp()
    assert_close(in_fields, probability(batch, weights[links.of_edge]))

    gap = whole - probability(batch, torch.zeros(batch.graphs.num_edges))
    error = targets.total(BUILT_IN["integrated_gradients"]().explain(targets, 0).links) - gap
    assert error.abs().mean() < 0.03 * gap.abs().mean()


@pytest.mark.parametrize("overrides", LAYERS[:-1], ids=named)
def test_gradients_in_the_weights_match_finite_differences(overrides, build):
    attention, graph = build(overrides), SmallGraph(SIZE, LABELS)
    weight, direction = 0.2 + 0.7 * torch.rand_like(graph.ones), torch.randn_like(graph.ones)

    def loss(weight):
        return (attention(*graph.inputs(weight))[0] * graph.states).sum()

    (slopes,) = torch.autograd.grad(loss(weight.requires_grad_()), weight)
    step = 1e-3 * direction
    expected = (loss(weight + step) - loss(weight - step)) / 2e-3
    assert_close(slopes @ direction, expected, rtol=0.03, atol=0.01)


def test_weights_enter_gatv2_as_if_inside_its_softmax(build):
    attention, graph = build(["model=gatv2"]), SmallGraph(SIZE, LABELS)
    weight, mask = torch.rand_like(graph.ones), torch.tensor([1.0, 0.0, 1.0, 1.0])
    states, neighbours = graph.inputs(weight)
    read, shares = attention(states, replace(neighbours, relation_mask=mask))

    gat, labels = attention.convolution, attention.labels(graph.labels)
    _, (edges, plain) = gat(states, graph.edges, labels, return_attention_weights=True)
    dense = to_dense_adj(edges, edge_attr=plain * neighbours.weight[:, None])[0]
    dense = dense / dense.sum(0)  # [sender, receiver, head]
    messages = gat.lin_l(states).view(len(states), 4, -1)
    assert_close(read, torch.einsum("jik,jkc,k->ikc", dense, messages, mask).flatten(1) + gat.bias)
    assert_close(shares, dense[tuple(neighbours.index)])


def test_rgcn_takes_a_weighted_mean_per_label(build):
    attention = build(["model=rgcn", "model.attention.num_blocks=null"])
    graph, rgcn = SmallGraph(SIZE, LABELS), attention.convolution
    weight = torch.rand_like(graph.ones)
    expected = graph.states @ rgcn.root + rgcn.bias
    for label in range(LABELS):
        dense = to_dense_adj(graph.edges, edge_attr=weight * (graph.labels == label))[0].T
        mean = dense @ graph.states / dense.sum(1, keepdim=True).clamp(min=1)
        expected = expected + mean @ rgcn.weight[label]
    assert_close(attention(*graph.inputs(weight))[0], expected)


@pytest.mark.parametrize(
    ("overrides", "reads_labels"),
    [
        (["model=gatv2"], True),
        (["model=rgcn"], True),
        (layer(PYG + "TransformerConv", edge_dim=7), True),
        (layer(PYG + "GINEConv"), True),
        (layer(PYG + "GATConv", edge_dim="null"), False),
    ],
)
def test_labels_reach_the_layers_that_take_them(overrides, reads_labels, build):
    attention, (states, neighbours) = build(overrides), SmallGraph(SIZE, LABELS).inputs()
    relabelled = replace(neighbours, label=neighbours.label.clamp(max=1))
    reads = (attention(states, each)[0] for each in (neighbours, relabelled))
    assert torch.allclose(*reads) != reads_labels


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        (layer(USER + "GoesRoundAttend"), "GoesRoundAttend ignores the weights of edges"),
        (layer(USER + "OnlyDropsEdges"), "no gradient in the weights"),
        (layer(USER + "CountsDeletedEdges"), "doesn't treat an edge of weight 0 as deleted"),
        (layer(USER + "NormalisesOverNodes"), "would depend on the batch"),
        (layer(PYG + "GCNConv", cached=True), "cannot have cached=True"),
        (layer(PYG + "GCNConv", flow="target_to_source"), "cannot have flow="),
        (layer(PYG + "GCNConv", heads=2), "nothing reads the setting 'model.attention.heads'"),
        (layer(PYG + "GCNConv", in_channels=3), "nothing reads"),
        (layer(PYG + "GATConv", heads=0), "heads must be"),
        (layer(PYG + "ChebConv"), "missing a required argument: 'K'"),
        (layer(PYG + "SAGEConv", aggr="no_such"), "cannot run with these settings"),
        (["model=rgcn", "nodes.size=10"], "% num_blocks == 0"),
        (layer(PYG + "PointNetConv"), r"needs \(x, pos, edge_index\)"),
        (layer(PYG + "MessagePassing"), "not a subclass"),
        (layer(PYG + "LabelPropagation"), "not a subclass"),
        (layer(PYG + "global_add_pool"), "not a subclass"),
    ],
)
def test_an_unfit_layer_is_refused_with_the_reason(overrides, reason, make_settings):
    with pytest.raises(DqgError, match=reason):
        check_graph_layer(make_settings(*overrides))


def test_the_trial_passes_a_gate_that_starts_at_zero_and_draws_no_random_numbers(make_settings):
    state = torch.get_rng_state()
    with torch.inference_mode():
        check_graph_layer(make_settings(*layer(USER + "StartsClosed")))
    assert torch.equal(torch.get_rng_state(), state)


def test_a_users_failing_class_keeps_its_traceback(make_settings):
    with pytest.raises(ValueError, match="a slip") as raised:
        check_graph_layer(make_settings(*layer(USER + "Fails")))
    assert raised.traceback[-1].path.name == "user_layers.py"


def test_a_class_among_the_arguments_needs_trust(make_model, tmp_path):
    network = "{_target_:torch.nn.Linear,in_features:16,out_features:5}"
    make_model(*layer(PYG + "GINConv", nn=network)).save(tmp_path / "gin.ckpt")
    with pytest.raises(DqgError, match="trust"):
        dqg.load(tmp_path / "gin.ckpt")
    loaded = dqg.load(tmp_path / "gin.ckpt", trust=["torch"])
    assert loaded.network.attention.convolution.nn.out_features == 5


@pytest.mark.parametrize(
    ("overrides", "has_self_loops"),
    [(["model=gatv2", "heads=2"], True), (layer(PYG + "TransformerConv", heads=2), False)],
)
def test_a_convolution_with_attention_gets_its_tables(
    overrides, has_self_loops, make_frozen, stores
):
    frozen, rows = make_frozen([*overrides, "model.layers=1"]), stores["train"].take(range(4))
    tables = study_heads(frozen, rows, AnalysisSettings(resamples=40))
    by_label = tables["head_attention"].query("by == 'label'")
    assert ("(self)" in set(by_label["value"])) == has_self_loops
    mean_lift = (by_label["lift"] * by_label["edges"]).sum() / by_label["edges"].sum()
    assert mean_lift == pytest.approx(1, abs=1e-4)
    assert tables["head_removal"]["change"].any()

    view = View("selection", frozen)
    (targets,) = view.targets(frozen.collate(rows))
    flow = targets.total(BUILT_IN["attention"]().explain(targets, 0).links)
    assert view.why_no_attention is None and 0 < flow.mean() < flow.max() < 1.0001


@pytest.mark.parametrize("target", [PYG + "SAGEConv", USER + "ReadsOnly"])
def test_what_needs_attention_is_skipped_without_it(target, make_frozen, stores):
    frozen, reason = make_frozen(layer(target)), f"{target.rpartition('.')[2]} has no attention"
    tables = study_heads(frozen, stores["train"].take([0]), AnalysisSettings())
    assert tables.skipped["heads"] == View("selection", frozen).why_no_attention == reason


def test_explainers_refuse_a_layer_whose_forward_they_would_miss(make_frozen, stores, monkeypatch):
    frozen, forward = make_frozen([]), GraphLayer.forward

    def residual(layer, states, *neighbours):
        updated, attention = forward(layer, states, *neighbours)
        return states + updated, attention

    monkeypatch.setattr(GraphLayer, "forward", residual)
    with pytest.raises(DqgError, match="cannot be explained"):
        list(View("selection", frozen).targets(frozen.collate(stores["train"].take([0]))))
