"""`model=original`: Goh et al. (2021), Eq. 2-4.

m_j = W[type of j] h_j        a_ij = softmax_j LeakyReLU(v . [h_i; m_j] + b)
out_i = sum_j a_ij m_j
"""

from dataclasses import replace
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention.base import Attention, Neighbours, pair_scores
from dqg.model.kernels.linear import Linear, linear, product, product_type, spare_rows

WORTH_SORTING = 128  # nodes


class TypedAttention(Attention):
    def __init__(self, size: int, edge_labels: int, dropout: float) -> None:
        super().__init__(size, edge_labels, dropout)
        self.matrices = Linear(size, len(NODE_TYPES) * size, bias=False)
        self.scorer = Linear(2 * size, 1)

    def forward(self, states: Tensor, neighbours: Neighbours) -> tuple[Tensor, Tensor]:
        matrices = self.matrices.weight.unflatten(0, (len(NODE_TYPES), self.size))
        if neighbours.relation_mask is not None:
            matrices = torch.einsum("ts,soi->toi", neighbours.relation_mask, matrices)
        messages, rows = _by_own_matrix(states, matrices, neighbours.node_type)
        sender, receiver = neighbours.index  # Renumbering senders spares moving their messages.
        neighbours = replace(neighbours, index=torch.stack([rows[sender], receiver]))

        for_receiver, for_message = self.scorer.weight[0].chunk(2)
        receiving = (states * for_receiver.to(states.dtype)).sum(1, keepdim=True) + self.scorer.bias
        sending = (messages * for_message.to(messages.dtype)).sum(1, keepdim=True)
        scores = pair_scores(receiving, sending, neighbours)
        read, attention = self.attend(messages.unsqueeze(1), scores, neighbours)
        return read.squeeze(1), attention


def _by_own_matrix(states: Tensor, matrices: Tensor, types: Tensor) -> tuple[Tensor, Tensor]:
    """Messages in whatever order is cheapest, and which row is each node's."""
    matrices = matrices.to(product_type(states))
    # Sorting by type doesn't repay itself on a few nodes, and a GPU would have to stop and count.
    if not states.is_cpu or len(states) < WORTH_SORTING:
        by_type = linear(states, matrices.flatten(0, 1)).view(-1, matrices.size(1))
        return by_type, torch.arange(len(states), device=states.device) * len(matrices) + types
    order, counts, places = _grouped(types.numpy(), states)
    groups = states.index_select(0, order).split(counts)
    return torch.cat([product(*pair) for pair in zip(groups, matrices, strict=True)]), places


def _grouped(types: np.ndarray, like: Tensor) -> tuple[Tensor, list[int], Tensor]:
    """The nodes by type, each group filled up with node 0; the groups' sizes; each node's place."""
    members = [np.flatnonzero(types == kind) for kind in range(len(NODE_TYPES))]
    counts = [len(nodes) + spare_rows(len(nodes), like) for nodes in members]
    order, places = np.zeros(sum(counts), np.int64), np.empty(len(types), np.int64)
    for nodes, end, count in zip(members, accumulate(counts), counts, strict=True):
        places[nodes] = np.arange(len(nodes)) + end - count
    order[places] = np.arange(len(types))
    return torch.from_numpy(order), counts, torch.from_numpy(places)
