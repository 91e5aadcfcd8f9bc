"""Between words and nodes: pooling words into nodes, and spreading nodes back over words."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

from dqg.data.graph_batch import Graphs
from dqg.model.backbone import Document
from dqg.model.kernels import Linear


class NodePooling(nn.Module):
    """Additive attention over a node's words, queried by the document (Pan et al., 2020).

    a_i = softmax over the node's words i of v . tanh(W_key word_i + W_query summary)
    node = tanh(W sum_i a_i word_i)
    """

    def __init__(self, word_size: int, attention_size: int, node_size: int) -> None:
        super().__init__()
        self.key = Linear(word_size, attention_size)
        self.query = Linear(word_size, attention_size, bias=False)
        self.score = Linear(attention_size, 1, bias=False)
        self.project = Linear(word_size, node_size)

    def forward(self, document: Document, graphs: Graphs) -> Tensor:
        words = document.words.flatten(0, 1).index_select(0, _slots(graphs, document.words.size(1)))
        queries = self.query(document.summary).index_select(0, graphs.batch[graphs.member_node])
        scores = self.score(torch.tanh(self.key(words) + queries))
        shares = softmax(scores.float(), graphs.member_node, num_nodes=graphs.num_nodes)
        pooled = scatter(
            shares.to(words.dtype) * words, graphs.member_node, dim_size=graphs.num_nodes
        )
        return self.project(pooled).tanh()


def spread_over_words(nodes: Tensor, graphs: Graphs, examples: int, length: int) -> Tensor:
    """[B, S, size]: the mean state of the nodes that contain each word, or zeros if none does."""
    members = nodes.index_select(0, graphs.member_node)
    means = scatter(members, _slots(graphs, length), dim_size=examples * length, reduce="mean")
    return means.unflatten(0, (examples, length))


def _slots(graphs: Graphs, length: int) -> Tensor:
    """Each membership's word, as a row of the padded words laid end to end."""
    return graphs.batch[graphs.member_node] * length + graphs.member_word
