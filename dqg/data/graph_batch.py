"""The graphs of several examples as one torch-geometric graph."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import cumsum

from dqg.config.graph_model import EdgeSetting, LabelSetting
from dqg.data.gold_labels import LABEL_FIELDS
from dqg.data.rows import SCHEMA, flat, lengths
from dqg.data.vocabulary import PAD, Vocabulary
from dqg.graphs.graph import NODE_TYPES, Edge
from dqg.graphs.rewiring import rewire

FEATURES = ("type", "in_answer", "tag")


class Graphs(Data):
    """Disjoint graphs with N nodes, E edges and M (node, word) memberships in all."""

    features: Tensor  # [N, 3] ids, in the order of FEATURES
    relevant: Tensor  # [N] the selection label
    batch: Tensor  # [N] each node's example
    ptr: Tensor  # [examples + 1] each example's first node
    edge_index: Tensor  # [2, E] source and target; no self-loops
    edge_label: Tensor  # [E] ids; PAD for edges that no parse made
    member_node: Tensor  # [M]
    member_word: Tensor  # [M] position in the node's example


def collate_graphs(
    rows: pa.RecordBatch, vocabulary: Vocabulary, edges: EdgeSetting, labels: LabelSetting
) -> Graphs:
    nodes = rows["nodes"].flatten()
    sizes = torch.from_numpy(lengths(rows["nodes"]))
    ptr, batch = cumsum(sizes), torch.repeat_interleave(sizes)
    features = [
        np.asarray(pc.index_in(nodes.field("type"), pa.array(NODE_TYPES))),
        np.asarray(nodes.field("in_answer")),
        vocabulary.tags.ids(nodes.field("pos")),
    ]
    relevant = nodes.field(LABEL_FIELDS[labels])

    links = _rewired(rows) if edges == "shuffled" else rows["edges"]
    ends = np.stack([np.asarray(links.flatten().field(end)) for end in ("source", "target")])
    edge_index = torch.from_numpy(ends) + ptr[:-1].repeat_interleave(torch.tensor(lengths(links)))
    edge_label = torch.from_numpy(vocabulary.edge_labels.ids(links.flatten().field("label")))
    if edges == "none":
        edge_index, edge_label = edge_index[:, :0], edge_label[:0]
    elif edges in ("full", "complement"):
        pairs = all_pairs(ptr, batch)
        edge_index = pairs if edges == "full" else pairs[:, ~among(pairs, edge_index, len(batch))]
        edge_label = torch.full_like(edge_index[0], PAD)

    return Graphs(
        features=torch.from_numpy(np.stack(features, axis=1).astype(np.int64)),
        relevant=torch.tensor(np.asarray(relevant)),
        batch=batch,
        ptr=ptr,
        edge_index=edge_index,
        edge_label=edge_label,
        member_node=torch.repeat_interleave(torch.from_numpy(lengths(nodes.field("tokens")))),
        member_word=torch.from_numpy(flat(nodes.field("tokens"))).long(),
        num_nodes=len(batch),
    )


def all_pairs(ptr: Tensor, batch: Tensor) -> Tensor:
    """An edge from each node to each other node of its example."""
    others = ptr.diff()[batch]
    source = torch.repeat_interleave(others)
    target = torch.arange(len(source), device=ptr.device) - cumsum(others)[source]
    target += ptr[batch[source]]
    return torch.stack([source, target])[:, source != target]


def among(edges: Tensor, others: Tensor, nodes: int) -> Tensor:
    """For each of `edges`, whether `others` has it too."""
    return torch.isin(edges[0] * nodes + edges[1], others[0] * nodes + others[1])


def _rewired(rows: pa.RecordBatch) -> pa.Array:
    shuffled = [
        [(e.source, e.target, e.label) for e in rewire([Edge(**edge) for edge in edges], seed)]
        for edges, seed in zip(rows["edges"].to_pylist(), rows["seed"].to_pylist(), strict=True)
    ]
    return pa.array(shuffled, SCHEMA.field("edges").type)
