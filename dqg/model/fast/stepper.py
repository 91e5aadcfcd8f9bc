"""The pretrained decoder as the fast mode's search drives it."""

import torch
from torch import Tensor
from transformers.cache_utils import EncoderDecoderCache

from dqg.config.decoding import SearchSettings
from dqg.model.fast.caches import QuestionCache, SourceCache
from dqg.model.fast.shortlist import OutputLayer
from dqg.model.pretrained.decoder import Decoder, DecoderStepper


class FastStepper(DecoderStepper):
    """Its tokens are places in `output`'s shortlists. `read` has each example's states and bias."""

    def __init__(
        self,
        decoder: Decoder,
        read: list[tuple[Tensor, Tensor]],
        output: OutputLayer,
        search: SearchSettings,
    ) -> None:
        self.decoder, self.output, self.beams, self.started = decoder, output, 1, False
        states, biases = zip(*read, strict=True)
        # The cache holds each example's bias, so the decoder is given one that changes nothing.
        self.states, self.bias = torch.cat(states, dim=1), torch.zeros(1, 1, 1, 1)
        config, examples = decoder.model.config, len(read)
        layers = getattr(config, "decoder_layers", None) or config.num_decoder_layers
        capacity = examples * (len(decoder.ids.opening) + search.beams * search.max_length)
        self.sources = SourceCache(layers, list(biases))
        self.caches = QuestionCache(layers, examples, capacity), self.sources
        self.cache = EncoderDecoderCache(*self.caches)

    def step(self, previous: Tensor) -> Tensor:
        # After the opening there is nothing to mask, and transformers is slow to find that out.
        mask = self.bias if self.started else None
        subwords = self.output.ids.gather(1, previous)
        states = self.advance(subwords, caches=self.caches, attention_mask=mask)
        return self.output.probabilities(states)

    def keep(self, examples: Tensor) -> None:
        self._take_beams(examples, torch.arange(self.beams))
        self.sources.active = [self.sources.active[at] for at in examples.tolist()]
        self.output.keep(examples)
