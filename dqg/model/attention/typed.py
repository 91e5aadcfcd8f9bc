"""`model=original`: Goh et al. (2021), Eq. 2-4.

m_j = W[type of j] h_j        a_ij = softmax_j LeakyReLU(v . [h_i; m_j] + b)
out_i = sum_j a_ij m_j
"""

import torch
from torch import Tensor

from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention.base import Attention, Neighbours, pair_scores
from dqg.model.kernels import Linear


class TypedAttention(Attention):
    def __init__(self, size: int, edge_labels: int, dropout: float) -> None:
        super().__init__(size, edge_labels, dropout)
        self.matrices = Linear(size, len(NODE_TYPES) * size, bias=False)
        self.scorer = Linear(2 * size, 1)

    def forward(self, states: Tensor, neighbours: Neighbours) -> tuple[Tensor, Tensor]:
        by_type = self.matrices(states).view(-1, len(NODE_TYPES), self.size)
        if neighbours.relation_mask is not None:
            by_type = neighbours.relation_mask @ by_type
        first_rows = torch.arange(len(states), device=states.device) * len(NODE_TYPES)
        messages = by_type.flatten(0, 1).index_select(0, first_rows + neighbours.node_type)

        for_receiver, for_message = self.scorer.weight.T.chunk(2)
        receiving = states @ for_receiver + self.scorer.bias
        scores = pair_scores(receiving, messages @ for_message, neighbours)
        read, attention = self.attend(messages.unsqueeze(1), scores, neighbours)
        return read.squeeze(1), attention
