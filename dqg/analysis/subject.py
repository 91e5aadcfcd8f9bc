"""The model under study, and what can be asked of it."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import torch

from dqg.data.batch import Batch, Collator
from dqg.data.rows import lengths
from dqg.data.sampling import scoring_batches
from dqg.data.store import GraphStore
from dqg.model.network import Network
from dqg.model.search import SearchSettings


@dataclass(frozen=True)
class Subject:
    network: Network
    collate: Collator
    search: SearchSettings

    @classmethod
    def copy_of(cls, network: Network, collate: Collator, search: SearchSettings) -> "Subject":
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
    def why_no_edges(self) -> str | None:
        if not self.network.hops:
            return "model=no_graph reads no edges"
        return "edges=none leaves no edges" if self.collate.edges == "none" else None

    def batches(self, rows: pa.RecordBatch, size: int) -> Iterator[Batch]:
        for positions in scoring_batches(lengths(rows["tokens"]), size):
            yield self.collate(rows.take(positions), positions).to(self.device)

    def randomised(self, seed: int) -> "Subject":
        """The same model with its graph encoder and selector drawn afresh."""
        network = deepcopy(self.network).cpu()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            for part in filter(None, (network.graph_encoder, network.selector)):
                for module in part.modules():
                    getattr(module, "reset_parameters", lambda: None)()
        return replace(self, network=network.to(self.device))


def fixed_subset(store: GraphStore, size: int | None) -> pa.RecordBatch:
    """Examples in the order of their content's hash: a random sample that no seed changes."""
    return store.take(np.argsort(np.asarray(store.table["seed"]), kind="stable")[:size])
