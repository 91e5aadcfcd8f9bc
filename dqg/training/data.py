"""The LightningDataModule: the settings' splits as graphs, a vocabulary and batches."""

import logging
from functools import cached_property
from typing import Any

import numpy as np
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from dqg.config.settings import Settings
from dqg.data.batch import Batch
from dqg.data.describing import describe
from dqg.data.overlap import is_among, store_hashes, without_trained
from dqg.data.sampling import TrainingBatches, scoring_batches
from dqg.data.sources import Split
from dqg.data.spelling import Spelling, check_spelling
from dqg.data.splits import open_splits, source_of, split_hashes
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.training.initial_weights import initial_vocabulary
from dqg.training.loaders import AlreadyShared, BatchMaker, Parts
from dqg.training.workers import worker_options

log = logging.getLogger(__name__)

SCORING_BATCH_SIZE = 64
PRETRAINED_SCORING_BATCH_SIZE = 16  # Their beams hold far more than the GRU's.


class GraphDataModule(LightningDataModule):
    """Processes share each training batch, and take turns at whole scoring batches. So any number
    of them sees the batches that one would.

    Batches are spelt with the vocabulary of the Trainer's module, and valid and test leave out
    the examples that this module was trained on.
    """

    def __init__(
        self, settings: Settings, test_split: Split = "test", narrow: bool = False
    ) -> None:
        """`test_split` is the one that `Trainer.test` scores. With `narrow`, long examples have
        only the sentences of their chain."""
        super().__init__()
        self.settings, self.test_split, self.narrow = settings, test_split, narrow
        self.stores: dict[Split, GraphStore] = {}  # those opened so far, with nothing left out
        self.report: dict[str, dict[str, object]] = {}  # their figures and faults
        self._start = 0, 0  # the epoch and batch to resume at
        self._unseen: dict[tuple[Split, bytes], GraphStore] = {}
        self._spellings: dict[tuple[int, int], Spelling] = {}

    def open(self, *splits: Split) -> None:
        """Build these splits' graphs or read them from the cache, and say what they hold."""
        if missing := [split for split in splits if split not in self.stores]:
            opened = open_splits(self.settings, *missing, narrow=self.narrow)
            self.stores |= opened
            self.report |= describe(opened)

    def open_for_training(self) -> list[Split]:
        """Test is opened too, so that a fault in it doesn't wait until training is over."""
        splits: list[Split] = ["train", "valid"]
        if self.settings.test and source_of(self.settings).has("test"):
            splits.append("test")
        self.open(*splits)
        return splits

    @cached_property
    def training_store(self) -> GraphStore:
        settings = self.settings
        train, *scored = (self.stores[split] for split in self.open_for_training())
        if settings.overlap == "drop_from_scores":
            return train
        held_out = [store_hashes(store) for store in scored]
        if not settings.test and source_of(settings).has("test"):
            held_out.append(split_hashes(settings, "test"))
        shared = is_among(store_hashes(train), np.concatenate(held_out))
        if shared.all():
            raise DqgError("every training example is also in valid or test, so none is left")
        if shared.any():
            log.warning(f"train: leaving out {shared.sum():,} examples that valid or test has too")
        return train.without(np.flatnonzero(shared))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return initial_vocabulary(self.settings, self.training_store)

    @property
    def hashes(self) -> np.ndarray:
        """Of the training examples."""
        return np.unique(store_hashes(self.training_store))

    @cached_property
    def content_hashes(self) -> dict[str, str]:
        """Of each split that a run uses."""
        return {split: self.stores[split].content_hash() for split in self.open_for_training()}

    def unseen(self, split: Split, trained_on: np.ndarray | None) -> GraphStore:
        """The split, less the examples with these hashes."""
        self.open(split)
        key = split, b"" if trained_on is None else trained_on.tobytes()
        if key not in self._unseen:
            self._unseen[key] = without_trained(self.stores[split], split, trained_on)
        return self._unseen[key]

    def describe(self, trained_on: np.ndarray | None) -> dict[str, dict[str, object]]:
        """For `data.json`: each open split's figures and faults, and what is left out of it."""
        report = {split: dict(figures) for split, figures in self.report.items()}
        for split in self.stores:
            if split != "train":
                store = self.unseen(split, trained_on)
                report[split] |= {"examples": len(store), "also_in_train": store.left_out_ids}
            elif "training_store" in vars(self):
                store = self.training_store
                report[split] |= {"examples": len(store), "left_out": store.left_out_ids}
        return report

    def scored(self, split: Split) -> GraphStore:
        """The split's examples that the Trainer's module is scored on."""
        return self.unseen(split, getattr(self._module, "trained_on", None))

    def spelling(self, split: Split, store: GraphStore, vocabulary: Vocabulary) -> Spelling | None:
        """How T5's or BART's tokeniser fares on the examples. It refuses those too long."""
        if not (pretrained := vocabulary.pretrained):
            return None
        if (key := (id(store), hash(pretrained))) not in self._spellings:
            self._spellings[key] = check_spelling(split, store, pretrained)
        return self._spellings[key]

    def setup(self, stage: str) -> None:
        self._start = 0, 0
        if stage == "fit" and "test" in self.open_for_training():
            self._lengths("train", self.training_store)
            self._lengths("test", self.stores["test"])  # A test example may be too long for BART.

    def train_dataloader(self) -> DataLoader[Parts]:
        settings, store = self.settings, self.training_store
        source, question = self._lengths("train", store)
        written = question if settings.generates else None
        order = TrainingBatches(
            source, written, settings.batch_size, settings.seed, self._share, self._start
        )
        collate = BatchMaker(settings, self._vocabulary, "train", store, source)
        if self.trainer and self.trainer.overfit_batches:  # the same batches in every epoch
            order.start, order.epoch = (0, 0), 0
            return self._loader(list(order), None, collate)
        return self._loader(np.arange(len(store)), AlreadyShared(order), collate)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._scoring_loader("valid")

    def test_dataloader(self) -> DataLoader[Batch]:
        return self._scoring_loader(self.test_split)

    def predict_dataloader(self) -> DataLoader[Parts]:
        """The whole test split in the file's order, or valid if there is none."""
        split = self.test_split if source_of(self.settings).has(self.test_split) else "valid"
        store = self.unseen(split, None)
        source, size = self._lengths(split, store)[0], self._scoring_size
        batches = np.split(np.arange(len(store)), range(size, len(store), size))
        maker = BatchMaker(self.settings, self._vocabulary, split, store, source)
        return self._shared_loader(batches, maker)

    def state_dict(self) -> dict[str, Any]:
        """Where training stands, so that it resumes with the next batch."""
        assert self.trainer
        done = self.trainer.fit_loop.epoch_loop.batch_progress.current.processed
        if done and done >= self.trainer.num_training_batches:
            return {"epoch": self.trainer.current_epoch + 1, "batch": 0}
        return {"epoch": self.trainer.current_epoch, "batch": done}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._start = state_dict["epoch"], state_dict["batch"]

    @property
    def _module(self) -> Any:
        return self.trainer.lightning_module if self.trainer else None

    @property
    def _vocabulary(self) -> Vocabulary:
        return getattr(self._module, "vocabulary", None) or self.vocabulary

    @property
    def _scoring_size(self) -> int:
        pretrained = self._vocabulary.pretrained
        return PRETRAINED_SCORING_BATCH_SIZE if pretrained else SCORING_BATCH_SIZE

    @property
    def _share(self) -> slice:
        if self.trainer is None:
            return slice(None)
        return slice(self.trainer.global_rank, None, self.trainer.world_size)

    def _lengths(self, split: Split, store: GraphStore) -> tuple[np.ndarray, np.ndarray]:
        """Of the sources and the questions, in the words or subwords that the model reads."""
        if spelt := self.spelling(split, store, self._vocabulary):
            return spelt.source, spelt.question
        return store.lengths("tokens"), store.lengths("question_tokens")

    def _scoring_loader(self, split: Split) -> DataLoader[Batch]:
        store = self.scored(split)
        batches = scoring_batches(self._lengths(split, store)[0], self._scoring_size)
        return self._shared_loader(
            batches, BatchMaker(self.settings, self._vocabulary, split, store)
        )

    def _shared_loader(self, batches: list[np.ndarray], collate: BatchMaker) -> DataLoader[Any]:
        own = batches[self._share] or [np.zeros(0, int)]
        alone = self._share.step in (None, 1)
        return self._loader(own, None if alone else AlreadyShared(range(len(own))), collate)

    def _loader(self, dataset: Any, sampler: Any, collate: Any) -> DataLoader[Any]:
        """`dataset[index]`, for each of the sampler's indices, is the positions of one batch."""
        device = self.trainer.strategy.root_device.type if self.trainer else "cpu"
        return DataLoader(
            dataset, batch_size=None, sampler=sampler, collate_fn=collate, **worker_options(device)
        )
