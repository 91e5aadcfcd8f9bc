"""Batches made of copies of another batch's examples, which share its pass of the encoder."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.utils import cumsum

from dqg.data.batch import Batch
from dqg.data.graph_batch import Graphs
from dqg.data.vocabulary import PAD
from dqg.model.backbone import Document
from dqg.model.network import Reading


class Part(NamedTuple):
    """Some kind of item, such as nodes, in the copies."""

    copy: Tensor  # which copy each belongs to
    origin: Tensor  # which item of the original batch it is


class Copies(NamedTuple):
    batch: Batch
    reading: Reading
    nodes: Part
    edges: Part


def copy_examples(batch: Batch, reading: Reading, examples: Tensor) -> Copies:
    copied, nodes, edges = copy_batch(batch, examples)
    document = Document(*(part[examples] for part in reading.document))
    assert reading.nodes is not None
    return Copies(copied, Reading(document, reading.nodes[nodes.origin]), nodes, edges)


def copy_batch(batch: Batch, examples: Tensor) -> tuple[Batch, Part, Part]:
    """A batch of the given examples, which may repeat, with its nodes' and edges' origins."""
    graphs = batch.graphs
    nodes = copy_items(graphs.batch, examples, len(batch))
    edges = copy_items(graphs.batch[graphs.edge_index[0]], examples, len(batch))
    members = copy_items(graphs.batch[graphs.member_node], examples, len(batch))
    ptr = cumsum(graphs.ptr.diff()[examples])
    shift = ptr[:-1] - graphs.ptr[examples]
    copied = Graphs(
        features=graphs.features[nodes.origin],
        relevant=graphs.relevant[nodes.origin],
        batch=nodes.copy,
        ptr=ptr,
        edge_index=graphs.edge_index[:, edges.origin] + shift[edges.copy],
        edge_label=graphs.edge_label[edges.origin],
        member_node=graphs.member_node[members.origin] + shift[members.copy],
        member_word=graphs.member_word[members.origin],
        num_nodes=len(nodes.copy),
    )
    source = batch.source.changed(lambda ids: ids[examples])
    question, chosen = batch.question[examples], examples.cpu().numpy()
    question = question[:, : int((question != PAD).sum(1).max())]
    rows, positions = batch.rows.take(chosen), batch.positions[chosen]
    return Batch(source, copied, question, rows, positions), nodes, edges


def copy_items(owner: Tensor, chosen: Tensor, owners: int) -> Part:
    """All items of each chosen owner in turn. Items must be sorted by `owner`."""
    sizes = owner.bincount(minlength=owners)
    copy = torch.repeat_interleave(sizes[chosen])
    within = torch.arange(len(copy), device=copy.device) - cumsum(sizes[chosen])[copy]
    return Part(copy, cumsum(sizes)[chosen][copy] + within)
