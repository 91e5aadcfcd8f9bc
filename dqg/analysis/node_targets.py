"""Explaining the class that a model gives a node."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import torch
from torch import Tensor
from torch_geometric.utils import scatter

from dqg.analysis.budget import within_budget
from dqg.analysis.fields import Fields, Neighbourhoods, Ring
from dqg.analysis.links import Links
from dqg.analysis.pruning import encode_targets
from dqg.analysis.targets import Targets, roll_out
from dqg.data.graph_batch import Graphs
from dqg.errors import DqgError
from dqg.model.graph_encoder import GraphEncoding
from dqg.model.intervention import Intervention
from dqg.model.network import Network


class NodeClassifier(ABC):
    hops: int | None  # how far along edges a node can see; None for any distance
    edges_per_pass: int  # Fields are explained in groups of at most this many edges.

    @abstractmethod
    def encode(
        self, inputs: Tensor, graphs: Graphs, change: Intervention, rings: list[Ring] | None = None
    ) -> GraphEncoding:
        """The states of all nodes or, with the `rings` of fields, of their targets alone."""

    @abstractmethod
    def classify(self, states: Tensor) -> Tensor:
        """[N, classes] logits."""


class Selector(NodeClassifier):
    """The real model's content selection. Its inputs are the pooled node states."""

    edges_per_pass = 2500

    def __init__(self, network: Network) -> None:
        assert network.graph_encoder and network.selector
        self.encoder, self.selector = network.graph_encoder, network.selector
        extra = self.encoder.traits.extra_hops
        self.hops = None if extra is None else network.hops + extra

    def encode(
        self, inputs: Tensor, graphs: Graphs, change: Intervention, rings: list[Ring] | None = None
    ) -> GraphEncoding:
        if rings is None:
            return self.encoder(inputs, graphs, change)
        return GraphEncoding(encode_targets(self.encoder, inputs, graphs, change, rings), [])

    def classify(self, states: Tensor) -> Tensor:
        # Beside a 0 for "not selected", the softmax of the one logit is its sigmoid.
        return torch.nn.functional.pad(self.selector(states), (1, 0))


class NodePredictions:
    """A classifier and a batch of graphs, with the predictions that are to be explained."""

    def __init__(
        self, classifier: NodeClassifier, inputs: Tensor, graphs: Graphs, seeds: Tensor
    ) -> None:
        self.classifier, self.inputs, self.graphs, self.seeds = classifier, inputs, graphs, seeds
        self.links = Links.of(graphs)
        self.encoding = classifier.encode(inputs, graphs, Intervention())
        self.logits = classifier.classify(self.encoding.states)
        self.predicted = self.logits.argmax(dim=1)

    def targets(self, nodes: Tensor | None = None) -> Iterator["NodeTargets"]:
        """These nodes, or all, in groups that fit in memory."""
        if nodes is None:
            nodes = torch.arange(self.graphs.num_nodes, device=self.inputs.device)
        edges = self.neighbourhoods.sizes()[nodes.cpu().numpy()]
        for number, part in enumerate(within_budget(edges + 1, self.classifier.edges_per_pass)):
            targets = NodeTargets(self, nodes[part], self.neighbourhoods.fields(nodes[part]))
            if number == 0:
                self._require_same_predictions(targets)
            yield targets

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods:
        return Neighbourhoods(self.graphs, self.classifier.hops)

    def _require_same_predictions(self, targets: "NodeTargets") -> None:
        whole = _log_probability(self.logits, self.predicted)[targets.nodes]
        if ((targets.log_probability(targets.ones()).exp() - whole.exp()).abs() > 1e-3).any():
            raise DqgError(
                "nodes cannot be explained, as their neighbourhoods alone give other predictions "
                "than the whole graph. If you changed `forward` in graph_encoder.py, move the "
                "change into the methods that it calls, which the explainers call too"
            )

    @cached_property
    def without_each(self) -> Tensor:
        """[links per graph, N]: a pass deletes one link of every graph, for all their nodes."""
        numbers, passes = self.links.number[self.links.of_edge], []
        for number in range(int(numbers.max()) + 1):
            change = Intervention(edge_weight=(numbers != number).float())
            states = self.classifier.encode(self.inputs, self.graphs, change).states
            passes.append(_log_probability(self.classifier.classify(states), self.predicted))
        return torch.stack(passes)


class NodeTargets(Targets):
    def __init__(self, predictions: NodePredictions, nodes: Tensor, fields: Fields) -> None:
        self.predictions, self.nodes, self.fields = predictions, nodes, fields
        self.graphs, self.links = predictions.graphs, predictions.links
        self.example = self.graphs.batch[nodes]
        self.node, self.seeds = (
            nodes - self.graphs.ptr[self.example],
            predictions.seeds[self.example],
        )
        self.inputs, self.predicted = (
            predictions.inputs[fields.node_origin],
            predictions.predicted[nodes],
        )
        # A candidate is a distinct pair of target and link, packed into one number.
        count = max(len(self.links.label), 1)
        keys = fields.edge_owner * count + self.links.of_edge[fields.edge_origin]
        keys, self.candidate_of_edge = keys.unique(return_inverse=True)
        self.owner, self.link = keys // count, keys % count

    def log_probability(self, weights: Tensor, feature_masks: Tensor | None = None) -> Tensor:
        classifier, graphs = self.predictions.classifier, self.fields.graphs
        by_edge = weights.index_select(0, self.candidate_of_edge)
        by_node = None if feature_masks is None else feature_masks.index_select(0, graphs.batch)
        change = Intervention(edge_weight=by_edge, feature_mask=by_node)
        states = classifier.encode(self.inputs, graphs, change, self.fields.rings).states
        return _log_probability(classifier.classify(states), self.predicted)

    def without_each(self) -> Tensor:
        return self.predictions.without_each[self.links.number[self.link], self.nodes[self.owner]]

    def attention_flow(self) -> Tensor:
        fields = self.fields
        origins = torch.cat([fields.edge_origin, self.graphs.num_edges + fields.node_origin])
        attention = [layer[:, origins] for layer in self.predictions.encoding.attention]
        start = torch.zeros(len(fields.node_origin), device=origins.device)
        start[: len(self)] = 1
        flow = roll_out(start, fields.graphs.edge_index, attention)
        return scatter(flow, self.candidate_of_edge, dim_size=len(self.link))


def _log_probability(logits: Tensor, classes: Tensor) -> Tensor:
    """[N] log p, as the log sigmoid of the class's log odds. A log softmax would round a confident
    node's p to 1 in fp32, and lose its small gradient."""
    chosen = classes.unsqueeze(1)
    others = logits.scatter(1, chosen, -torch.inf).logsumexp(1)
    return torch.nn.functional.logsigmoid(logits.gather(1, chosen).squeeze(1) - others)
