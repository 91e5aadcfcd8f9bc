"""Captum on a model's embedding layer, as its users would run it. It needs no `Intervention`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from captum.attr import LayerFeatureAblation, LayerIntegratedGradients
from torch import Tensor, nn

from dqg.analysis.copies import copy_batch
from dqg.analysis.reruns import Run
from dqg.analysis.word_targets import WordTargets
from dqg.data.subwords import SubwordSource


class CaptumPeer:
    """Only the embeddings of the passages' words are Captum's to change. The same table also
    embeds the answer and the question, so the passages' share passes through a layer of its own."""

    def __init__(self, targets: WordTargets) -> None:
        self.network, self.goal = targets.reruns.network, targets.goal
        batch = targets.reruns.batch
        encoder: Any = self.network.backbone.encoder
        source, self.layer = batch.source, nn.Identity()
        self.copies = cache(lambda count: copy_batch(batch, targets.example.repeat(count))[0])
        if isinstance(source, SubwordSource):
            self.table, places = encoder.embed_tokens, torch.arange(source.subwords.size(1))
            starts, ends = source.spans[0].cpu().T.unsqueeze(2)
            members = (starts <= places) & (places < ends)
        else:
            words = source.words.size(1)  # The answer's words are looked up after these.
            self.table, members = encoder.embedding, torch.eye(words, words + source.answer.size(1))
        self.members = members.float().to(source.words.device)  # [words, embedded places]
        self.present = self.members.new_ones(1, 1)

    def integrated_gradients(self, steps: int, batch_size: int) -> Tensor:
        method = LayerIntegratedGradients(self._probability, self.layer)
        found = method.attribute(self.present, n_steps=steps, internal_batch_size=batch_size)
        # A subword that spells several words is shared equally among them.
        return self.members / self.members.sum(0).clamp(min=1) @ found[0].sum(1).float()

    def occlusion(self) -> Tensor:
        method = LayerFeatureAblation(self._probability, self.layer)
        falls = []
        for places in self.members:  # One word at a time, since two may share a subword.
            found = method.attribute(self.present, layer_mask=places.long()[None, :, None])
            falls.append(found[0, places.argmax(), 0])
        return torch.stack(falls).float()

    def _probability(self, present: Tensor) -> Tensor:
        """`present` [copies, 1] is 0 for Captum's baseline, in which the words are zeroed."""
        batch = self.copies(len(present))
        factors = 1 + (present - 1) * self.members.amax(0)
        with self.table.register_forward_hook(self._first_call_only(factors.unsqueeze(2))):
            reading = self.network.read(batch)
        run = Run(self.network, batch, *self.network.reason(batch, reading))
        return self.goal.log_probability(run).exp()

    def _first_call_only(self, factors: Tensor) -> Callable[..., Tensor]:
        pending = [factors]
        return lambda _, __, output: self.layer(output * pending.pop()) if pending else output
