"""Each node's receptive field as a graph of its own, so that each can have its own mask."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import coo_array, csr_array, eye_array
from torch import Tensor

from dqg.data.graph_batch import Graphs


class Ring(NamedTuple):
    """How many nodes and edges lie within some number of hops of the targets."""

    nodes: int
    edges: int


class Fields(NamedTuple):
    """Disjoint copies, with all nodes and edges sorted nearest first: the targets lead."""

    graphs: Graphs  # `batch` says which target a node belongs to
    rings: list[Ring]  # for 0 hops and up
    node_origin: Tensor  # which node of the original graphs each is
    edge_origin: Tensor
    edge_owner: Tensor  # which target each edge belongs to


class Neighbourhoods:
    """Which nodes lie within `hops` of each node, and which edges are on a way there.

    With `hops` None, a node's neighbourhood is all that it is connected to.
    """

    def __init__(self, graphs: Graphs, hops: int | None) -> None:
        self.graphs = graphs
        ends, edges = graphs.edge_index.cpu().numpy(), np.arange(graphs.num_edges)
        self.touches = csr_array(  # [N, E] whether the node is an end of the edge
            (np.ones(ends.size, bool), (ends.flatten(), np.tile(edges, 2))),
            shape=(graphs.num_nodes, len(edges)),
        )
        # For 0 hops and up, [N, N] whether two nodes are at most that far apart, either way.
        self.within = [eye_array(graphs.num_nodes, dtype=bool, format="csr")]
        step = self.touches @ self.touches.T + self.within[0]
        for _ in range(graphs.num_nodes if hops is None else hops):
            self.within.append(self.within[-1] @ step)
            if hops is None and self.within[-1].nnz == self.within[-2].nnz:
                break
        self.hops = len(self.within) - 1

    def sizes(self) -> np.ndarray:
        """Each field's number of edges."""
        return np.diff((self.within[-2] @ self.touches).indptr)

    def fields(self, targets: Tensor) -> Fields:
        within = [reached[targets.cpu().numpy()] for reached in self.within]
        owner, node, node_counts = _nearest_first(within, targets.device)
        nothing = csr_array((len(targets), self.touches.shape[1]), dtype=bool)
        used = [nothing, *(reached @ self.touches for reached in within[:-1])]
        edge_owner, edge, edge_counts = _nearest_first(used, targets.device)

        # Find each edge's ends among the nodes that were copied for the same target.
        graphs = self.graphs
        keys, order = (owner * graphs.num_nodes + node).sort()
        ends = torch.searchsorted(keys, edge_owner * graphs.num_nodes + graphs.edge_index[:, edge])
        copies = Graphs(
            features=graphs.features[node],
            batch=owner,
            edge_index=order[ends],
            edge_label=graphs.edge_label[edge],
            num_nodes=len(node),
        )
        return Fields(copies, list(map(Ring, node_counts, edge_counts)), node, edge, edge_owner)


def _nearest_first(
    within: list[csr_array], device: torch.device
) -> tuple[Tensor, Tensor, list[int]]:
    """The rows and columns of ever larger sets, in the order of the first set that has them."""
    sets = coo_array(sum(reached.astype(int) for reached in within))
    order = np.lexsort((sets.col, sets.row, -sets.data))
    rows, columns = torch.from_numpy(np.stack(sets.coords)[:, order]).long().to(device)
    return rows, columns, [reached.nnz for reached in within]
