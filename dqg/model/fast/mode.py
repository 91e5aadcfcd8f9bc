"""Writing a batch's questions in the fast mode."""

import logging
from collections.abc import Iterator
from functools import cached_property
from typing import cast

import torch
from torch import Tensor

from dqg.config.decoding import SearchSettings
from dqg.data.batch import Batch, Collator
from dqg.data.subwords import SubwordSource
from dqg.data.vocabulary import PAD
from dqg.model.fast.padding import SameAsAlone
from dqg.model.fast.rounding import rounded_copy
from dqg.model.fast.shortlist import OutputLayer, Shortlist
from dqg.model.guided_search import guided_search
from dqg.model.kernels import int8
from dqg.model.network import Network
from dqg.model.pretrained import PretrainedBackbone
from dqg.model.search import Hypotheses

log = logging.getLogger(__name__)

READ_AT_ONCE = 6  # The encoder takes a batch in parts, which need less padding.


class FastMode:
    """It rounds the weights at its first use, and doesn't see later changes to them."""

    batch_size = 32  # Each step reads all the decoder's weights once, however many beams there are.

    def __init__(self, network: Network, collate: Collator) -> None:
        self.network, self.collate, self._told = network, collate, False

    @property
    def why_not(self) -> str | None:
        """Why `generate` would write its questions in the ordinary way, or None."""
        if not isinstance(self.network.backbone, PretrainedBackbone):
            return "is for T5 and BART"
        if not next(self.network.parameters()).is_cpu:
            return "is for CPUs"
        return None if int8.AVAILABLE else "needs an x86 processor with AVX2"

    @torch.no_grad()
    def generate(self, batch: Batch, settings: SearchSettings) -> Hypotheses:
        """As `Network.generate`."""
        if reason := self.why_not:
            if not self._told:
                log.warning(f"The fast mode {reason}, so these are the ordinary fp32 questions.")
            self._told = True
            return self.network.generate(batch, settings)
        from dqg.model.fast.stepper import FastStepper  # It imports transformers, an extra.

        network, shortlist = self._prepared
        backbone = cast(PretrainedBackbone, network.backbone)
        backbone.check_length(settings)
        read = [each for part in self._parts(batch) for each in _read(network, part)]
        sources = cast(SubwordSource, batch.source).subwords
        own = map(shortlist.own, sources, batch.rows["tokens"].to_pylist())
        output = OutputLayer(shortlist, list(own))
        ids = output.ids.unsqueeze(1)  # `output` drops each example's list as the example ends.
        stepper = FastStepper(backbone.decoder, read, output, settings)
        found = guided_search(
            stepper, batch.source, settings, backbone.decoder.ops.topk, output.ids
        )
        return found._replace(tokens=ids.take_along_dim(found.tokens, dim=2))

    def _parts(self, batch: Batch) -> list[Batch]:
        if len(batch) <= READ_AT_ONCE:
            return [batch]
        starts = range(0, len(batch), READ_AT_ONCE)
        return [self.collate(batch.rows.slice(start, READ_AT_ONCE)) for start in starts]

    @cached_property
    def _prepared(self) -> tuple[Network, Shortlist]:
        network = rounded_copy(self.network)
        decoder = cast(PretrainedBackbone, network.backbone).decoder
        return network, Shortlist(decoder, self.collate.vocabulary)


def _read(network: Network, batch: Batch) -> Iterator[tuple[Tensor, Tensor]]:
    """`Decoder.read`'s states and bias for each example, without padding."""
    with SameAsAlone():
        _, memory = network.reason(batch, network.read(batch))
        assert memory
        states, bias = cast(PretrainedBackbone, network.backbone).decoder.read(memory)
    lengths = (cast(SubwordSource, batch.source).subwords != PAD).sum(1).tolist()
    for at, length in enumerate(lengths):
        yield states[None, at, :length], bias[None, at, ..., :length]
