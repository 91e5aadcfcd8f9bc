"""Each attention variant against its equations, written out with loops."""

import pytest
import torch
from torch.nn.functional import leaky_relu
from torch.testing import assert_close

from dqg.model.attention import (
    Attention,
    MeanAttention,
    MultiHeadAttention,
    Neighbours,
    TypedAttention,
)
from dqg.model.attention.base import weighted_softmax

NODES, SIZE = 7, 6


@pytest.fixture(params=["plain", "weighted"])
def graph(request):
    """States, types, and the weight with which node i reads node j."""
    torch.manual_seed(1)
    weights = (torch.rand(NODES, NODES) < 0.35).float()
    if request.param == "weighted":
        weights *= torch.rand(NODES, NODES)
    return torch.randn(NODES, SIZE), torch.arange(NODES) % 3, weights.fill_diagonal_(1)


def run(layer, graph, relation_mask=None):
    states, types, weights = graph
    receiver, sender = weights.nonzero().T
    index, labels = torch.stack([sender, receiver]), torch.zeros_like(sender)
    neighbours = Neighbours(index, weights[receiver, sender], labels, types, relation_mask)
    return layer.eval()(states, neighbours)[0]


def attend(states, messages, weights, score):
    rows = []
    for i in range(NODES):
        terms = [
            weights[i, j] * leaky_relu(score(torch.cat([states[i], messages[j]])), 0.1).exp()
            for j in range(NODES)
        ]
        rows.append(sum(term / sum(terms) * m for term, m in zip(terms, messages, strict=True)))
    return torch.stack(rows)


def test_original_follows_equations_2_to_4(graph):
    states, types, weights = graph
    layer = TypedAttention(SIZE, edge_labels=2, dropout=0.5)
    matrices = layer.matrices.weight.split(SIZE)
    messages = [matrices[types[j]] @ states[j] for j in range(NODES)]
    assert_close(run(layer, graph), attend(states, messages, weights, layer.scorer))


def test_original_can_use_the_mean_of_its_matrices(graph):
    states, _, weights = graph
    layer = TypedAttention(SIZE, edge_labels=2, dropout=0.5)
    mean = sum(layer.matrices.weight.split(SIZE)) / 3
    expected = attend(states, [mean @ state for state in states], weights, layer.scorer)
    assert_close(run(layer, graph, torch.full((3, 3), 1 / 3)), expected)


@pytest.mark.parametrize("mask", [[1.0], [1.0, 1.0, 1.0, 1.0], [1.0, 0.0, 1.0]])
def test_multihead_follows_equations_5_to_8(graph, mask):
    states, _, weights = graph
    layer = MultiHeadAttention(SIZE, edge_labels=2, dropout=0.5, heads=len(mask))
    heads = [
        kept * attend(states, [matrix @ state for state in states], weights, scorer.dot)
        for kept, matrix, scorer in zip(
            mask, layer.matrices.weight.split(SIZE), layer.scorers.weight, strict=True
        )
    ]
    actual = run(layer, graph, None if all(mask) else torch.tensor(mask))
    assert_close(actual, layer.combine(torch.cat(heads, dim=1) / len(mask)))


def test_ggnn_takes_the_weighted_mean(graph):
    states, _, weights = graph
    layer = MeanAttention(SIZE, edge_labels=2, dropout=0.5)
    expected = [
        sum(weights[i, j] * layer.matrix(states[j]) for j in range(NODES)) / weights[i].sum()
        for i in range(NODES)
    ]
    assert_close(run(layer, graph), torch.stack(expected))


def test_deleting_a_dominant_edge_keeps_values_and_gradients_finite():
    weight = torch.tensor([0.0, 1.0, 1.0], requires_grad=True)
    index = torch.tensor([[1, 0, 1], [0, 0, 1]])
    neighbours = Neighbours(index, weight, torch.zeros(3), torch.zeros(2), None)
    attention = weighted_softmax(torch.tensor([[500.0], [-500.0], [0.0]]), neighbours)
    assert attention.flatten().tolist() == [0, 1, 1]
    assert torch.autograd.grad(attention[1], weight)[0].isfinite().all()


@pytest.mark.parametrize("edges", [0, NODES, 12])
def test_attend_tells_messages_per_node_from_messages_per_edge(edges):
    torch.manual_seed(0)
    pairs = (1 - torch.eye(NODES)).nonzero()[torch.randperm(NODES * (NODES - 1))[:edges]].T
    weight, label, types = torch.rand(edges), torch.zeros(edges), torch.zeros(NODES)
    neighbours = Neighbours.along(pairs, weight, label, types, None)
    sender, receiver = neighbours.index
    layer, scores = Attention(SIZE, 2, dropout=0), torch.randn(edges + NODES, 2)
    by_node, by_edge = torch.randn(NODES, 2, SIZE), torch.randn(edges + NODES, 2, SIZE)
    for messages, sent in ((by_node, by_node[sender]), (by_edge, by_edge)):
        read, attention = layer.attend(messages, scores, neighbours)
        shares = sent * attention.unsqueeze(2)
        assert_close(read, torch.stack([shares[receiver == i].sum(0) for i in range(NODES)]))


@pytest.mark.parametrize(
    ("messages", "scores"), [((2, 1, SIZE), (5, 1)), ((3, SIZE), (5, 1)), ((3, 1, SIZE), (5,))]
)
def test_attend_refuses_other_shapes(messages, scores):
    edges = torch.tensor([[0, 1], [1, 2]])
    neighbours = Neighbours.along(edges, torch.ones(2), torch.zeros(2), torch.zeros(3), None)
    with pytest.raises(ValueError, match="attend takes"):
        Attention(SIZE, 2, 0).attend(torch.ones(messages), torch.ones(scores), neighbours)
