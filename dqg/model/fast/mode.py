"""Writing a batch's questions in the fast mode."""

import logging
from functools import cached_property
from typing import cast

import torch

from dqg.config.decoding import SearchSettings
from dqg.data.batch import Batch, Collator
from dqg.data.subwords import SubwordSource
from dqg.model.fast.rounding import rounded_copy
from dqg.model.fast.shortlist import OutputLayer, Shortlist
from dqg.model.guided_search import guided_search
from dqg.model.kernels import int8
from dqg.model.network import Network
from dqg.model.pretrained import PretrainedBackbone
from dqg.model.search import Hypotheses

log = logging.getLogger(__name__)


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
                log.info(f"The fast mode {reason}, so these are the ordinary fp32 questions.")
            self._told = True
            return self.network.generate(batch, settings)
        from dqg.model.fast.stepper import FastStepper  # It imports transformers, an extra.

        network, shortlist = self._prepared
        backbone = cast(PretrainedBackbone, network.backbone)
        backbone.check_length(settings)
        # Rounding to 8 bits can turn a difference in a number's last bit into another question,
        # and the size of a batch causes such differences. So each example is read by itself.
        alone = [self.collate(batch.rows.slice(at, 1)) for at in range(len(batch))]
        readings = [network.read(example) for example in alone]
        memories = [network.reason(*pair)[1] for pair in zip(alone, readings, strict=True)]
        sources = cast(SubwordSource, batch.source).subwords
        own = map(shortlist.own, sources, batch.rows["tokens"].to_pylist())
        output = OutputLayer(shortlist, list(own))
        ids = output.ids.unsqueeze(1)  # `output` drops each example's list as the example ends.
        stepper = FastStepper(backbone.decoder, memories, output, settings)
        found = guided_search(
            stepper, batch.source, settings, backbone.decoder.ops.topk, output.ids
        )
        return found._replace(tokens=ids.take_along_dim(found.tokens, dim=2))

    @cached_property
    def _prepared(self) -> tuple[Network, Shortlist]:
        network = rounded_copy(self.network)
        decoder = cast(PretrainedBackbone, network.backbone).decoder
        return network, Shortlist(decoder, self.collate.vocabulary)
