"""The units that probes remove and explainers weigh."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.utils import scatter

from dqg.analysis.hashed_random import rank_within
from dqg.data.graph_batch import Graphs


class Links(NamedTuple):
    """A link is an edge, or two opposite edges with one label, such as a SIMILAR pair."""

    of_edge: Tensor  # [E] each edge's link
    ends: Tensor  # [2, L] source and target of its first edge
    label: Tensor  # [L]
    example: Tensor  # [L]
    number: Tensor  # [L] within its example, whatever the batch
    edges: Tensor  # [L] how many edges it stands for

    @classmethod
    def of(cls, graphs: Graphs) -> "Links":
        low, high = graphs.edge_index.sort(dim=0).values
        labels = int(graphs.edge_label.max()) + 1 if graphs.num_edges else 1
        keys = (low * graphs.num_nodes + high) * labels + graphs.edge_label
        _, of_edge, edges = keys.unique(return_inverse=True, return_counts=True)
        positions = torch.arange(len(keys), device=keys.device)
        first = scatter(positions, of_edge, dim_size=len(edges), reduce="min")
        example = graphs.batch[low[first]]
        ends, label = graphs.edge_index[:, first], graphs.edge_label[first]
        return cls(of_edge, ends, label, example, rank_within(example), edges)
