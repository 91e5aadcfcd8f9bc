"""A content selector as a model that torch-geometric's own `Explainer` can run on."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from dqg.analysis.node_targets import NodePredictions
from dqg.data.graph_batch import FEATURES
from dqg.errors import DqgError
from dqg.model.intervention import Intervention


class PyGModel(nn.Module):
    """Use as `Explainer(model, ..., model_config=model.model_config)(model.x, model.edge_index)`.

    `x` is all ones, one column per node feature, so masking it masks that feature's embedding.
    `edge_index` has one column per link, so a mask has one entry per link.
    """

    def __init__(self, predictions: NodePredictions, both_ways: bool = False) -> None:
        super().__init__()
        self.predictions, self.encoder = predictions, _MaskedEncoder(predictions)
        # torch-geometric works out how far a model sees by counting layers of this kind.
        self.idle = nn.ModuleList(_Idle() for _ in range(predictions.neighbourhoods.hops - 1))
        self.x = predictions.inputs.new_ones(len(predictions.inputs), len(FEATURES))
        ends = predictions.links.ends
        self.edge_index = torch.cat([ends, ends.flip(0)], dim=1) if both_ways else ends
        self.binary = predictions.logits.size(1) == 2
        mode = "binary_classification" if self.binary else "multiclass_classification"
        self.model_config = {"mode": mode, "task_level": "node", "return_type": "raw"}

    def both_ways(self) -> "PyGModel":
        """With all links again, reversed; a link's weight is the mean of its two mask entries.

        The model reads along and against its edges. PGExplainer has to be shown both
        directions, because it drops each edge that is not on a directed path to the target.
        """
        return PyGModel(self.predictions, both_ways=True)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        if not torch.equal(edge_index, self.edge_index):
            raise DqgError("pass the adapter's own edge_index, and remove edges with an edge mask")
        logits = self.predictions.classifier.classify(self.encoder(x, edge_index))
        return logits[:, 1] - logits[:, 0] if self.binary else logits


class _Idle(MessagePassing):
    """A layer that does nothing. It is a subclass because making a plain `MessagePassing()`
    would replace `propagate` for every layer in the process."""


class _MaskedEncoder(MessagePassing):
    """torch-geometric multiplies messages by its mask, after any softmax. Sending a 1 along each
    link recovers the mask, which then enters as edge weights, where 0 is deletion. The real
    layers are not submodules, so torch-geometric neither masks nor changes them."""

    def __init__(self, predictions: NodePredictions) -> None:
        super().__init__(aggr="sum")
        self.predictions = predictions

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        predictions = self.predictions
        mask = self.propagate(edge_index, one=x.new_ones(len(x), 1)).squeeze(1)
        if len(mask) > len(predictions.links.label):
            mask = mask.view(2, -1).mean(0)
        change = Intervention(feature_mask=x, edge_weight=mask[predictions.links.of_edge])
        return predictions.classifier.encode(predictions.inputs, predictions.graphs, change).states

    def message(self, one_j: Tensor) -> Tensor:
        return one_j

    def aggregate(self, inputs: Tensor) -> Tensor:
        return inputs
