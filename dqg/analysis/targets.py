"""What explainers explain. They see nodes and questions, of any model, through one interface."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch_geometric.utils import add_self_loops, scatter

from dqg.analysis.hashed_random import uniform
from dqg.analysis.links import Links
from dqg.data.graph_batch import Graphs

QUESTION = -1  # in place of a node's number


class BaseTargets(ABC):
    """T predictions of a model, each with its own copy of the links or words that can change it.

    Those copies are the P *candidates*, and an explanation is a weight for each.
    """

    # Per target:
    example: Tensor
    node: Tensor  # its number within the example, or QUESTION
    seeds: Tensor  # its example's content seed
    # Per candidate:
    owner: Tensor  # its target

    def __len__(self) -> int:
        return len(self.example)

    @property
    @abstractmethod
    def number(self) -> Tensor:
        """[P] each candidate's number within its example, which no batching changes."""

    @abstractmethod
    def log_probabilities(self, weights: Tensor) -> Tensor:
        """[K, T] of the unmasked model's predictions, under each row of weights [K, P]."""

    def ones(self) -> Tensor:
        return torch.ones(len(self.owner), device=self.owner.device)

    def total(self, values: Tensor) -> Tensor:
        """[T] sums of values [P]."""
        return scatter(values, self.owner, dim_size=len(self))

    def chance(self, *keys: int) -> Tensor:
        """[P] uniform numbers that depend only on the keys, the target and the candidate.

        dqg's own uses differ in their second key, so that one seed gives them unrelated numbers.
        """
        return uniform(*keys, self.seeds[self.owner], self.node[self.owner], self.number)


class Targets(BaseTargets):
    """Predictions whose candidates are links."""

    graphs: Graphs
    links: Links
    link: Tensor  # [P] which of the links each candidate is

    @property
    def number(self) -> Tensor:
        return self.links.number[self.link]

    @abstractmethod
    def log_probability(self, weights: Tensor, feature_masks: Tensor | None = None) -> Tensor:
        """[T] of the unmasked model's predictions, under weights [P] and feature masks [T, 3]."""

    def log_probabilities(self, weights: Tensor) -> Tensor:
        return torch.stack([self.log_probability(row) for row in weights])

    @abstractmethod
    def without_each(self) -> Tensor:
        """[P] the log probability with that one link deleted."""

    @abstractmethod
    def attention_flow(self) -> Tensor:
        """[P] how much of its target's attention passes along each candidate."""


def roll_out(start: Tensor, edge_index: Tensor, attention: list[Tensor]) -> Tensor:
    """[E] the share of `start` [N] that flows back along each edge, summed over the layers.

    This is attention rollout (Abnar and Zuidema, 2020), with the mean over heads and directions.
    """
    index, _ = add_self_loops(edge_index, num_nodes=len(start))
    mass, flow = start, torch.zeros(index.size(1), device=start.device)
    for layer in reversed(attention):
        moved = mass[index.flip(0)] * layer.mean(2) / 2  # [2, E + N]: from receivers to senders
        flow += moved.sum(0)
        mass = scatter(moved.flatten(), index.flatten(), dim_size=len(start))
    return flow[: edge_index.size(1)]
