"""torch-geometric's GNNExplainer, one node at a time, as its users would run it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric import explain
from torch_geometric.nn import SimpleConv

from dqg.analysis.explainers import Attribution, GNNExplainer
from dqg.analysis.node_targets import NodeTargets
from dqg.analysis.pyg import PyGModel
from dqg.analysis.stand_in import StandIn

SEED = 0
SETTINGS = GNNExplainer()  # the published ones, whose penalties are torch-geometric's defaults

Peer = Callable[[], explain.Explanation]


def through_adapter(target: NodeTargets) -> Peer:
    """It starts from the masks that ours does, so it should end with ours too."""
    model = PyGModel(target.predictions)
    explainer = _explainer(model, _SameStart(target), model.model_config)
    return partial(explainer, model.x, model.edge_index, index=int(target.nodes))


def on_plain_model(target: NodeTargets, stand_in: StandIn) -> Peer:
    """Without the adapter's overhead, but with other masks: an entry for each way of an edge."""
    graphs, model = target.graphs, _PlainStandIn(stand_in)
    columns = map(nn.functional.one_hot, graphs.features.T, stand_in.feature_sizes)
    x = torch.cat(list(columns), dim=1).float()
    edge_index = torch.cat([graphs.edge_index, graphs.edge_index.flip(0)], dim=1)
    torch.testing.assert_close(
        model(x, edge_index), target.predictions.logits, atol=1e-4, rtol=1e-4
    )
    algorithm = explain.GNNExplainer(SETTINGS.steps, SETTINGS.lr)
    config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    return partial(_explainer(model, algorithm, config), x, edge_index, index=int(target.nodes))


def mask_difference(target: NodeTargets, ours: Attribution, theirs: explain.Explanation) -> float:
    """The largest, over links and features."""
    links = torch.zeros_like(theirs.edge_mask).index_copy(0, target.link, ours.links)
    differences = links - theirs.edge_mask, (ours.features - theirs.node_mask).flatten()
    return float(torch.cat(differences).abs().max())


def _explainer(model: nn.Module, algorithm: Any, config: dict[str, str]) -> explain.Explainer:
    masks = {"node_mask_type": "common_attributes", "edge_mask_type": "object"}
    return explain.Explainer(model, algorithm, "model", config, **masks)


class _SameStart(explain.GNNExplainer):
    def __init__(self, target: NodeTargets) -> None:
        super().__init__(SETTINGS.steps, SETTINGS.lr)
        self.link, self.start = target.link, SETTINGS.start(target, SEED)

    def _initialize_masks(self, x: Tensor, edge_index: Tensor) -> None:
        super()._initialize_masks(x, edge_index)
        self.edge_mask.data[self.link], self.node_mask.data[:] = self.start


class _PlainStandIn(nn.Module):
    def __init__(self, stand_in: StandIn) -> None:
        super().__init__()
        self.sum = SimpleConv(aggr="sum")
        self.layers, self.output = stand_in.layers, stand_in.output

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        outputs = []
        for layer in self.layers:
            x = nn.functional.normalize(layer(self.sum(x, edge_index)))
            x = x if layer is self.layers[-1] else x.relu()
            outputs.append(x)
        return self.output(torch.cat(outputs, dim=1))
