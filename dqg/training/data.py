"""Graph stores as Lightning's data loaders."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from dqg.data.batch import Batch, Collator
from dqg.data.cache import GraphCache
from dqg.data.sampling import TrainingBatches, scoring_batches
from dqg.data.sources import Source, Split
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.graphs.builder import GraphBuilder
from dqg.inference.components import instantiate
from dqg.inference.model import Model
from dqg.inference.settings import Settings

SCORING_BATCH_SIZE = 64


def open_splits(settings: Settings, *needed: Split, test: bool = False) -> dict[Split, GraphStore]:
    """The stores of the `needed` splits and, if asked for and the data has one, of test."""
    source = instantiate("data", settings.data, Source)
    builder = instantiate("graph", settings.graph, GraphBuilder)
    for split in needed:
        if not source.has(split):
            raise DqgError(f"the data has no {split} split: name a file with data.{split}=")
    splits = [*needed, "test"] if test and source.has("test") else needed
    return GraphCache(settings.cache_dir, source, builder).prepare(splits)


class Batches(Dataset[Batch]):
    """A store, indexed by the positions of a whole batch at a time."""

    def __init__(self, store: GraphStore, collate: Collator) -> None:
        self.store, self.collate = store, collate

    def __getitem__(self, positions: np.ndarray) -> Batch:
        return self.collate(self.store.take(positions), positions)


class GraphData(LightningDataModule):
    def __init__(self, model: Model, stores: dict[Split, GraphStore]) -> None:
        super().__init__()
        self.settings, self.collate, self.stores = model.settings, model.collate, stores

    def train_dataloader(self) -> DataLoader[Batch]:
        order = TrainingBatches(
            self.stores["train"],
            self.settings.batch_size,
            self.settings.seed,
            self.settings.generates,
        )
        return self._loader("train", order)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self.scoring_loader("valid")

    def test_dataloader(self) -> DataLoader[Batch]:
        return self.scoring_loader("test")

    def scoring_loader(self, split: Split) -> DataLoader[Batch]:
        lengths = self.stores[split].lengths("tokens")
        return self._loader(split, scoring_batches(lengths, SCORING_BATCH_SIZE))

    def _loader(self, split: Split, order: Iterable[np.ndarray]) -> DataLoader[Batch]:
        # As `sampler`, because Lightning doesn't call set_epoch on a batch sampler.
        batches = Batches(self.stores[split], self.collate)
        return DataLoader(batches, batch_size=None, sampler=order, collate_fn=_unchanged)


def _unchanged(batch: Any) -> Batch:
    return batch
