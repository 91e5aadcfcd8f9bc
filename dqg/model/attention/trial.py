"""Trying a layer on a small graph, to learn whether probes and explainers can rely on it."""

from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor

from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention.base import Attention, Neighbours, read_and_attention

WEIGHT_ADVICE = (
    "so probes and explanations of it would be wrong. Read neighbours only through `attend`, or "
    "name a torch-geometric layer itself in model.attention._target_"
)


class Traits(NamedTuple):
    """What the trial found. The two reasons are None if all is well."""

    why_unfit: str | None
    why_no_attention: str | None
    # How many hops beyond the number of layers a stack of these layers can see. It is 0 if a layer
    # reads only a node's own edges, 1 if it also counts its neighbours' edges, as GCN does, and
    # None if one layer passes messages over several hops.
    extra_hops: int | None


NO_LAYERS = Traits(None, "model=no_graph has no attention", 0)


class SmallGraph:
    """A ladder of ten nodes, where node n is n // 2 hops from the first two, and beside it a star
    of nine nodes with larger states, which plays another example of the batch."""

    LADDER, STAR = 10, 9

    def __init__(self, size: int, edge_labels: int) -> None:
        ladder = [(n + 2, n) for n in range(self.LADDER - 2)]
        ladder += [e for n in range(0, self.LADDER - 2, 2) for e in ((n, n + 2), (n + 3, n))]
        centre, nodes = self.LADDER, self.LADDER + self.STAR
        star = [e for n in range(centre + 1, nodes) for e in ((n, centre), (centre, n))]
        self.edges = torch.tensor(ladder + star).T
        self.ones = torch.ones(self.edges.size(1))
        self.labels = (torch.arange(len(self.ones)) + 1) % edge_labels
        self.types = torch.arange(nodes) % len(NODE_TYPES)
        self.states = torch.randn(nodes, size, generator=torch.Generator().manual_seed(0)) / 2
        self.states[centre:] += 1

    def inputs(
        self, weight: Tensor | None = None, kept: Tensor | None = None, nodes: int | None = None
    ) -> tuple[Tensor, Neighbours]:
        """A layer's arguments, with these weights, only the `kept` edges and the first `nodes`."""
        states, weight = self.states[:nodes], self.ones if weight is None else weight
        inside = self.edges.amax(0) < len(states)
        kept = inside if kept is None else kept & inside
        edges = self.edges[:, kept], weight[kept], self.labels[kept]
        return states, Neighbours.along(*edges, self.types[:nodes], states)


def try_layer(layer: Attention) -> Traits:
    """Run a copy of the layer. It and the random state stay as they are, and its errors pass."""
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        layer = deepcopy(layer).eval().requires_grad_(False)
        for weight in layer.parameters():
            if weight.is_floating_point() and not weight.any():
                weight.normal_(std=0.1)  # A gate that starts at zero would hide the edges.
        graph = SmallGraph(layer.size, layer.edge_labels)
        with torch.autocast("cpu", enabled=False):
            trial = _Trial(layer, graph)
            fault, no_attention = trial.fault(), trial.lack_of_attention()
            return Traits(
                fault and f"{layer.kind} {fault}",
                no_attention and f"{layer.kind} {no_attention}",
                None if fault else trial.extra_hops(),
            )


def same(first: Tensor, second: Tensor) -> bool:
    """Whether two outputs differ by no more than rounding does."""
    return bool((first - second).abs().max() <= 1e-4 * second.abs().max())


def is_softmax(attention: Tensor, neighbours: Neighbours) -> bool:
    """Whether attention [E + N, heads] shares out 1 among the edges into each node."""
    return bool((attention >= 0).all() and ((neighbours.total(attention) - 1).abs() < 1e-3).all())


class _Trial:
    def __init__(self, layer: Attention, graph: SmallGraph) -> None:
        self.layer, self.graph = layer, graph
        self.whole, self.attention = read_and_attention(layer(*graph.inputs()))

    def read(
        self, weight: Tensor | None = None, kept: Tensor | None = None, nodes: int | None = None
    ) -> Tensor:
        return read_and_attention(self.layer(*self.graph.inputs(weight, kept, nodes)))[0]

    def fault(self) -> str | None:
        graph, whole = self.graph, self.whole
        if whole.shape != graph.states.shape:
            return f"returns {list(whole.shape)} for states {list(graph.states.shape)}"
        if not whole.isfinite().all():
            return "returns values that are not finite"
        if not same(self.read(), whole):
            return "gives another output each time, even in evaluation mode"
        if not same(self.read(nodes=graph.LADDER), whole[: graph.LADDER]):
            return (
                "lets the other examples of a batch change a node's output, as a normalisation "
                "over all nodes does, so scores would depend on the batch"
            )
        if same(self.read(0 * graph.ones), whole):
            return f"ignores the weights of edges, {WEIGHT_ADVICE}"
        numbers = torch.arange(len(graph.ones))
        for kept in (numbers % 3 == 0, numbers % 3 != 0, numbers < 0):
            if not same(self.read(kept.float()), self.read(kept=kept)):
                return f"doesn't treat an edge of weight 0 as deleted, {WEIGHT_ADVICE}"
        weight = torch.linspace(0.3, 0.9, len(numbers), requires_grad=True)
        read, slopes = self.read(weight), None
        if read.requires_grad:
            (slopes,) = torch.autograd.grad(read, weight, graph.states, allow_unused=True)
        if slopes is None or not (slopes.any() and slopes.isfinite().all()):
            return f"has no gradient in the weights of edges, {WEIGHT_ADVICE}"
        return None

    def lack_of_attention(self) -> str | None:
        attention, (_, neighbours) = self.attention, self.graph.inputs()
        if attention is None:
            return "has no attention"
        shaped = isinstance(attention, Tensor) and attention.shape[:-1] == neighbours.weight.shape
        if not (shaped and is_softmax(attention, neighbours)):
            return "returns no attention of shape [edges and self-loops, heads] that sums to 1"
        return None

    def extra_hops(self) -> int | None:
        """Found by comparing the outputs of the ladder's first two nodes."""
        if same(self.read(nodes=4)[:2], self.whole[:2]):
            return 0
        states, neighbours = self.graph.inputs(nodes=6)
        states = torch.cat(
            [states[:4], -states[4:]]
        )  # Two hops away, only the edges are as before.
        read, _ = read_and_attention(self.layer(states, neighbours))
        return 1 if same(read[:2], self.whole[:2]) else None
