"""The model under study, and what can be asked of it."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import torch
from torch import nn

from dqg.analysis.budget import EDGES_PER_EXAMPLE, within_budget
from dqg.config.decoding import SearchSettings
from dqg.data.batch import Batch, Collator
from dqg.data.rows import lengths
from dqg.data.sampling import scoring_batches
from dqg.data.store import GraphStore
from dqg.data.vocabulary import PAD
from dqg.model.network import Network

UNLABELLED = "(unlabelled)"  # the edges of full and complement graphs


@dataclass(frozen=True)
class FrozenModel:
    network: Network
    collate: Collator
    search: SearchSettings

    @classmethod
    def copy_of(cls, network: Network, collate: Collator, search: SearchSettings) -> "FrozenModel":
        """A frozen fp32 copy, so that nothing done to it can reach a model in training."""
        with torch.inference_mode(False):
            return cls(deepcopy(network).float().eval().requires_grad_(False), collate, search)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def selects(self) -> bool:
        return self.network.selector is not None

    @property
    def why_no_nodes(self) -> str | None:
        absent = self.network.graph_encoder is None
        return "model=no_graph with task=generation reads no nodes" if absent else None

    @property
    def why_no_edges(self) -> str | None:
        if not self.network.hops:
            return "model=no_graph reads no edges"
        assert self.network.graph_encoder
        if reason := self.network.graph_encoder.traits.why_unfit:
            return reason
        return "edges=none leaves no edges" if self.collate.edges == "none" else None

    def why_no_edges_in(self, rows: pa.RecordBatch) -> str | None:
        found = (batch.graphs.num_edges for batch in self.batches(rows, 16))
        return self.why_no_edges or (None if any(found) else "the examples have no edges")

    @property
    def has_labels(self) -> bool:
        """Whether the edges that the model reads, if any, carry the parse's labels."""
        return self.collate.edges not in ("full", "complement")

    @property
    def label_names(self) -> np.ndarray:
        """By id."""
        names = np.array(self.collate.vocabulary.edge_labels, dtype=object)
        names[PAD] = UNLABELLED
        return names

    def batches(self, rows: pa.RecordBatch, size: int) -> Iterator[Batch]:
        """Up to `size` examples of like length each; fewer if their graphs are dense."""
        edges = lengths(rows["edges"]) if self.has_labels else lengths(rows["nodes"]) ** 2
        for alike in scoring_batches(lengths(rows["tokens"]), size):
            for part in within_budget(edges[alike], size * EDGES_PER_EXAMPLE):
                yield self.collate(rows.take(alike[part]), alike[part]).to(self.device)

    @torch.inference_mode(False)  # Gradients cannot pass through weights made in that mode.
    def randomised(self, seed: int, whole: bool = False) -> "FrozenModel":
        """The same model with its graph encoder and selector, or all its layers, drawn afresh."""
        network = deepcopy(self.network)
        parts = [network] if whole else [network.graph_encoder, network.selector]
        redraw([part for part in parts if part], seed)
        return replace(self, network=network)


def redraw(parts: Iterable[nn.Module], seed: int) -> None:
    """Give the modules new weights, which are the same on every device."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        for part in parts:
            device = next(part.parameters()).device
            for module in part.cpu().modules():
                if reset := getattr(module, "reset_parameters", None):
                    reset()
            part.to(device)


def fixed_subset(store: GraphStore, size: int | None) -> pa.RecordBatch:
    """Examples in the order of their content's hash: a random sample that no seed changes."""
    return store.take(np.argsort(np.asarray(store.table["seed"]), kind="stable")[:size])
