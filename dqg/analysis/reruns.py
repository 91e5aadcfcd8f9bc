"""Running one batch under many weightings of its words or edges, several to a pass of the model."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from dqg.analysis.copies import copy_batch, copy_examples
from dqg.analysis.frozen import FrozenModel
from dqg.data.batch import Batch
from dqg.data.subwords import SubwordSource
from dqg.model.backbone import Memory
from dqg.model.intervention import Intervention
from dqg.model.network import Network, Reading

Unit = Literal["edges", "words"]

# To bound memory, a pass holds at most this many examples, and this many words and edges together.
EXAMPLES_PER_PASS, SIZE_PER_PASS = 32, 16_384
SUBWORD_SIZE = 16  # A transformer keeps far more per subword, for its gradient, than the GRU does.


class Run(NamedTuple):
    """A pass of the model up to the decoder, on a batch or on several copies of one."""

    network: Network
    batch: Batch
    selection: Tensor | None
    memory: Memory | None


class Reruns:
    def __init__(self, frozen: FrozenModel, batch: Batch) -> None:
        self.network, self.batch = frozen.network, batch
        source, size = batch.source, batch.graphs.num_edges
        if isinstance(source, SubwordSource):
            size += SUBWORD_SIZE * source.subwords.numel()
        else:
            size += source.words.numel()
        self.copies_per_pass = max(1, min(EXAMPLES_PER_PASS // len(batch), SIZE_PER_PASS // size))

    @cached_property
    def reading(self) -> Reading:
        return self.network.read(self.batch)

    def once(self, change: Intervention | None = None) -> Run:
        """The batch itself, perhaps with a change to its graph."""
        return self._run(self.batch, self.reading, change)

    def weighted(self, unit: Unit, weights: Tensor) -> Run:
        """A copy of the batch for each row of weights: [copies, E] or [copies, B * S]."""
        examples = torch.arange(len(self.batch), device=weights.device).repeat(len(weights))
        if unit == "edges":
            batch, reading, *_ = copy_examples(self.batch, self.reading, examples)
            return self._run(batch, reading, Intervention(edge_weight=weights.flatten()))
        batch = copy_batch(self.batch, examples)[0]
        change = Intervention(word_weight=weights.reshape(len(batch), -1))
        return self._run(batch, self.network.read(batch, change), change)

    def measure(self, value: Callable[[Run], Tensor], unit: Unit, weights: Tensor) -> Tensor:
        """[copies, B] each example's value under each row of weights."""
        passes = weights.split(self.copies_per_pass)
        values = torch.cat([value(self.weighted(unit, part)) for part in passes])
        return values.view(len(weights), -1)

    def _run(self, batch: Batch, reading: Reading, change: Intervention | None) -> Run:
        return Run(self.network, batch, *self.network.reason(batch, reading, change))
