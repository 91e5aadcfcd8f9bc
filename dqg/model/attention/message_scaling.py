"""Scaling the messages of a torch-geometric layer, edge by edge.

torch-geometric's own edge mask assumes that messages come in the order of the given edges. Layers
that split their edges by type or put self-loops first break that, so here each message's edge is
looked up by its two ends. No two edges of a graph have the same sender and the same receiver.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import MeanAggregation, MessagePassing
from torch_geometric.utils import scatter

from dqg.errors import DqgError
from dqg.model.attention.base import Neighbours


def positions(edges: Tensor, neighbours: Neighbours) -> Tensor:
    """Where each of the edges [2, M] stands in `neighbours.index`."""
    nodes = len(neighbours.node_type)
    keys, order = (neighbours.index[0] * nodes + neighbours.index[1]).sort()
    wanted = edges[0] * nodes + edges[1]
    found = torch.searchsorted(keys, wanted).clamp(max=len(keys) - 1)
    if not torch.equal(keys[found], wanted):
        raise DqgError(
            "model.attention sends messages along edges that it was not given, so they cannot be "
            "weighted. dqg already runs each layer along the edges and against them"
        )
    return order[found]


def averages(layer: nn.Module) -> bool:
    return isinstance(getattr(layer, "aggr_module", None), MeanAggregation)


@contextmanager
def on_messages(
    convolution: nn.Module, change: Callable[[MessagePassing, Tensor, Tensor], Tensor | None]
) -> Iterator[None]:
    """Within the block, `change(layer, edges, messages)` may replace each step's messages."""
    edges_of: dict[MessagePassing, Tensor] = {}

    def note_edges(layer: MessagePassing, arguments: tuple[Any, ...]) -> None:
        edges_of[layer] = arguments[0]

    def changed(layer: MessagePassing, _: Any, messages: Tensor) -> Tensor | None:
        return change(layer, edges_of[layer], messages)

    with ExitStack() as hooks:
        for layer in convolution.modules():
            if isinstance(layer, MessagePassing):
                hooks.enter_context(layer.register_propagate_forward_pre_hook(note_edges))
                hooks.enter_context(layer.register_message_forward_hook(changed))
        yield


def scale(
    neighbours: Neighbours, factors: Tensor, layer: MessagePassing, edges: Tensor, messages: Tensor
) -> Tensor:
    """The messages along `edges`, times their rows of `factors` [E + N, 1 or heads]."""
    rows = positions(edges, neighbours)
    factors = factors.index_select(0, rows)
    if averages(layer):
        # The layer divides by the number of edges. Divide by the sum of their weights instead,
        # or by 1 if that is more, so that the last edge fades out as its weight falls.
        weight, receiver = neighbours.weight.index_select(0, rows), edges[1]
        pairs = torch.stack([torch.ones_like(weight), weight], dim=1)
        count, total = scatter(pairs, receiver, dim_size=len(neighbours.node_type))[receiver].T
        factors = factors * (count / total.where(total > 1, 1)).unsqueeze(1)
    messages = messages.movedim(layer.node_dim, 0)
    factors = factors.reshape(*factors.shape, *[1] * (messages.dim() - 2))
    return (messages * factors.to(messages.dtype)).movedim(0, layer.node_dim)
