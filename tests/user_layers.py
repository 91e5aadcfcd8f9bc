"""Graph layers as users write them: some sound, and some that dqg has to refuse."""

import torch
from torch import nn
from torch_geometric.nn import GATv2Conv, MessagePassing, SAGEConv
from torch_geometric.utils import degree

from dqg.model.attention import Attention, MeanAttention


class PerEdge(Attention):
    """Each message depends on its edge's label."""

    def __init__(self, size, edge_labels, dropout):
        super().__init__(size, edge_labels, dropout)
        self.labels, self.scorer = nn.Embedding(edge_labels, size), nn.Linear(size, 1, bias=False)

    def forward(self, states, neighbours):
        messages = states[neighbours.index[0]] * self.labels(neighbours.label)
        read, attention = self.attend(messages.unsqueeze(1), self.scorer(messages), neighbours)
        return read.squeeze(1), attention


class ReadsOnly(PerEdge):
    heads = 1

    def forward(self, states, neighbours):
        return super().forward(states, neighbours)[0]


class StartsClosed(MeanAttention):
    def __init__(self, size, edge_labels, dropout):
        super().__init__(size, edge_labels, dropout)
        self.gate = nn.Parameter(torch.zeros(size))

    def forward(self, states, neighbours):
        return self.gate * super().forward(states, neighbours)[0], None


class LoopsFirst(MessagePassing):
    """It puts its self-loops before the edges, and divides by the receiver's degree."""

    def __init__(self, in_channels, out_channels):
        super().__init__(aggr="sum")
        self.matrix = nn.Linear(in_channels, out_channels)

    def forward(self, x, edge_index):
        loops = torch.arange(len(x), device=x.device).expand(2, -1)
        edge_index = torch.cat([loops, edge_index], dim=1)
        summed = self.propagate(edge_index, x=self.matrix(x))
        return summed / degree(edge_index[1], len(x)).unsqueeze(1)


class Doubled(SAGEConv):
    def __init__(self, factor: float = 2, **kwargs):
        super().__init__(**kwargs)
        self.factor = factor

    def message(self, x_j):
        return self.factor * x_j


class GoesRoundAttend(Attention):
    def __init__(self, size, edge_labels, dropout):
        super().__init__(size, edge_labels, dropout)
        self.convolution = GATv2Conv(size, size, add_self_loops=False)

    def forward(self, states, neighbours):
        read, (_, attention) = self.convolution(states, neighbours.index, None, True)
        return read, attention


class OnlyDropsEdges(GoesRoundAttend):
    def forward(self, states, neighbours):
        return self.convolution(states, neighbours.index[:, neighbours.weight > 0]), None


class CountsDeletedEdges(MeanAttention):
    def forward(self, states, neighbours):
        read, _ = super().forward(states, neighbours)
        return read * degree(neighbours.index[1]).unsqueeze(1), None


class NormalisesOverNodes(LoopsFirst):
    def forward(self, x, edge_index):
        return super().forward(x - x.mean(0), edge_index)


class Fails(LoopsFirst):
    def forward(self, x, edge_index):
        raise ValueError("a slip in the user's code")
