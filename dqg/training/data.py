"""Graph stores as Lightning's data loaders."""

import signal
from collections.abc import Iterable
from typing import Any

import numpy as np
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from dqg.api import Model
from dqg.config.components import instantiate
from dqg.config.settings import Settings
from dqg.data.batch import Batch, Collator
from dqg.data.cache import GraphCache
from dqg.data.sampling import TrainingBatches, scoring_batches
from dqg.data.sources import Source, Split
from dqg.data.spelling import check_spelling
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.graphs.kinds import builder_from
from dqg.training.checkpoints import STOP_SIGNALS

SCORING_BATCH_SIZE = 64
WORKERS = {"cuda": 2}


def open_splits(settings: Settings, *needed: Split, test: bool = False) -> dict[Split, GraphStore]:
    """The stores of the `needed` splits and, if asked for and the data has one, of test."""
    source = instantiate("data", settings.data, Source)
    builder = builder_from(settings.graph)
    for split in needed:
        if not source.has(split):
            raise DqgError(f"the data has no {split} split: name a file with data.{split}=")
    splits = [*needed, "test"] if test and source.has("test") else needed
    return GraphCache(settings.cache_dir, source, builder).prepare(splits)


class Batches(Dataset[Batch]):
    """A store, indexed by the positions of a whole batch. With none, it gives a filler."""

    def __init__(self, store: GraphStore, collate: Collator) -> None:
        self.store, self.collate = store, collate

    def __getitem__(self, positions: np.ndarray) -> Batch:
        return self.collate(self.store.take(positions if len(positions) else [0]), positions)


class GraphData(LightningDataModule):
    """Processes share each training batch, and take turns at whole scoring batches. So any number
    of them sees the batches that one would."""

    def __init__(
        self, model: Model, stores: dict[Split, GraphStore], start: tuple[int, int] = (0, 0)
    ) -> None:
        """`start` is the epoch and batch to resume at."""
        super().__init__()
        self.settings, self.collate, self.stores = model.settings, model.collate, stores
        self.start, pretrained = start, model.vocabulary.pretrained
        # Of all splits now, so that a test example that is too long doesn't wait for training.
        self.spelling = {
            split: check_spelling(split, store, pretrained)
            for split, store in stores.items()
            if pretrained
        }

    @property
    def share(self) -> slice:
        if self.trainer is None:
            return slice(None)
        return slice(self.trainer.global_rank, None, self.trainer.world_size)

    def train_dataloader(self) -> DataLoader[Batch]:
        settings, (source, question) = self.settings, self._lengths("train")
        written = question if settings.generates else None
        order = TrainingBatches(
            source, written, settings.batch_size, settings.seed, self.share, self.start
        )
        return self._loader("train", order)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self.scoring_loader("valid")

    def test_dataloader(self) -> DataLoader[Batch]:
        return self.scoring_loader("test")

    def scoring_loader(self, split: Split) -> DataLoader[Batch]:
        batches = scoring_batches(self._lengths(split)[0], SCORING_BATCH_SIZE)
        return self._loader(split, batches[self.share] or [np.zeros(0, int)])

    def _lengths(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        """Of the sources and the questions, in the words or subwords that the model reads."""
        if spelt := self.spelling.get(split):
            return spelt.source, spelt.question
        return self.stores[split].lengths("tokens"), self.stores[split].lengths("question_tokens")

    def _loader(self, split: Split, order: Iterable[np.ndarray]) -> DataLoader[Batch]:
        # A CPU cuts its batches itself, in a few percent of a step. A GPU must not wait for that.
        device = self.trainer.strategy.root_device.type if self.trainer else "cpu"
        return DataLoader(
            Batches(self.stores[split], self.collate),
            batch_size=None,
            sampler=order,  # Lightning doesn't call set_epoch on a batch sampler.
            collate_fn=_unchanged,
            num_workers=WORKERS.get(device, 0),
            worker_init_fn=_outlast_signals,
            pin_memory=device == "cuda",
        )


def _outlast_signals(_: int) -> None:
    """A signal to the whole job must not kill the loader while training is about to save."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _unchanged(batch: Any) -> Batch:
    return batch
