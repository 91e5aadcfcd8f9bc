"""`model=multihead`: Goh et al. (2021), Eq. 5-8. K full-width heads; node types pick nothing.

m_kj = W_k h_j        a_kij = softmax_j LeakyReLU(v_k . [h_i; m_kj])
out_i = F [sum_j a_1ij m_1j; ...; sum_j a_Kij m_Kj] / K + b

F can absorb the 1 / K. Without it, each of Adam's steps moves the output K times as far, and
many heads train worse than one for that reason alone.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor

from dqg.model.attention.base import Attention, Neighbours, pair_scores
from dqg.model.kernels import Linear


class MultiHeadAttention(Attention):
    def __init__(self, size: int, edge_labels: int, dropout: float, heads: PositiveInt) -> None:
        super().__init__(size, edge_labels, dropout)
        self.heads: int = heads
        self.matrices = Linear(size, heads * size, bias=False)
        self.scorers = Linear(2 * size, heads, bias=False)
        self.combine = Linear(heads * size, size)

    def forward(self, states: Tensor, neighbours: Neighbours) -> tuple[Tensor, Tensor]:
        messages = self.matrices(states).unflatten(1, (self.heads, self.size))
        for_receiver, for_message = self.scorers.weight.chunk(2, dim=1)
        # v_k . W_k h_j is (v_k W_k) . h_j, which need not touch the K messages of every node.
        matrices = self.matrices.weight.unflatten(0, (self.heads, self.size))
        for_sender = torch.einsum("ko,koi->ki", for_message, matrices)
        scores = pair_scores(states @ for_receiver.T, states @ for_sender.T, neighbours)
        read, attention = self.attend(messages, scores, neighbours)
        if neighbours.relation_mask is not None:
            read = read * neighbours.relation_mask.unsqueeze(-1)
        return self.combine(read.flatten(1) / self.heads), attention
