"""The attention function that T5 and BART are given, through transformers' AttentionInterface.

    attention(Q, K, V) = softmax(scaling * Q K^T + bias) V        (Vaswani et al., 2017, Eq. 1)

Unlike the library's own, it lets all the beams of an example read one copy of the source's keys
and values, and it can hand out the weights without a hook on the model.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def register_attention() -> str:
    """The name under which a model's config can choose `attention`."""
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.masking_utils import eager_mask

    AttentionInterface.register("dqg", attention)
    AttentionMaskInterface.register("dqg", eager_mask)  # Masks come as scores to add.
    return "dqg"


def attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float,
    dropout: float = 0.0,
    position_bias: Tensor | None = None,
    cross_attention: list[Tensor] | None = None,
    caches: tuple[Any, Any] | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """From queries [B * K, H, T, d] and keys and values [B, H, L, d], to [B * K, T, H, d].

    A decoder that is called with a list as `cross_attention` gets each layer's weights on the
    source [B, H, T, L] appended to it. The fast mode gives its `caches` for self-attention and
    for cross-attention (fast/caches.py), which compute the same from their own layouts.
    """
    bias = attention_mask
    if position_bias is not None:
        bias = position_bias if bias is None else position_bias + bias
    if caches:
        cache = caches[0] if module.is_causal else caches[1]
        return cache.attend(module.layer_idx, query, key, value, bias, scaling), None

    rows, heads, steps, size = query.shape
    if rows > len(key):  # Beams write one step at a time, so they can take the place of the steps.
        query = query.reshape(len(key), -1, heads, size).transpose(1, 2)
    # On a CPU, the fused kernel's backward pass is several times slower than the plain one.
    if (query.is_cpu and torch.is_grad_enabled()) or cross_attention is not None:
        scores = query @ key.mT * scaling
        weights = (scores if bias is None else scores + bias).softmax(-1)
        if cross_attention is not None and not module.is_causal:
            cross_attention.append(weights)
        output = F.dropout(weights, dropout) @ value
    else:
        output = F.scaled_dot_product_attention(query, key, value, bias, dropout, scale=scaling)
    return output.transpose(1, 2).reshape(rows, steps, heads, size), None
