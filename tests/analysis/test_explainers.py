from collections import defaultdict
from dataclasses import replace

import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from dqg.analysis.explainers import BUILT_IN, GNNExplainer, Shapley, find_explainer
from dqg.analysis.explainers.gradients import IntegratedGradients
from dqg.analysis.explaining import LINK, TARGET, View, explain_examples
from dqg.analysis.fidelity import measure_fidelity
from dqg.analysis.links import Links
from dqg.config.analysis import AnalysisSettings, GNNExplainerSettings
from dqg.errors import DqgError
from dqg.model.attention.base import Neighbours, weighted_softmax
from dqg.model.intervention import Intervention
from experiments.explainers.planted import planted_study


def explainers_for(view):
    found = {name: kind() for name, kind in BUILT_IN.items()}
    found["gnnexplainer"] = GNNExplainer(steps=10)
    found["shapley"] = Shapley(samples=1)
    return {n: e for n, e in found.items() if not (e.needs_attention and view.why_no_attention)}


def only_targets(view, rows):
    (targets,) = view.targets(view.frozen.collate(rows))
    return targets


@pytest.mark.parametrize("kind", ["original", "stand_in", "question"])
def test_examples_together_are_explained_as_alone(kind, make_view, rows, rebuild):
    view = make_view(kind)
    rows = rebuild(rows[:3], lambda position, graph: position == 1 and graph.edges.clear())
    together = explain_examples(view, rows, explainers_for(view), seed=3)
    for example in (1, 2):
        alone = explain_examples(view, rows[example : example + 1], explainers_for(view), seed=3)
        for part, keys in (("links", LINK), ("features", TARGET)):
            tables = getattr(together, part).query(f"example == {example}"), getattr(alone, part)
            ours, expected = (
                table.sort_values(["explainer", *keys], ignore_index=True).drop(
                    columns=["example", "strength"], errors="ignore"
                )
                for table in tables
            )
            pd.testing.assert_frame_equal(ours, expected, atol=2e-5, rtol=0, check_dtype=False)


@pytest.mark.parametrize("kind", ["multihead", "stand_in"])
def test_nodes_together_are_explained_as_alone(kind, make_view, rows):
    view = make_view(kind)
    together = only_targets(view, rows[:2])
    node = len(together) - 3
    (alone,) = together.predictions.targets(torch.tensor([node]))
    for explainer in explainers_for(view).values():
        ours = explainer.explain(together, 0).links[together.owner == node]
        assert_close(ours, explainer.explain(alone, 0).links, atol=2e-5, rtol=0)


@pytest.mark.parametrize("kind", ["multihead", "stand_in"])
def test_fields_are_those_of_a_plain_search_and_give_the_whole_graphs_result(kind, make_view, rows):
    targets = only_targets(make_view(kind), rows)
    edges, fields = targets.graphs.edge_index.T.tolist(), targets.fields
    for node in range(len(targets)):
        reached = {node}
        for _ in range(3):
            used = {number for number, ends in enumerate(edges) if reached.intersection(ends)}
            reached |= {end for number in used for end in edges[number]}
        assert sorted(fields.node_origin[fields.graphs.batch == node].tolist()) == sorted(reached)
        assert sorted(fields.edge_origin[fields.edge_owner == node].tolist()) == sorted(used)

    predictions, weights = targets.predictions, torch.rand(len(targets.links.label))
    change = Intervention(edge_weight=weights[targets.links.of_edge])
    states = predictions.classifier.encode(predictions.inputs, predictions.graphs, change).states
    whole = predictions.classifier.classify(states).log_softmax(1)[
        range(len(targets)), predictions.predicted
    ]
    assert_close(targets.log_probability(weights[targets.link]), whole)


