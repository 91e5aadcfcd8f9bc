"""Caches of keys and values that stay where they are when beams fork or end.

transformers' own caches are copied at each step. These have a layout of their own, so each also
stands in for `F.scaled_dot_product_attention` on what it holds.

Shapes: R rows (the beams of all examples), H heads of size d, T new subwords and L keys.
"""

from typing import Any, cast
from weakref import proxy

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.cache_utils import Cache, DynamicLayer


class QuestionCache(Cache):
    """For self-attention. Each subword is stored once, and each row lists its subwords' places."""

    def __init__(self, layers: int, examples: int, capacity: int) -> None:
        """`capacity` is the most subwords that all beams together will read."""
        super().__init__(layers=[_QuestionLayer(self, capacity) for _ in range(layers)])
        self.places = torch.zeros(examples, 0, dtype=torch.long)  # [R, L]
        self.newest = slice(0, 0)

    def extend(self, steps: int, heads: int) -> None:
        """Give each row places for its next subwords."""
        self.newest = slice(self.newest.stop, self.newest.stop + len(self.places) * steps)
        added = torch.arange(self.newest.start, self.newest.stop).view(-1, steps)
        self.places = torch.cat([self.places, added], dim=1)
        # [R, H, L] the same places, in a store that is viewed as vectors of size d.
        self.by_head = self.places.unsqueeze(1) * heads + torch.arange(heads).unsqueeze(1)
        self.by_query = self.by_head.repeat_interleave(steps, dim=1).flatten()
        self.starts = torch.arange(0, len(self.by_query), self.places.size(1))

    def reorder_cache(self, beam_idx: Tensor) -> None:
        self.places = self.places[beam_idx]

    def attend(
        self, layer: int, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor, scale: float
    ) -> Tensor:
        weights = torch.add(bias, query @ keys.mT, alpha=scale).softmax(3).flatten()
        # This is the weighted sum of the values, read from the store without gathering them first.
        sums = F.embedding_bag(
            self.by_query, values, self.starts, mode="sum", per_sample_weights=weights
        )
        return sums.view_as(query).transpose(1, 2)


class _QuestionLayer(DynamicLayer):
    def __init__(self, cache: QuestionCache, capacity: int) -> None:
        super().__init__()
        # With a strong reference, the stores would stay in memory until the garbage collector runs.
        self.cache, self.capacity, self.length = proxy(cache), capacity, 0

    def get_seq_length(self) -> int:
        return self.length

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        """Store [R, H, T, d]. Return each row's keys [R, H, L, d], and the store of values."""
        cache, (rows, heads, steps, size) = self.cache, key_states.shape
        if not self.length:
            self.store = key_states.new_empty(2, self.capacity, heads, size)
            self.all_keys, self.all_values = self.store.view(2, -1, size)
        self.length += steps
        if self.length > cache.places.size(1):  # The first layer does this for all of them.
            cache.extend(steps, heads)
        newest = self.store[:, cache.newest].view(2, rows, steps, heads, size).transpose(2, 3)
        torch.stack([key_states, value_states], out=newest)
        return F.embedding(cache.by_head, self.all_keys), self.all_values


class SourceCache(Cache):
    """For cross-attention. The decoder is given all sources end to end, without padding."""

    def __init__(self, layers: int, biases: list[Tensor]) -> None:
        """Each example has a bias [1, H, 1, L] on its own subwords."""
        super().__init__(layers=[_SourceLayer(biases) for _ in range(layers)])
        self.active = list(range(len(biases)))  # the examples that are still being written

    def attend(
        self, layer: int, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor, scale: float
    ) -> Tensor:
        """One example at a time. Its beams take the place of the steps, as they share its keys."""
        rows, heads, steps, size = query.shape
        queries = query.transpose(1, 2).reshape(len(self.active), 1, -1, heads, size)
        sources, outputs = cast(_SourceLayer, self.layers[layer]).sources, []
        for example, own in zip(self.active, queries.transpose(2, 3).unbind(), strict=True):
            both, bias = sources[example]
            keys, values = both.float().unbind()
            output = F.scaled_dot_product_attention(own, keys, values, bias, scale=scale)
            outputs.append(output.transpose(1, 2))
        return torch.cat(outputs).view(rows, steps, heads, size)


class _SourceLayer(DynamicLayer):
    def __init__(self, biases: list[Tensor]) -> None:
        super().__init__()
        self.biases = biases

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        """Split [1, H, all subwords, d] by example. `attend` reads only those parts."""
        lengths = [bias.size(3) for bias in self.biases]
        keys, values = key_states.split(lengths, 2), value_states.split(lengths, 2)
        parts = zip(keys, values, self.biases, strict=True)
        # Each step reads them all from main memory, which takes half as long in 16 bits.
        self.sources = [(torch.stack(both).half(), bias) for *both, bias in parts]
        self.keys = self.values = key_states.new_empty(1, 0)
        return self.keys, self.values
