"""`model=ggnn`: no relations and no attention (Li et al., 2016).

out_i = sum_j w_ij W h_j / sum_j w_ij
"""

from torch import Tensor

from dqg.model.attention.base import Attention, Neighbours
from dqg.model.kernels import Linear


class MeanAttention(Attention):
    def __init__(self, size: int, edge_labels: int, dropout: float) -> None:
        super().__init__(size, edge_labels, dropout=0.0)  # There is no attention to drop.
        self.matrix = Linear(size, size, bias=False)

    def forward(self, states: Tensor, neighbours: Neighbours) -> tuple[Tensor, None]:
        equal_scores = states.new_zeros(len(neighbours.weight), 1)
        read, _ = self.attend(self.matrix(states).unsqueeze(1), equal_scores, neighbours)
        return read.squeeze(1), None
