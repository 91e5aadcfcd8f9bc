"""Our GNNExplainer beside torch-geometric's, on one model of BA-Shapes (Ying et al., 2019).

python -m experiments.explainers.ba_shapes [--nodes 60] [--seed 0] [--edge-entropy 1]
"""

import time

import numpy as np
import torch
import torch_geometric.explain as pyg
import typer
from torch import Tensor
from torch_geometric import seed_everything
from torch_geometric.datasets import ExplainerDataset
from torch_geometric.datasets.graph_generator import BAGraph

from dqg.analysis.explainers import Explainer, GNNExplainer, find_explainer
from dqg.analysis.node_targets import NodePredictions
from dqg.analysis.pyg import PyGModel
from dqg.analysis.stand_in import train_stand_in
from dqg.data.graph_batch import FEATURES, Graphs
from experiments.explainers.recovery import auc, with_interval

BASE_NODES, HOUSES, HOUSE_NODES, CLASSES = 300, 80, 5, 4
TRAINING_GRAPHS = 4


def ba_shapes() -> Graphs:
    """All nodes have the same features. A node's class is its place in a house, or 0."""
    data = ExplainerDataset(BAGraph(BASE_NODES, num_edges=5), "house", HOUSES)[0]
    nodes = len(data.y)
    return Graphs(
        features=torch.zeros(nodes, len(FEATURES), dtype=torch.long),
        relevant=data.y,
        batch=torch.zeros(nodes, dtype=torch.long),
        ptr=torch.tensor([0, nodes]),
        edge_index=data.edge_index,
        edge_label=torch.zeros(data.num_edges, dtype=torch.long),
        num_nodes=nodes,
    )


def our_masks(
    predictions: NodePredictions, nodes: Tensor, explainer: Explainer, seed: int
) -> Tensor:
    """[nodes, links], NaN for a link that cannot reach the node."""
    masks = []
    for targets in predictions.targets(nodes):
        mask = torch.full((len(targets), len(predictions.links.label)), torch.nan)
        mask[targets.owner, targets.link] = explainer.explain(targets, seed).links
        masks.append(mask)
    return torch.cat(masks)


def their_masks(predictions: NodePredictions, nodes: Tensor, settings: GNNExplainer) -> Tensor:
    """With the same settings, from torch-geometric's own random start."""
    model = PyGModel(predictions)
    explainer = pyg.Explainer(
        model,
        pyg.GNNExplainer(epochs=settings.steps, lr=settings.lr, edge_ent=settings.edge_entropy),
        explanation_type="model",
        model_config=model.model_config,
        node_mask_type="common_attributes",
        edge_mask_type="object",
    )
    found = (explainer(model.x, model.edge_index, index=node) for node in nodes.tolist())
    return torch.stack([explanation.edge_mask for explanation in found])


def house_aucs(
    predictions: NodePredictions, nodes: Tensor, masks: Tensor, reached: Tensor
) -> np.ndarray:
    """For each node, how well its mask tells its own house's links from the others in reach."""
    houses, ends = ((each - BASE_NODES) // HOUSE_NODES for each in (nodes, predictions.links.ends))
    return np.array(
        [
            auc(mask[near], (ends == house).all(dim=0)[near])
            for house, mask, near in zip(houses, masks, reached, strict=True)
        ]
    )


def main(nodes: int = 60, seed: int = 0, edge_entropy: float = GNNExplainer().edge_entropy) -> None:
    seed_everything(seed)
    training, graphs = [ba_shapes() for _ in range(TRAINING_GRAPHS)], ba_shapes()
    model = train_stand_in(training, [1] * len(FEATURES), seed, CLASSES)
    predictions = model.predictions(graphs, torch.tensor([seed]))
    print(
        f"accuracy on a new graph: {(predictions.predicted == graphs.relevant).float().mean():.1%}"
    )

    chosen = BASE_NODES + torch.randperm(HOUSES * HOUSE_NODES)[:nodes]
    settings = GNNExplainer(edge_entropy=edge_entropy)
    start = time.process_time()
    ours = our_masks(predictions, chosen, settings, seed)
    middle = time.process_time()
    theirs = their_masks(predictions, chosen, settings)
    seconds = middle - start, time.process_time() - middle

    reached = ~ours.isnan()
    aucs = [house_aucs(predictions, chosen, masks, reached) for masks in (ours, theirs)]
    for name, scores, spent in zip(("dqg", "torch-geometric"), aucs, seconds, strict=True):
        print(f"{name:22} AUC {with_interval(scores)}, {len(chosen) / spent:.1f} nodes/CPU-second")
    print(f"{'difference':22}     {with_interval(aucs[0] - aucs[1])}")
    for name in ("deletion", "integrated_gradients", "random"):
        masks = our_masks(predictions, chosen, find_explainer(name), seed)
        print(f"{name:22} AUC {with_interval(house_aucs(predictions, chosen, masks, reached))}")


if __name__ == "__main__":
    typer.run(main)
