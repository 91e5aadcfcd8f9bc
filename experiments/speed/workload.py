"""The work that is timed: SG-DQG's examples, and a model of the paper's size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from dqg.api import Model
from dqg.config.composing import compose
from dqg.data.sources.files import SAMPLE_FOLDER
from dqg.data.splits import open_splits
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Names, Vocabulary
from dqg.model.building import build_network
from dqg.training.data import GraphDataModule

SOURCE_WORDS, TARGET_WORDS = 50_000, 36_000  # what the whole of HotpotQA would give


@dataclass(frozen=True)
class Workload:
    data: Path | None  # None for the bundled sample
    scratch: Path
    device: str = "cpu"
    examples: int = 300
    repeats: int = 3

    @property
    def graph_file(self) -> Path:
        """The examples that SG-DQG reads too."""
        return self.data / "formats/sg-dqg/valid.tag.json" if self.data else self.text_file

    @property
    def text_file(self) -> Path:
        return (self.data / "hotpot-mini" if self.data else SAMPLE_FOLDER) / "train.jsonl"

    @cached_property
    def store(self) -> GraphStore:
        settings = compose("experiment=paper", *files(train=self.graph_file, valid=self.graph_file))
        whole = open_splits(settings, "train")["train"]
        path = self.scratch / "examples.arrow"
        GraphStore.write(path, [whole.take(np.arange(min(self.examples, len(whole))))])
        return GraphStore(path)

    def model(self, *overrides: str) -> Model:
        """Untrained, as no timed work depends on the weights."""
        settings = compose("experiment=paper", *overrides)
        vocabulary = padded(Vocabulary.count(self.store, **settings.vocabulary.model_dump()))
        torch.manual_seed(0)
        network = build_network(settings, vocabulary).eval()
        return Model(settings, vocabulary, network).to(self.device)


class WorkloadData(GraphDataModule):
    """A model's vocabulary, and the same examples as train and valid."""

    def __init__(self, model: Model, store: GraphStore) -> None:
        super().__init__(model.settings.changed({"test": False}))
        self.stores = {"train": store, "valid": store}
        self.training_store, self.vocabulary = store, model.vocabulary


def files(**paths: Path) -> list[str]:
    """The overrides that read each split from a file."""
    return ["data=files", *(f"data.{split}='{path}'" for split, path in paths.items())]


def padded(vocabulary: Vocabulary) -> Vocabulary:
    """Filled to the paper's sizes with words that no text has."""
    generated = _filled(vocabulary.words[: vocabulary.target_size], TARGET_WORDS)
    words = _filled([*generated, *vocabulary.words[vocabulary.target_size :]], SOURCE_WORDS)
    return replace(vocabulary, words=words, spellings=_filled(vocabulary.spellings, TARGET_WORDS))


def _filled(words: Iterable[str], size: int) -> Names:
    real = list(words)
    return Names([*real, *(f"filler{number}" for number in range(len(real), size))])
