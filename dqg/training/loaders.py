"""Data loaders, and the check that a loader's batches are what a module expects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch.utils.data import DataLoader, DistributedSampler

from dqg.config.nested import flatten
from dqg.config.settings import Settings
from dqg.data.batch import Batch, Collator
from dqg.data.overlap import is_among, store_hashes
from dqg.data.sampling import TrainingBatches, parts_by_size
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError

Parts = Batch | list[Batch]  # A batch whose examples differ greatly in length may be a list.


def parts_of(batch: Parts) -> list[Batch]:
    return [batch] if isinstance(batch, Batch) else list(batch)


@dataclass(frozen=True)
class BatchMaker:
    """A loader's `collate_fn`: from positions in a store to a batch."""

    settings: Settings
    vocabulary: Vocabulary
    split: Split
    store: GraphStore
    lengths: np.ndarray | None = None  # of the sources, if a batch may be cut into parts

    def __call__(self, positions: np.ndarray) -> Parts:
        if self.lengths is None or not len(positions):
            return self._batch(positions)
        parts = [self._batch(positions[part]) for part in parts_by_size(self.lengths[positions])]
        return parts if len(parts) > 1 else parts[0]

    def _batch(self, positions: np.ndarray) -> Batch:
        """With no positions it gives a filler, which counts for nothing."""
        collate = Collator(self.vocabulary, self.settings.edges, self.settings.labels)
        return collate(self.store.take(positions if len(positions) else [0]), positions)


class AlreadyShared(DistributedSampler[Any]):
    """This process's own indices. Lightning would split any other kind of sampler once more."""

    def __init__(self, indices: TrainingBatches | Sequence[int]) -> None:
        self.indices = indices

    def __iter__(self) -> Iterator[Any]:
        return iter(self.indices)

    def __len__(self) -> int:
        return len(self.indices)

    def set_epoch(self, epoch: int) -> None:
        if isinstance(self.indices, TrainingBatches):
            self.indices.set_epoch(epoch)


def check_loader(
    loader: object, settings: Settings, vocabulary: Vocabulary, trained_on: np.ndarray | None = None
) -> BatchMaker:
    """A loader that was made for another module would give this one wrong scores, silently."""
    advice = "give the Trainer a GraphDataModule, which then makes its loaders for this module"
    maker = loader.collate_fn if isinstance(loader, DataLoader) else None
    if not isinstance(maker, BatchMaker) or maker.vocabulary != vocabulary:
        raise DqgError(f"this loader doesn't spell with the module's vocabulary: {advice}")
    refuse_other_input("data", maker.settings.model_dump(), settings)
    seen = trained_on is not None and is_among(store_hashes(maker.store), trained_on).any()
    if seen and maker.split != "train":
        raise DqgError(f"this loader has examples that the module was trained on: {advice}")
    return maker


def refuse_other_input(name: str, config: dict[str, Any], settings: Settings) -> None:
    """The data or checkpoint with this `config` must have the graphs of the module's settings."""
    theirs, ours = (
        flatten({key: side[key] for key in ("graph", "edges", "labels")})
        for side in (config, settings.model_dump())
    )
    for key in sorted(ours.keys() & theirs.keys() - {"graph.parser"}):
        if ours[key] != theirs[key]:
            raise DqgError(
                f"the {name} has {key}={theirs[key]}, and the module {key}={ours[key]}: make the "
                "module with load_from_checkpoint, and the data from the module's settings"
            )
