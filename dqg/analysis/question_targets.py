"""Explaining a question, or a span of it, by the graph's links."""

import torch
from torch import Tensor
from torch_geometric.utils import scatter

from dqg.analysis.goals import QuestionGoal
from dqg.analysis.links import Links
from dqg.analysis.reruns import Reruns
from dqg.analysis.targets import QUESTION, Targets, roll_out
from dqg.model.intervention import Intervention


class QuestionTargets(Targets):
    """One target per example."""

    def __init__(self, reruns: Reruns, goal: QuestionGoal) -> None:
        self.reruns, self.goal, batch = reruns, goal, reruns.batch
        self.graphs, self.links, self.seeds = batch.graphs, Links.of(batch.graphs), batch.seeds
        self.example = torch.arange(len(batch), device=self.seeds.device)
        self.node = torch.full_like(self.example, QUESTION)
        self.owner = self.links.example
        self.link = torch.arange(len(self.owner), device=self.seeds.device)

    def log_probability(self, weights: Tensor, feature_masks: Tensor | None = None) -> Tensor:
        change = Intervention(
            edge_weight=weights[self.links.of_edge],
            feature_mask=None if feature_masks is None else feature_masks[self.graphs.batch],
        )
        return self.goal.log_probability(self.reruns.once(change))

    def log_probabilities(self, weights: Tensor) -> Tensor:
        by_edge = weights[:, self.links.of_edge]
        return self.reruns.measure(self.goal.log_probability, "edges", by_edge)

    def without_each(self) -> Tensor:
        numbers = self.links.number
        deleted = torch.arange(int(numbers.max()) + 1, device=numbers.device).unsqueeze(1)
        return self.log_probabilities((numbers != deleted).float())[numbers, self.owner]

    def attention_flow(self) -> Tensor:
        """From all nodes alike: the graph's attention doesn't depend on what is then asked."""
        encoder = self.reruns.network.graph_encoder
        assert encoder
        attention = encoder(self.reruns.reading.nodes, self.graphs).attention
        start = 1 / self.graphs.ptr.diff()[self.graphs.batch]
        flow = roll_out(start, self.graphs.edge_index, attention)
        return scatter(flow, self.links.of_edge, dim_size=len(self.link))