@pytest.mark.parametrize("kind", ["original", "stand_in", "question"])
def test_deletion_is_rebuilding_the_graph_without_the_link(kind, make_view, rows, rebuild):
    view, rows = make_view(kind), rows[:2]
    network, targets = view.frozen.network, only_targets(view, rows)

    def probabilities(rows):
        batch = view.frozen.collate(rows)
        if kind == "question":
            batch.question = targets.goal.tokens
            per_word = network(batch).likelihood.log_probability
            return (per_word.sum(1) / batch.question.count_nonzero(1)).exp()
        return view.predictions(batch).logits.softmax(1)[range(len(targets)), targets.predicted]

    found, whole, links = (
        BUILT_IN["deletion"]().explain(targets, 0),
        probabilities(rows),
        targets.links,
    )
    assert found.links.abs().max() > 2e-4
    for link, example in list(enumerate(links.example.tolist()))[::2]:
        ends = set((links.ends[:, link] - targets.graphs.ptr[example]).tolist())

        def delete(position, graph, example=example, ends=ends):
            if position == example:
                graph.edges = [edge for edge in graph.edges if {edge.source, edge.target} != ends]

        ours = targets.total(found.links * (targets.link == link))
        assert_close(ours, whole - probabilities(rebuild(rows, delete)), atol=2e-6, rtol=0)


@pytest.mark.parametrize("kind", ["original", "multihead", "ggnn", "stand_in", "question"])
def test_integrated_gradients_add_up(kind, make_view, rows):
    targets = only_targets(make_view(kind), rows[:3])
    with_all, with_none = (targets.log_probability(targets.ones() * w).exp() for w in (1, 0))
    gap = with_all - with_none
    error = targets.total(IntegratedGradients().explain(targets, 0).links) - gap
    assert error.abs().mean() < 0.02 * gap.abs().mean()


def test_integrated_gradients_add_up_where_attention_is_sharp():
    study = planted_study(length=1)
    batch = study.frozen.collate(study.rows)
    predictions = View("selection", study.frozen).predictions(batch)
    (targets,) = predictions.targets(batch.graphs.relevant.nonzero()[:, 0])
    whole, early, none = (targets.log_probability(targets.ones() * w).exp() for w in (1, 0.01, 0))
    assert (early - none).mean() > 0.5  # Most of the change comes in the first 1% of the path.
    found = targets.total(IntegratedGradients().explain(targets, 0).links)
    assert_close(found, whole - none, atol=0.03, rtol=0)


def test_integrated_gradients_stay_finite_and_warn_where_attention_is_saturated():
    class Saturated:
        """One link, whose attention score is 200 above that of the self-loop."""

        link = owner = torch.tensor([0])

        def __len__(self):
            return 1

        def total(self, values):
            return values

        def log_probability(self, weights):
            neighbours = Neighbours(
                torch.tensor([[1, 0], [0, 0]]), torch.cat([weights, torch.ones(1)]), None, [0], None
            )
            return weighted_softmax(torch.tensor([[200.0], [0.0]]), neighbours)[0] - 1

    with pytest.warns(UserWarning, match="don't add up"):
        assert IntegratedGradients().explain(Saturated(), 0).links.isfinite().all()


def test_attention_is_followed_back_through_the_layers(make_view, rows):
    targets = only_targets(make_view("multihead"), rows[:1])
    edges = targets.graphs.edge_index.T.tolist()
    edges += [[node, node] for node in range(len(targets))]
    found = BUILT_IN["attention"]().explain(targets, 0).links
    for node in (0, 3):
        mass, flow = {node: 1.0}, torch.zeros(len(edges))
        for incoming, outgoing in reversed(targets.predictions.encoding.attention):
            passed = defaultdict(float)
            for edge, (source, target) in enumerate(edges):
                for shares, reader, read in (
                    (incoming, target, source),
                    (outgoing, source, target),
                ):
                    moved = mass.get(reader, 0) * shares[edge].mean().item() / 2
                    flow[edge] += moved
                    passed[read] += moved
            mass = passed
        assert sum(mass.values()) == pytest.approx(1)
        by_link = targets.links.of_edge.bincount(flow[: targets.graphs.num_edges])
        own = targets.owner == node
        assert_close(found[own], by_link[targets.link[own]])


