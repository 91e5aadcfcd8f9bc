"""From node states to node states: features, gated graph layers and the output gate."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.utils import add_self_loops

from dqg.data.graph_batch import Graphs
from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention import Attention, Neighbours
from dqg.model.intervention import Intervention
from dqg.model.kernels import Linear


class GraphEncoding(NamedTuple):
    states: Tensor  # [N, size]
    attention: list[Tensor]  # per layer, [2 directions, E + N, heads]


class Ring(NamedTuple):
    """How many nodes and edges lie within some number of hops of the nodes that are wanted."""

    nodes: int
    edges: int


class GraphLayer(nn.Module):
    """Read incoming and outgoing neighbours, then update each node as a GRU would."""

    def __init__(self, attention: Callable[[], Attention], size: int, dropout: float) -> None:
        super().__init__()
        self.incoming, self.outgoing = attention(), attention()
        self.gates = Linear(3 * size, 2 * size)
        self.candidate = Linear(3 * size, size)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, states: Tensor, incoming: Neighbours, outgoing: Neighbours, wanted: int
    ) -> tuple[Tensor, Tensor]:
        """The new states of the first `wanted` nodes, and the attention in both directions."""
        read_in, attention_in = self.incoming(states, incoming)
        read_out, attention_out = self.outgoing(states, outgoing)
        if wanted < len(states):
            read_in, read_out, states = read_in[:wanted], read_out[:wanted], states[:wanted]
        gates = self.gates(torch.cat([read_in, read_out, states], dim=1)).sigmoid()
        reset, update = self.dropout(gates).chunk(2, dim=1)
        candidate = self.candidate(torch.cat([read_in, read_out, reset * states], dim=1)).tanh()
        return states.lerp(candidate, update), torch.stack([attention_in, attention_out])


class GraphEncoder(nn.Module):
    def __init__(self, layers: list[GraphLayer], size: int, feature_size: int, tags: int) -> None:
        super().__init__()
        self.embeddings = nn.ModuleList(
            nn.Embedding(values, feature_size) for values in (len(NODE_TYPES), 2, tags)
        )
        self.project = Linear(size + len(self.embeddings) * feature_size, size)
        self.layers = nn.ModuleList(layers)
        self.output_gate = Linear(2 * size, size)

    def forward(
        self,
        nodes: Tensor,
        graphs: Graphs,
        intervention: Intervention | None = None,
        rings: list[Ring] | None = None,
    ) -> GraphEncoding:
        """With `rings` for 0 hops and up, and nodes and edges sorted nearest first, each layer
        skips what can no longer reach the innermost ring, and only that ring's states return."""
        intervention = intervention or Intervention()
        rings = rings or [Ring(len(nodes), graphs.num_edges)] * (len(self.layers) + 1)
        features = self._features(graphs, intervention).to(nodes.dtype)
        states = self.project(torch.cat([nodes, features], dim=1))
        attention = []
        for depth, layer in enumerate(self.layers):
            ring, inner = rings[-depth - 1], rings[-depth - 2]
            incoming, outgoing = _neighbours(graphs, intervention, depth, ring)
            states, layer_attention = layer(states, incoming, outgoing, inner.nodes)
            attention.append(layer_attention)
        nodes = nodes[: len(states)]
        gate = self.output_gate(torch.cat([states, nodes], dim=1)).sigmoid()
        return GraphEncoding(nodes.lerp(states, gate), attention)

    def _features(self, graphs: Graphs, intervention: Intervention) -> Tensor:
        ids = graphs.features if intervention.features is None else intervention.features
        segments = [embed(column) for embed, column in zip(self.embeddings, ids.T, strict=True)]
        features = torch.stack(segments, dim=1)  # [N, 3, feature_size]
        if intervention.feature_mask is not None:
            features = features * intervention.feature_mask.unsqueeze(-1)
        return features.flatten(1)


def _neighbours(
    graphs: Graphs, intervention: Intervention, depth: int, ring: Ring
) -> tuple[Neighbours, Neighbours]:
    edges, labels = graphs.edge_index[:, : ring.edges], graphs.edge_label[: ring.edges]
    index, label = add_self_loops(edges, labels, 0, num_nodes=ring.nodes)
    if intervention.edge_weight is None:
        weight = torch.ones(len(label), device=label.device)
    else:
        weight = nn.functional.pad(intervention.edge_weight[: ring.edges], (0, ring.nodes), value=1)
    masks = (
        (None, None) if intervention.relation_mask is None else intervention.relation_mask[depth]
    )
    shared = weight, label, graphs.features[: ring.nodes, 0]
    return Neighbours(index, *shared, masks[0]), Neighbours(index.flip(0), *shared, masks[1])
