"""Explaining the question that a model asks, or a span of it."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch_geometric.utils import scatter

from dqg.analysis.frozen import FrozenModel
from dqg.analysis.links import Links
from dqg.analysis.targets import QUESTION, Targets, roll_out
from dqg.data.batch import Batch
from dqg.data.vocabulary import END, PAD
from dqg.model.intervention import Intervention
from dqg.model.network import Reading
from dqg.model.questions import as_questions


class QuestionTargets(Targets):
    """One target per example. Its probability is the geometric mean over the question's words."""

    def __init__(self, frozen: FrozenModel, batch: Batch, reading: Reading) -> None:
        self.network, self.reading = frozen.network, reading
        _, memory = self.network.reason(batch, reading)
        assert memory
        found = self.network.backbone.generate(memory, frozen.search)
        offered = as_questions(found, batch, frozen.collate.vocabulary, frozen.search)
        self.questions = [best for (best,) in offered]
        closed = [found.tokens.new_tensor([*best.ids, END]) for best in self.questions]
        tokens = pad_sequence(closed, batch_first=True, padding_value=PAD)
        self.batch = replace(batch, question=tokens)
        self.span = self.batch.question != PAD  # [T, words] which words count

        self.graphs, self.links, self.seeds = batch.graphs, Links.of(batch.graphs), batch.seeds
        self.example = torch.arange(len(batch), device=tokens.device)
        self.node = torch.full_like(self.example, QUESTION)
        self.owner = self.links.example
        self.link = torch.arange(len(self.owner), device=tokens.device)

    def narrow(self, words: range) -> None:
        """Count only these words of each question, given those before them."""
        self.span[:, : words.start] = self.span[:, words.stop :] = False

    def log_probability(self, weights: Tensor, feature_masks: Tensor | None = None) -> Tensor:
        change = Intervention(
            edge_weight=weights[self.links.of_edge],
            feature_mask=None if feature_masks is None else feature_masks[self.graphs.batch],
        )
        likelihood = self.network(self.batch, change, self.reading).likelihood
        return (likelihood.log_probability * self.span).sum(1) / self.span.sum(1)

    def without_each(self) -> Tensor:
        numbers = self.links.number
        passes = [
            self.log_probability((numbers != n).float()) for n in range(int(numbers.max()) + 1)
        ]
        return torch.stack(passes)[numbers, self.owner]

    def attention_flow(self) -> Tensor:
        """From all nodes alike: the graph's attention doesn't depend on what is then asked."""
        assert self.network.graph_encoder
        attention = self.network.graph_encoder(self.reading.nodes, self.graphs).attention
        start = 1 / self.graphs.ptr.diff()[self.graphs.batch]
        flow = roll_out(start, self.graphs.edge_index, attention)
        return scatter(flow, self.links.of_edge, dim_size=len(self.link))
