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


class GraphEncoding(NamedTuple):
    states: Tensor  # [N, size]
    attention: list[Tensor]  # per layer, [2 directions, E + N, heads]


class GraphLayer(nn.Module):
    """Read incoming and outgoing neighbours, then update each node as a GRU would."""

    def __init__(self, attention: Callable[[], Attention], size: int, dropout: float) -> None:
        super().__init__()
        self.incoming, self.outgoing = attention(), attention()
        self.gates = nn.Linear(3 * size, 2 * size)
        self.candidate = nn.Linear(3 * size, size)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, states: Tensor, incoming: Neighbours, outgoing: Neighbours
    ) -> tuple[Tensor, Tensor]:
        read_in, attention_in = self.incoming(states, incoming)
        read_out, attention_out = self.outgoing(states, outgoing)
        gates = self.gates(torch.cat([read_in, read_out, states], dim=1)).sigmoid()
        reset, update = self.dropout(gates).chunk(2, dim=1)
        candidate = self.candidate(torch.cat([read_in, read_out, reset * states], dim=1)).tanh()
        return states + update * (candidate - states), torch.stack([attention_in, attention_out])


class GraphEncoder(nn.Module):
    def __init__(self, layers: list[GraphLayer], size: int, feature_size: int, tags: int) -> None:
        super().__init__()
        self.embeddings = nn.ModuleList(
            nn.Embedding(values, feature_size) for values in (len(NODE_TYPES), 2, tags)
        )
        self.project = nn.Linear(size + len(self.embeddings) * feature_size, size)
        self.layers = nn.ModuleList(layers)
        self.output_gate = nn.Linear(2 * size, size)

    def forward(
        self, nodes: Tensor, graphs: Graphs, intervention: Intervention | None = None
    ) -> GraphEncoding:
        intervention = intervention or Intervention()
        states = self.project(torch.cat([nodes, self._features(graphs, intervention)], dim=1))
        incoming, outgoing = _neighbours(graphs, intervention, nodes)
        attention = []
        for layer in self.layers:
            states, layer_attention = layer(states, incoming, outgoing)
            attention.append(layer_attention)
        gate = self.output_gate(torch.cat([states, nodes], dim=1)).sigmoid()
        return GraphEncoding(nodes + gate * (states - nodes), attention)

    def _features(self, graphs: Graphs, intervention: Intervention) -> Tensor:
        ids = graphs.features if intervention.features is None else intervention.features
        segments = [embed(column) for embed, column in zip(self.embeddings, ids.T, strict=True)]
        features = torch.stack(segments, dim=1)  # [N, 3, feature_size]
        if intervention.feature_mask is not None:
            features = features * intervention.feature_mask.unsqueeze(-1)
        return features.flatten(1)


def _neighbours(
    graphs: Graphs, intervention: Intervention, nodes: Tensor
) -> tuple[Neighbours, Neighbours]:
    index, label = add_self_loops(graphs.edge_index, graphs.edge_label, 0, num_nodes=len(nodes))
    precise = torch.promote_types(nodes.dtype, torch.float32)  # Softmax never runs in half.
    weight = torch.ones(index.size(1), dtype=precise, device=nodes.device)
    if intervention.edge_weight is not None:
        weight = torch.cat([intervention.edge_weight.to(precise), weight[-len(nodes) :]])
    shared = weight, label, graphs.features[:, 0], intervention.relation_mask
    return Neighbours(index, *shared), Neighbours(index.flip(0), *shared)
