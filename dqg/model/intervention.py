"""The one way to interfere with the graph encoder. Probes and explainers are values of it."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Intervention:
    # [N, 3] ids to embed in place of the nodes' own. A node's real type still picks its matrix.
    features: Tensor | None = None
    # [N, 3] or [3]: factors on the embeddings of type, in-answer flag and tag.
    feature_mask: Tensor | None = None
    # [E] factors inside the attention softmax: 1 changes nothing, and 0 deletes the edge.
    edge_weight: Tensor | None = None
    # [layers, 2 directions, ...]. For K heads, [K] factors on their outputs. For type matrices,
    # [3, 3]: row t holds the share of each matrix in the messages that nodes of type t send.
    relation_mask: Tensor | None = None
