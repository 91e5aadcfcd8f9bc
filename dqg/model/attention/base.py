"""What all attention variants share: their input, the weighted softmax and the weighted sum."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import add_self_loops, scatter

NEGATIVE_SLOPE = 0.1


@dataclass(frozen=True)
class Neighbours:
    """Who reads whom in one direction: the graph's E edges, then the N nodes' self-loops."""

    index: Tensor  # [2, E + N] sender and receiver
    weight: Tensor  # [E + N] 1 unless an intervention says otherwise
    label: Tensor  # [E + N] ids below `edge_labels`; 0 for self-loops
    node_type: Tensor  # [N] 0 verb, 1 argument, 2 modifier
    relation_mask: Tensor | None = None  # this layer's and direction's part of Intervention's
    first_states: Tensor | None = None  # [N, size] the states that entered the first layer

    @classmethod
    def along(
        cls, edges: Tensor, weight: Tensor, label: Tensor, node_type: Tensor, first_states: Tensor
    ) -> "Neighbours":
        """From edges [2, E] with their weights and labels, to which the self-loops are added."""
        index, label = add_self_loops(edges, label, 0, num_nodes=len(node_type))
        weight = nn.functional.pad(weight, (0, len(node_type)), value=1)
        return cls(index, weight, label, node_type, None, first_states)

    def total(self, values: Tensor) -> Tensor:
        """For each edge, the sum of values [E + N, ...] over all the edges into its receiver."""
        receiver = self.index[1]
        return scatter(values, receiver, dim_size=len(self.node_type)).index_select(0, receiver)


class Attention(MessagePassing):
    """One direction of one graph layer."""

    heads: int | None = None  # Set it if `relation_mask` switches heads off, to have them studied.
    attends_to_self = True  # whether the self-loop competes with the edges for attention

    def __init__(self, size: int, edge_labels: int, dropout: float) -> None:
        super().__init__(aggr="sum", node_dim=0)
        self.size, self.edge_labels = size, edge_labels
        self.dropout = nn.Dropout(dropout)

    @property
    def kind(self) -> str:
        """What messages call this layer."""
        return type(self).__name__

    def forward(self, states: Tensor, neighbours: Neighbours) -> tuple[Tensor, Tensor | None]:
        """From states [N, size]: what each node reads [N, size], and the attention [E + N, heads]
        or None."""
        raise NotImplementedError

    def attend(
        self, messages: Tensor, scores: Tensor, neighbours: Neighbours
    ) -> tuple[Tensor, Tensor]:
        """Sum messages by the softmax of scores [E + N, heads]; return the sums and the softmax.

        Messages are per node [N, heads, size] or per edge [E + N, heads, size]. The two counts are
        equal only if the self-loops are the only edges, and then both mean the same.
        """
        index, nodes, edges = neighbours.index, len(neighbours.node_type), len(neighbours.weight)
        if messages.dim() != 3 or len(messages) not in (nodes, edges):
            raise ValueError(
                f"attend takes messages [{nodes} nodes, heads, size] or [{edges} edges and "
                f"self-loops, heads, size], not {list(messages.shape)}"
            )
        if scores.dim() != 2 or len(scores) != edges:
            raise ValueError(
                f"attend takes scores [{edges} edges and self-loops, heads], "
                f"not {list(scores.shape)}"
            )
        if len(messages) != nodes:  # Each edge sends its own row.
            index = torch.stack([torch.arange(edges, device=index.device), index[1]])
        attention = weighted_softmax(scores, neighbours)
        share, size = self.dropout(attention), (len(messages), nodes)
        return self.propagate(index, size=size, sent=(messages, None), share=share), attention

    def message(self, sent_j: Tensor, share: Tensor) -> Tensor:
        return sent_j * share.to(sent_j.dtype).unsqueeze(-1)


def weighted_softmax(scores: Tensor, neighbours: Neighbours) -> Tensor:
    """w exp(s) / sum of w exp(s) over each receiver's edges, so that w = 0 is deletion."""
    receiver, nodes = neighbours.index[1], len(neighbours.node_type)
    weight = neighbours.weight.unsqueeze(-1)
    scores = scores.to(weight.dtype)
    # Subtracting the highest score keeps exp from overflowing. Deleted edges don't count for it,
    # because a high score of theirs would make all the other terms round to zero.
    surviving = scores.detach().masked_fill(weight == 0, -torch.inf)
    shifted = scores - scatter(surviving, receiver, dim_size=nodes, reduce="max")[receiver]
    terms = weight * shifted.clamp(max=30).exp()
    return terms / neighbours.total(terms)


def pair_scores(receiving: Tensor, sending: Tensor, neighbours: Neighbours) -> Tensor:
    """LeakyReLU of a linear function of [receiver; message], from its two halves [N, heads]."""
    sender, receiver = neighbours.index
    scores = receiving.index_select(0, receiver) + sending.index_select(0, sender)
    return nn.functional.leaky_relu(scores, NEGATIVE_SLOPE)


def read_and_attention(
    output: Tensor | tuple[Tensor, Tensor | None],
) -> tuple[Tensor, Tensor | None]:
    """A layer that has no attention may return what it read alone."""
    return (output, None) if isinstance(output, Tensor) else output
