"""What all attention variants share: their input, the weighted softmax and the weighted sum."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

NEGATIVE_SLOPE = 0.1


@dataclass(frozen=True)
class Neighbours:
    """Who reads whom in one direction: the graph's edges, then one self-loop per node."""

    index: Tensor  # [2, E + N] sender and receiver
    weight: Tensor  # [E + N] 1 unless an intervention says otherwise
    label: Tensor  # [E + N] ids below `edge_labels`; 0 for self-loops
    node_type: Tensor  # [N] 0 verb, 1 argument, 2 modifier
    relation_mask: Tensor | None  # this layer's and direction's part of Intervention's


class Attention(MessagePassing):
    """One direction of one graph layer."""

    heads: int | None = None  # Set it if `relation_mask` switches heads off, to have them studied.

    def __init__(self, size: int, edge_labels: int, dropout: float) -> None:
        super().__init__(aggr="sum", node_dim=0)
        self.size, self.edge_labels = size, edge_labels
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, neighbours: Neighbours) -> tuple[Tensor, Tensor]:
        """From states [N, size]: what each node reads [N, size], and attention [E + N, heads]."""
        raise NotImplementedError

    def attend(
        self, messages: Tensor, scores: Tensor, neighbours: Neighbours
    ) -> tuple[Tensor, Tensor]:
        """Sum messages [N, heads, size] by the softmax of scores [E + N, heads]; return both.

        The messages may have other rows than the nodes, if the senders are given as those rows.
        """
        attention = weighted_softmax(scores, neighbours)
        share, size = self.dropout(attention), (len(messages), len(neighbours.node_type))
        read = self.propagate(neighbours.index, size=size, sent=(messages, None), share=share)
        return read, attention

    def message(self, sent_j: Tensor, share: Tensor) -> Tensor:
        return sent_j * share.to(sent_j.dtype).unsqueeze(-1)


def weighted_softmax(scores: Tensor, neighbours: Neighbours) -> Tensor:
    """w exp(s) / sum of w exp(s) over each receiver's edges, so that w = 0 is deletion."""
    receiver, nodes = neighbours.index[1], len(neighbours.node_type)
    weight = neighbours.weight.unsqueeze(-1)
    scores = scores.to(weight.dtype)
    # Shift by the best score that survives: a deleted edge's could push all others to zero.
    surviving = scores.detach().masked_fill(weight == 0, -torch.inf)
    shifted = scores - scatter(surviving, receiver, dim_size=nodes, reduce="max")[receiver]
    terms = weight * shifted.clamp(max=30).exp()
    return terms / scatter(terms, receiver, dim_size=nodes).index_select(0, receiver)


def pair_scores(receiving: Tensor, sending: Tensor, neighbours: Neighbours) -> Tensor:
    """LeakyReLU of a linear function of [receiver; message], from its two halves [N, heads]."""
    sender, receiver = neighbours.index
    scores = receiving.index_select(0, receiver) + sending.index_select(0, sender)
    return nn.functional.leaky_relu(scores, NEGATIVE_SLOPE)
