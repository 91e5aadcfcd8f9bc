"""The semantic graph encoder of Pan et al. (2020): from node states to node states."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dqg.data.graph_batch import Graphs
from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention import Attention, Neighbours
from dqg.model.attention.base import read_and_attention
from dqg.model.attention.trial import NO_LAYERS, try_layer
from dqg.model.intervention import Intervention
from dqg.model.kernels import Linear


class GraphEncoding(NamedTuple):
    states: Tensor  # [N, size]
    attention: list[Tensor]  # per layer, [2 directions, E + N, heads]; empty without attention


class GraphLayer(nn.Module):
    """The gated graph layer of Li et al. (2016), which reads neighbours by any `Attention`.

    m_i  = [incoming(h)_i; outgoing(h)_i]        what node i reads along and against the edges
    r_i  = sigmoid(W_r [m_i; h_i])               z_i = sigmoid(W_z [m_i; h_i])
    h'_i = (1 - z_i) h_i + z_i tanh(W_c [m_i; r_i h_i])

    States h and h' are [N, size], and m is [N, 2 size]. Each W has a bias. Dropout is on r and z.
    """

    def __init__(self, attention: Callable[[], Attention], size: int, dropout: float) -> None:
        super().__init__()
        self.incoming, self.outgoing = attention(), attention()
        self.gates = Linear(3 * size, 2 * size)
        self.candidate = Linear(3 * size, size)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, states: Tensor, incoming: Neighbours, outgoing: Neighbours
    ) -> tuple[Tensor, list[Tensor | None]]:
        read, attention = self.read(states, incoming, outgoing)
        return self.update(states, read), attention

    def read(
        self, states: Tensor, incoming: Neighbours, outgoing: Neighbours
    ) -> tuple[Tensor, list[Tensor | None]]:
        """m, and the attention in each direction."""
        read_in, attention_in = read_and_attention(self.incoming(states, incoming))
        read_out, attention_out = read_and_attention(self.outgoing(states, outgoing))
        return torch.cat([read_in, read_out], dim=1), [attention_in, attention_out]

    def update(self, states: Tensor, read: Tensor) -> Tensor:
        """h', for each node by itself."""
        gates = self.gates(torch.cat([read, states], dim=1)).sigmoid()
        reset, update = self.dropout(gates).chunk(2, dim=1)
        candidate = self.candidate(torch.cat([read, reset * states], dim=1)).tanh()
        return states.lerp(candidate, update)


class GraphEncoder(nn.Module):
    """Node features, graph layers and an output gate, as in the code of Pan et al. (2020).

    h_i   = W_p [x_i; type_i; in_answer_i; tag_i]        the three features are embeddings
    h     = layer(h), for each layer in turn
    out_i = (1 - g_i) x_i + g_i h_i                      g_i = sigmoid(W_g [h_i; x_i])

    The pooled words x, the states h and the output are [N, size]. Each W has a bias.
    """

    def __init__(self, layers: list[GraphLayer], size: int, feature_size: int, tags: int) -> None:
        super().__init__()
        self.embeddings = nn.ModuleList(
            nn.Embedding(values, feature_size) for values in (len(NODE_TYPES), 2, tags)
        )
        self.project = Linear(size + len(self.embeddings) * feature_size, size)
        self.layers = nn.ModuleList(layers)
        self.output_gate = Linear(2 * size, size)
        self.traits = try_layer(layers[0].incoming) if layers else NO_LAYERS

    def forward(
        self, nodes: Tensor, graphs: Graphs, intervention: Intervention | None = None
    ) -> GraphEncoding:
        intervention = intervention or Intervention()
        states = first = self.first_states(nodes, graphs, intervention)
        attention = []
        for depth, layer in enumerate(self.layers):
            states, both = layer(states, *both_directions(graphs, intervention, depth, first))
            if not self.traits.why_no_attention:
                attention.append(torch.stack(both))
        return GraphEncoding(self.output(nodes, states), attention)

    def first_states(self, nodes: Tensor, graphs: Graphs, intervention: Intervention) -> Tensor:
        ids = graphs.features if intervention.features is None else intervention.features
        segments = [embed(column) for embed, column in zip(self.embeddings, ids.T, strict=True)]
        features = torch.stack(segments, dim=1)  # [N, 3, feature_size]
        if intervention.feature_mask is not None:
            features = features * intervention.feature_mask.unsqueeze(-1)
        return self.project(torch.cat([nodes, features.flatten(1).to(nodes.dtype)], dim=1))

    def output(self, nodes: Tensor, states: Tensor) -> Tensor:
        gate = self.output_gate(torch.cat([states, nodes], dim=1)).sigmoid()
        return nodes.lerp(states, gate)


def both_directions(
    graphs: Graphs, intervention: Intervention, depth: int, first_states: Tensor
) -> tuple[Neighbours, Neighbours]:
    """What the layer at this depth reads along the edges, and against them."""
    weight = intervention.edge_weight
    if weight is None:
        weight = torch.ones(graphs.num_edges, device=first_states.device)
    edges = graphs.edge_index, weight, graphs.edge_label
    along = Neighbours.along(*edges, graphs.features[:, 0], first_states)
    masks = intervention.relation_mask
    mask_in, mask_out = (None, None) if masks is None else masks[depth]
    against = replace(along, index=along.index.flip(0), relation_mask=mask_out)
    return replace(along, relation_mask=mask_in), against
