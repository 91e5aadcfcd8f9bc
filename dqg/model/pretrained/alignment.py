"""Moving states between the words that nodes are made of and the subwords that a model reads."""

from dataclasses import replace

import torch
from torch import Tensor

from dqg.data.subwords import SubwordSource


def to_words(by_subword: Tensor, source: SubwordSource) -> Tensor:
    """[B, L, size] to [B, S, size]: the mean over each word's subwords."""
    return _mean(_overlap(source), by_subword)


def to_subwords(by_word: Tensor, source: SubwordSource) -> Tensor:
    """[B, S, size] to [B, L, size]: the mean over the words that each subword is part of."""
    return _mean(_overlap(source).mT, by_word)


def subword_factors(by_word: Tensor, source: SubwordSource) -> Tensor:
    """[B, S] to [B, L]: the product over each subword's words, so any of them can occlude it."""
    return by_word.unsqueeze(2).where(_mentions(source), 1).prod(1)


def attention_on_words(on_subwords: Tensor, source: SubwordSource) -> Tensor:
    """[B, T, L] to [B, T, S]: each subword's attention, shared equally among its words."""
    overlap = _mentions(source).mT
    return on_subwords @ (overlap / overlap.sum(2, keepdim=True).clamp(min=1))


def _mentions(source: SubwordSource) -> Tensor:
    """As `_overlap`, with each word's copy in a plan that is written out."""
    if source.plan_spans is None:
        return _overlap(source)
    return _overlap(source) | _overlap(replace(source, spans=source.plan_spans))


def _overlap(source: SubwordSource) -> Tensor:
    """[B, S, L]. Either may span several of the other: "1,204" is one word, and ")," two."""
    places = torch.arange(source.subwords.size(1), device=source.subwords.device)
    return (source.spans[..., :1] <= places) & (places < source.spans[..., 1:])


def _mean(members: Tensor, values: Tensor) -> Tensor:
    return (members / members.sum(2, keepdim=True).clamp(min=1)).to(values.dtype) @ values
