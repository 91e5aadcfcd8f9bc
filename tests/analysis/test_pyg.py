from copy import deepcopy

import pytest
import torch
import torch_geometric.explain as pyg
from torch.testing import assert_close
from torch_geometric.nn import MessagePassing

from dqg.analysis.explainers import GNNExplainer
from dqg.analysis.pyg import PyGModel
from dqg.errors import DqgError


class StartingFrom(pyg.GNNExplainer):
    def __init__(self, links, features):
        super().__init__(epochs=100, lr=0.1)
        self.start = links, features

    def _initialize_masks(self, x, edge_index):
        self.edge_mask, self.node_mask = (torch.nn.Parameter(each.clone()) for each in self.start)


def explainer_of(model, algorithm, kind="model", node_mask="common_attributes"):
    return pyg.Explainer(model, algorithm, kind, model.model_config, node_mask, "object")


@pytest.mark.parametrize("kind", ["original", "multihead", "ggnn", "stand_in"])
def test_batched_masks_are_torch_geometrics(kind, make_view, rows):
    view = make_view(kind)
    predictions = view.predictions(view.frozen.collate(rows[:2]))
    (targets,) = predictions.targets()
    ours, (links, features) = GNNExplainer().explain(targets, 0), GNNExplainer().start(targets, 0)
    assert (ours.links - links.sigmoid()).abs().max() > 0.3

    model = PyGModel(predictions)
    for node in (1, len(targets) - 2):  # one of each example
        own = targets.owner == node
        start = torch.zeros(model.edge_index.size(1)).index_put((targets.link[own],), links[own])
        algorithm = StartingFrom(start, features[node, None])
        theirs = explainer_of(model, algorithm)(model.x, model.edge_index, index=node)
        expected = torch.zeros_like(start).index_put((targets.link[own],), ours.links[own])
        assert_close(theirs.edge_mask, expected, atol=1e-4, rtol=0)
        assert_close(theirs.node_mask[0], ours.features[node], atol=1e-4, rtol=0)


def test_other_algorithms_run_and_leave_the_model_unchanged(make_view, rows):
    view = make_view("original")
    batch, network = view.frozen.collate(rows[:1]), view.frozen.network
    weights, logits = deepcopy(network.state_dict()), network(batch).selection
    model = PyGModel(view.predictions(batch))
    x, edges, classes = model.x, model.edge_index, (logits > 0).long()

    explainer_of(model, pyg.GNNExplainer(epochs=3))(x, edges, index=0)
    model = model.both_ways()
    edges = model.edge_index
    learner = explainer_of(model, pyg.PGExplainer(epochs=2), "phenomenon", node_mask=None)
    for epoch in range(2):
        learner.algorithm.train(epoch, model, x, edges, target=classes, index=0)
    mask = learner(x, edges, target=classes, index=0).edge_mask

    (target,) = model.predictions.targets(torch.tensor([0]))
    assert len(target.link) > 3 and (mask.view(2, -1)[:, target.link] > 0).all()
    assert_close(model(x, edges), logits)
    assert_close(network.state_dict(), weights, atol=0, rtol=0)
    assert torch.equal(network(batch).selection, logits)
    assert all(weight.grad is None for weight in network.parameters())


def test_a_mask_of_zero_deletes_the_link(make_view, rows):
    view = make_view("multihead")
    predictions = view.predictions(view.frozen.collate(rows[:1]))
    model = PyGModel(predictions)
    mask = (predictions.links.number != 2).float()
    explainer = explainer_of(model, pyg.DummyExplainer())
    logits = explainer.get_masked_prediction(model.x, model.edge_index, edge_mask=mask)
    signed = torch.where(predictions.predicted.bool(), logits, -logits)
    assert_close(signed.sigmoid(), predictions.without_each[2].exp())


def test_other_edges_are_refused(make_view, rows):
    view = make_view("ggnn")
    model = PyGModel(view.predictions(view.frozen.collate(rows[:1])))
    with pytest.raises(DqgError, match="own edge_index"):
        model(model.x, model.edge_index[:, 1:])


def test_the_adapter_leaves_torch_geometrics_own_layers_working(make_model):
    make_model().as_pyg("Ada Quill lives in Fenwick.", "Fenwick")
    assert MessagePassing.propagate.__module__ == MessagePassing.__module__
