"""The DQG model (Pan et al., 2020): read the text, reason on the graph, select and ask."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dqg.config.decoding import SearchSettings
from dqg.data.batch import Batch
from dqg.model.attention import Attention
from dqg.model.backbone import Backbone, Document, Likelihood, Memory
from dqg.model.graph_encoder import GraphEncoder
from dqg.model.intervention import Intervention
from dqg.model.pooling import NodePooling, spread_over_words
from dqg.model.search import Hypotheses


class Reading(NamedTuple):
    """The part of a pass before the graph layers, which interventions on the graph can share."""

    document: Document  # for the decoder, so it is read with the plan's marks
    nodes: Tensor | None  # [N, node_size], before features and graph layers


@dataclass
class Output:
    selection: Tensor | None  # [N] logits
    memory: Memory | None
    likelihood: Likelihood | None  # of the gold question


class Network(nn.Module):
    """A part that the task doesn't train is absent, so every parameter gets a gradient."""

    def __init__(
        self,
        backbone: Backbone,
        pooling: NodePooling | None,
        graph_encoder: GraphEncoder | None,
        selector: nn.Linear | None,
        generates: bool,
        smoothing: bool = False,
        follows_plans: bool = False,
    ) -> None:
        super().__init__()
        self.backbone, self.pooling = backbone, pooling
        self.graph_encoder, self.selector, self.generates = graph_encoder, selector, generates
        self.smoothing = smoothing  # whether `forward` computes what label smoothing needs
        self.follows_plans = follows_plans

    @property
    def hops(self) -> int:
        """How far along edges a node can see."""
        return len(self.graph_encoder.layers) if self.graph_encoder else 0

    @property
    def attention(self) -> Attention | None:
        """One layer's attention, which shows what kind all of them are."""
        return next((part for part in self.modules() if isinstance(part, Attention)), None)

    def read(self, batch: Batch, intervention: Intervention | None = None) -> Reading:
        """In training a plan gives away the selector's labels. So nodes are pooled from a pass of
        the encoder without it, and examples with a plan get a second pass, for the decoder."""
        source, intervention = batch.source, intervention or Intervention()
        if source.planned is not None and not self.pooling:
            return Reading(self.backbone.encode(source, intervention), None)
        bare = source.without_plan()
        if self.follows_plans:  # This changes no value, but DDP needs a gradient for the mark.
            bare = replace(bare, planned=torch.zeros_like(bare.words, dtype=torch.bool))
        document = self.backbone.encode(bare, intervention)
        nodes = self.pooling(document, batch.graphs) if self.pooling else None
        if source.planned is not None:
            rows = source.planned.any(1).nonzero().squeeze(1)
            marked = self.backbone.encode(source.changed(lambda x: x[rows]), intervention.of(rows))
            pairs = zip(document, marked, strict=True)
            document = Document(*(_with_rows(old, rows, new) for old, new in pairs))
        return Reading(document, nodes)

    def reason(
        self, batch: Batch, reading: Reading, intervention: Intervention | None = None
    ) -> tuple[Tensor | None, Memory | None]:
        """The selector's logits and the decoder's memory, where the task has them."""
        selection = by_word = selected = None
        shape = batch.source.words.shape
        if self.graph_encoder:
            nodes = self.graph_encoder(reading.nodes, batch.graphs, intervention).states
            if self.selector:
                selection = self.selector(nodes).squeeze(1).float()
            if self.generates and self.hops:
                by_word = spread_over_words(nodes, batch.graphs, *shape)
            if selection is not None and self.backbone.reads_selection:
                selected = spread_over_words(selection.sigmoid()[:, None], batch.graphs, *shape)
        memory = Memory(batch.source, reading.document, by_word, selected)
        return selection, memory if self.generates else None

    def forward(
        self, batch: Batch, intervention: Intervention | None = None, reading: Reading | None = None
    ) -> Output:
        """A given `reading` is taken as it is, whatever the intervention says of the words."""
        reading = reading or self.read(batch, intervention)
        selection, memory = self.reason(batch, reading, intervention)
        if memory is None:
            return Output(selection, None, None)
        likelihood = self.backbone.likelihood(memory, batch.question, self.smoothing)
        return Output(selection, memory, likelihood)

    def generate(self, batch: Batch, settings: SearchSettings) -> Hypotheses:
        _, memory = self.reason(batch, self.read(batch))
        assert memory, "this network has no decoder"
        return self.backbone.generate(memory, settings)


def _with_rows(old: Tensor, rows: Tensor, new: Tensor) -> Tensor:
    """`old` with these rows replaced. A plan that is written out makes the new ones longer."""
    padding = [0, 0] * (old.ndim - 2) + [0, new.size(1) - old.size(1)]
    return nn.functional.pad(old, padding).index_copy(0, rows, new)
