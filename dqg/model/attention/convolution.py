"""A torch-geometric convolution as one direction of a graph layer.

The convolution gets the graph's edges, and adds self-loops or not, as it does anywhere else. An
edge of weight 0 is left out, so deletion is exact. A weight w between 0 and 1 goes to the
convolution's `edge_weight` if it has one, and otherwise scales the edge's message:

sum:        out_i = sum_j w_ij m_ij
mean:       out_i = sum_j w_ij m_ij / max(1, sum_j w_ij)
attention:  out_i = sum_j w_ij a_ij m_ij / sum_j w_ij a_ij * min(1, sum_j w_ij)

Each of these nears deletion as a weight nears 0, which the gradient explainers need.
"""

import inspect
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from dqg.model.attention.base import Attention, Neighbours
from dqg.model.attention.message_scaling import averages, on_messages, positions, scale
from dqg.model.attention.trial import SmallGraph, is_softmax, same
from dqg.model.kernels import Linear

# The arguments of a convolution's `forward` that dqg can fill, after the states and the edges.
INPUTS = ("edge_weight", "edge_type", "edge_attr", "node_type", "x_0")
# Smaller weights count as 0, because normalising by them would make gradients overflow fp32.
NEGLIGIBLE = 1e-15


class Convolution(Attention):
    def __init__(
        self, size: int, edge_labels: int, convolution: nn.Module, label_size: int | None = None
    ) -> None:
        """With a `label_size`, the convolution's `edge_attr` is an embedding of the label."""
        super().__init__(size, edge_labels, dropout=0.0)
        self.convolution = convolution
        self.labels = nn.Embedding(edge_labels, label_size) if label_size else None
        self.inputs = set(inspect.signature(convolution.forward).parameters)
        self.returns_attention = "return_attention_weights" in self.inputs
        # A mean or a softmax would not be renormalised if the convolution applied the weights.
        renormalised = self.returns_attention or averages(convolution)
        self.takes_weights = "edge_weight" in self.inputs and not renormalised
        for layer in convolution.modules():
            if isinstance(layer, MessagePassing):
                layer.fuse = False  # `message_and_aggregate` never forms the messages to scale.
        self.eval()
        self._learn_from_a_run()
        self.train()

    @property
    def kind(self) -> str:
        return type(self.convolution).__name__

    def forward(self, states: Tensor, neighbours: Neighbours) -> tuple[Tensor, Tensor | None]:
        weight = neighbours.weight.where(neighbours.weight > NEGLIGIBLE, 0)
        neighbours = replace(neighbours, weight=weight)
        fractional = weight.requires_grad or bool(((weight != 0) & (weight != 1)).any())
        read, attention = self._weighted(states, neighbours, fractional)
        if fractional and self.jumps_at_zero:
            read = read + self._share_of_jump(states, neighbours)
        return self.output(read), attention

    def _weighted(
        self, states: Tensor, neighbours: Neighbours, fractional: bool
    ) -> tuple[Tensor, Tensor | None]:
        """The convolution's output under the weights and the mask over heads, and its attention."""
        shares = factors = None
        if fractional and not self.takes_weights:
            shares = factors = self._factors(states, neighbours)
        if self.heads and neighbours.relation_mask is not None:
            ones = torch.ones_like(neighbours.weight).unsqueeze(1)
            factors = neighbours.relation_mask * (ones if factors is None else factors)
        if factors is None:
            read, attention = self._convolve(states, neighbours)
        else:
            with on_messages(self.convolution, partial(scale, neighbours, factors)):
                read, attention = self._convolve(states, neighbours)
        if attention is not None:
            attention = _rest_to_self(
                attention if shares is None else attention * shares, neighbours
            )
        return read, attention

    def _convolve(self, states: Tensor, neighbours: Neighbours) -> tuple[Tensor, Tensor | None]:
        """Run the convolution on the edges whose weight is not 0."""
        kept = (_is_edge(neighbours) & (neighbours.weight > 0)).nonzero().squeeze(1)
        label, weight = neighbours.label[kept], neighbours.weight[kept]
        offered = {
            "edge_weight": weight if self.takes_weights else None,
            "edge_type": label,
            "edge_attr": self.labels(label) if self.labels else None,
            "node_type": neighbours.node_type,
            "x_0": neighbours.first_states,
            "return_attention_weights": self.returns_attention or None,
        }
        if "edge_weight" in self.inputs and averages(self.convolution):
            offered["edge_weight"] = torch.ones_like(weight)
        arguments = {name: value for name, value in offered.items() if name in self.inputs}
        output = self.convolution(states, edge_index=neighbours.index[:, kept], **arguments)
        if not self.returns_attention:
            return output, None
        read, (edges, attention) = output
        attention = attention.flatten(1) if attention.dim() > 1 else attention.unsqueeze(1)
        rows = positions(edges, neighbours)
        return read, scatter(attention.float(), rows, dim_size=len(neighbours.weight))

    def _factors(self, states: Tensor, neighbours: Neighbours) -> Tensor:
        """[E + N, 1 or heads] what each message is multiplied by. Attention takes a run to find."""
        weight = neighbours.weight.unsqueeze(1)
        if not self.heads:
            return weight
        _, attention = self._convolve(states, neighbours)
        assert attention is not None, "a layer with heads returns it"
        total = neighbours.total(weight * attention)
        factors = weight / total.where(total > 0, 1)
        if self.attends_to_self:
            return factors
        present = neighbours.total(weight * _is_edge(neighbours).unsqueeze(1))
        return factors * present.where(present <= 1, 1)

    def _jump(self, states: Tensor, neighbours: Neighbours) -> Tensor:
        """The output without edges, less the output when their weights are all but 0."""
        edge, weight = _is_edge(neighbours), neighbours.weight.detach()
        faint = weight.where(~edge | (weight == 0), 2 * NEGLIGIBLE)
        without, _ = self._weighted(states, replace(neighbours, weight=weight * ~edge), False)
        return without - self._weighted(states, replace(neighbours, weight=faint), True)[0]

    def _share_of_jump(self, states: Tensor, neighbours: Neighbours) -> Tensor:
        """Some layers notice an edge even if its message is 0, for instance by counting it. That
        effect is faded out with the mean weight of the node's edges, so that integrated gradients
        add up to the effect of deleting them all."""
        kept = _is_edge(neighbours) & (neighbours.weight > 0)
        lost, receiver = 1 - neighbours.weight[kept], neighbours.index[1, kept]
        share = scatter(lost, receiver, dim_size=len(states), reduce="mean")
        return share.unsqueeze(1) * self._jump(states, neighbours)

    def _learn_from_a_run(self) -> None:
        """Find the output's width, whether there is softmax attention, and any jump at weight 0."""
        states, neighbours = SmallGraph(self.size, self.edge_labels).inputs()
        shapes: list[torch.Size] = []
        with torch.no_grad():
            with on_messages(self.convolution, lambda _, __, sent: shapes.append(sent.shape)):
                read, attention = self._convolve(states, neighbours)
            if attention is not None:
                heads = attention.size(1)
                by_head = len(shapes) == 1 and (heads == 1 or shapes[0][1:-1] == (heads,))
                self.attends_to_self = bool(attention[~_is_edge(neighbours)].any())
                alone = neighbours.total(attention) == 0  # Only its self-loop enters such a node.
                if by_head and is_softmax(attention.where(~alone, 1), neighbours):
                    self.heads = heads
                self.returns_attention = bool(self.heads)
            self.jumps_at_zero = not same(read + self._jump(states, neighbours), read)
        width = read.size(-1)
        self.output = nn.Identity() if width == self.size else Linear(width, self.size)


def _is_edge(neighbours: Neighbours) -> Tensor:
    """[E + N] False for the self-loops."""
    return neighbours.index[0] != neighbours.index[1]


def _rest_to_self(attention: Tensor, neighbours: Neighbours) -> Tensor:
    """A node that has nothing to attend to keeps its attention, so each node's still sums to 1."""
    rest = (1 - neighbours.total(attention)).clamp(min=0)
    return attention + rest * ~_is_edge(neighbours).unsqueeze(1)