def test_fidelity_deletes_or_keeps_each_targets_top_links(make_view, rows):
    targets = only_targets(make_view("original"), rows[:1])
    weights, predictions = torch.randn(len(targets.link)), targets.predictions

    def probability(node, deleted):
        kept = ~torch.isin(targets.links.of_edge, deleted)
        change = Intervention(edge_weight=kept.float())
        states = predictions.classifier.encode(
            predictions.inputs, predictions.graphs, change
        ).states
        return predictions.classifier.classify(states).softmax(1)[node, predictions.predicted[node]]

    for share, plus, minus in measure_fidelity(targets, weights):
        for node in range(0, len(targets), 3):
            own = targets.owner == node
            ranked = targets.link[own][weights[own].argsort(descending=True)]
            top = -(-round(100 * share) * len(ranked) // 100)
            whole = probability(node, ranked[:0])
            assert_close(plus[node], whole - probability(node, ranked[:top]))
            assert_close(minus[node], whole - probability(node, ranked[top:]))


def test_a_question_is_the_generated_one_and_a_span_counts_only_its_words(make_view, rows):
    view = make_view("question")
    targets = only_targets(view, rows[:3])
    scores = torch.tensor([question.score for question in targets.goal.questions])
    assert_close(targets.log_probability(targets.ones()), scores)

    weights = torch.rand(len(targets.link))
    change = Intervention(edge_weight=weights[targets.links.of_edge])
    batch = replace(targets.reruns.batch, question=targets.goal.tokens)
    per_word = view.frozen.network(batch, change).likelihood.log_probability
    assert batch.question[:, 2].all()
    targets.goal = targets.goal.narrowed(range(1, 3))
    assert_close(targets.log_probability(weights), per_word[:, 1:3].mean(1))


def test_the_stand_in_is_a_dense_sum_over_undirected_neighbours(make_view, rows):
    view = make_view("stand_in")
    model, batch = view.stand_in, view.frozen.collate(rows[:2])
    graphs = batch.graphs
    assert Links.of(graphs).edges.max() == 2  # There is a SIMILAR pair, which must count once.
    adjacent = torch.zeros(graphs.num_nodes, graphs.num_nodes)
    for source, target in graphs.edge_index.T:
        adjacent[source, target] = adjacent[target, source] = 1
    columns = zip(graphs.features.T, model.feature_sizes, strict=True)
    states, outputs = torch.cat([torch.eye(size)[ids] for ids, size in columns], dim=1), []
    for depth, layer in enumerate(model.layers):
        states = layer(adjacent @ states)
        states = states / states.norm(dim=1, keepdim=True)
        states = states.relu() if depth < 2 else states
        outputs.append(states)
    assert_close(view.predictions(batch).logits, model.output(torch.cat(outputs, dim=1)))


@pytest.mark.parametrize("kind", ["original", "multihead", "ggnn", "stand_in"])
def test_randomising_redraws_every_weight_behind_the_selection_in_a_copy(kind, make_view):
    def weights(view):
        network = view.frozen.network
        parts = [view.stand_in] if view.stand_in else [network.graph_encoder, network.selector]
        return [weight for part in parts for weight in part.parameters()]

    view = make_view(kind)
    state = torch.get_rng_state()
    pairs = zip(weights(view), weights(view.randomised(1)), strict=True)
    assert not any(torch.equal(old, new) for old, new in pairs)
    assert torch.equal(torch.get_rng_state(), state)


def test_an_explainer_is_found_by_name_or_import_path():
    path = "dqg.analysis.explainers.gradients.IntegratedGradients"
    assert find_explainer(path) == find_explainer("integrated_gradients")
    for name in ("gradients", "os.getcwd", "no such thing", IntegratedGradients()):
        with pytest.raises(DqgError, match="no explainer"):
            find_explainer(name)


def test_an_explainer_that_lacks_its_method_is_named():
    with pytest.raises(DqgError, match=r"cannot be made: .*abstract method"):
        find_explainer("dqg.analysis.explainers.Explainer")


def test_changing_one_gnnexplainer_setting_keeps_the_other_defaults():
    class Tuned(AnalysisSettings):
        gnnexplainer: GNNExplainerSettings = GNNExplainerSettings(edge_size=0.25)

    assert Tuned(gnnexplainer={"steps": 7}).gnnexplainer == GNNExplainerSettings(
        steps=7, edge_size=0.25
    )
