"""The small GNN that Goh et al. (2021) explained in place of the DQG model."""

from collections.abc import Sequence
from copy import copy

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from dqg.analysis.fields import Ring
from dqg.analysis.links import Links
from dqg.analysis.node_targets import NodeClassifier, NodePredictions
from dqg.data.graph_batch import Graphs
from dqg.model.graph_encoder import GraphEncoding
from dqg.model.intervention import Intervention

WIDTH = 20


class StandIn(nn.Module, NodeClassifier):
    """Three layers, each a sum over undirected neighbours, linear and L2-normalised, with ReLU
    after the first two. Their joined outputs are classified. Inputs are the features, one-hot."""

    hops: int = 3
    edges_per_pass = 20_000

    def __init__(self, feature_sizes: Sequence[int], classes: int = 2) -> None:
        super().__init__()
        self.feature_sizes = list(feature_sizes)
        self.layers = nn.ModuleList(
            nn.Linear(inputs, WIDTH) for inputs in (sum(feature_sizes), WIDTH, WIDTH)
        )
        self.output = nn.Linear(self.hops * WIDTH, classes)

    def predictions(self, graphs: Graphs, seeds: Tensor) -> NodePredictions:
        graphs = one_edge_per_link(graphs)
        return NodePredictions(self, self.embed(graphs), graphs, seeds)

    def embed(self, graphs: Graphs) -> Tensor:
        """[N, 3, WIDTH]: the first layer's matrix times each one-hot feature, which is a column."""
        columns = self.get_parameter("layers.0.weight").split(self.feature_sizes, dim=1)
        return torch.stack([c.T[ids] for c, ids in zip(columns, graphs.features.T, strict=True)], 1)

    def encode(
        self, inputs: Tensor, graphs: Graphs, change: Intervention, rings: list[Ring] | None = None
    ) -> GraphEncoding:
        rings = rings or [Ring(len(inputs), graphs.num_edges)] * (self.hops + 1)
        if change.feature_mask is not None:
            inputs = inputs * change.feature_mask.unsqueeze(-1)
        states, outputs = inputs.sum(1), []
        for depth, layer in enumerate(self.layers):
            ring, inner = rings[-depth - 1], rings[-depth - 2]
            ends = graphs.edge_index[:, : ring.edges]
            messages = states.index_select(0, ends.flatten()).unflatten(0, ends.shape)
            if change.edge_weight is not None:
                messages = messages * change.edge_weight[: ring.edges, None]
            summed = scatter(messages.flatten(0, 1), ends.flip(0).flatten(), dim_size=ring.nodes)
            summed = summed[: inner.nodes]
            # `embed` has applied the first layer's matrix already.
            states = nn.functional.normalize(layer(summed) if depth else summed + layer.bias)
            states = states.relu() if depth < self.hops - 1 else states
            outputs.append(states[: rings[0].nodes])
        return GraphEncoding(torch.cat(outputs, dim=1), [])

    def classify(self, states: Tensor) -> Tensor:
        return self.output(states)


def one_edge_per_link(graphs: Graphs) -> Graphs:
    """The stand-in reads each edge both ways, so a SIMILAR pair would count twice."""
    links, graphs = Links.of(graphs), copy(graphs)
    graphs.edge_index, graphs.edge_label = links.ends, links.label
    return graphs


def train_stand_in(
    batches: Sequence[Graphs],
    feature_sizes: Sequence[int],
    seed: int,
    classes: int = 2,
    steps: int = 1000,
) -> StandIn:
    """Fit the gold labels, which are in `relevant`, taking the batches in turn at each step."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = StandIn(feature_sizes, classes).to(batches[0].features.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    batches = [one_edge_per_link(graphs) for graphs in batches]
    for step in range(steps):
        graphs = batches[step % len(batches)]
        logits = model.classify(model.encode(model.embed(graphs), graphs, Intervention()).states)
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, graphs.relevant.long()).backward()
        optimizer.step()
        schedule.step()
    return model.requires_grad_(False)
