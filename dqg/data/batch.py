"""What one step of the model is given."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from dqg.config.graph_model import EdgeSetting, LabelSetting
from dqg.data.graph_batch import Graphs, collate_graphs
from dqg.data.plans import steer
from dqg.data.subwords import subwords_of
from dqg.data.text_batch import Source, collate_text
from dqg.data.vocabulary import Vocabulary


@dataclass
class Batch:
    source: Source
    graphs: Graphs
    question: Tensor  # [B, T] ids of words or subwords; END alone without a gold question
    rows: pa.RecordBatch  # the text behind the tensors
    positions: np.ndarray  # where the examples stand in their split

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def seeds(self) -> Tensor:
        """[B] each example's content seed."""
        return torch.tensor(self.rows["seed"].to_pylist(), device=self.question.device)

    def to(self, device: torch.device | str) -> "Batch":
        to_gpu = torch.device(device).type == "cuda"
        return self._changed(lambda tensor: tensor.to(device, non_blocking=to_gpu))

    def pin_memory(self) -> "Batch":
        return self._changed(Tensor.pin_memory)

    def _changed(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        source, graphs = self.source.changed(change), copy(self.graphs).apply(change)
        return replace(self, source=source, graphs=graphs, question=change(self.question))


@dataclass(frozen=True)
class Collator:
    vocabulary: Vocabulary
    edges: EdgeSetting = "parsed"
    labels: LabelSetting = "question"

    def __call__(self, rows: pa.RecordBatch, positions: np.ndarray | None = None) -> Batch:
        source, question = collate_text(rows, self.vocabulary)
        if self.vocabulary.pretrained:
            source, question = subwords_of(self.vocabulary.pretrained).collate(rows, source)
        source = steer(source, rows, self.vocabulary)
        graphs = collate_graphs(rows, self.vocabulary, self.edges, self.labels)
        positions = np.arange(len(rows)) if positions is None else positions
        return Batch(source, graphs, question, rows, positions)
