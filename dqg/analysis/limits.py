"""What keeps the time of an explanation in proportion to the size of its example."""

from collections.abc import Iterable

import torch
from torch import Tensor

from dqg.analysis.hashed_random import rank_within, uniform
from dqg.data.batch import Batch
from dqg.data.graph_batch import Graphs

# An exact explainer runs the model on the whole example once per link, so its cost grows as the
# square of the example's size. 300 nodes are about 700 words.
EXACT_NODES, EXACT_EDGES = 300, 4000
# In a long text, repeated names bring much of the graph within a node's reach. Explaining every
# node would then cost the square of the size too.
EXPLAINED_NODES = 100
PICTURED_NODES = 100  # A picture of more is over a metre tall, and takes many seconds to draw.


def why_not_exact(batches: Iterable[Batch]) -> str | None:
    """Why an exact explainer refuses one of these examples, or None."""
    for graphs in (batch.graphs for batch in batches):
        nodes = int(graphs.ptr.diff().max())
        edges = int(graphs.batch[graphs.edge_index[0]].bincount(minlength=1).max())
        if nodes > EXACT_NODES or edges > EXACT_EDGES:
            size = f"{nodes:,} nodes" if nodes > EXACT_NODES else f"{edges:,} edges"
            return (
                f"it takes at most {EXACT_NODES:,} nodes and {EXACT_EDGES:,} edges, and an "
                f"example has {size}; integrated_gradients has no limit"
            )
    return None


def explained_nodes(graphs: Graphs, seeds: Tensor, selection: Tensor) -> Tensor:
    """All nodes of an ordinary example. Of a larger one, the node that is likeliest by
    `selection` [N], and a random sample that only the example's content decides."""
    numbers = torch.arange(graphs.num_nodes, device=seeds.device) - graphs.ptr[graphs.batch]
    likeliest = rank_within(graphs.batch, -selection) == 0
    draws = uniform(0, 4, seeds[graphs.batch], numbers).masked_fill(likeliest, -1)
    return (rank_within(graphs.batch, draws) < EXPLAINED_NODES).nonzero().squeeze(1)
