"""`torch.topk` over the last axis, for rows as long as a vocabulary."""

import torch
from torch import Tensor

_BLOCK = 64


def topk(input: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The top k lie in the k blocks with the largest maxima, and maxima are far faster to find."""
    size = input.size(-1)
    if size < 2 * k * _BLOCK:
        return torch.topk(input, k)
    blocks = input.unfold(-1, _BLOCK, _BLOCK).amax(-1).topk(k, sorted=False).indices
    inside = (blocks.unsqueeze(-1) * _BLOCK + torch.arange(_BLOCK)).flatten(-2)
    after_last_block = torch.arange(size - size % _BLOCK, size).expand(*input.shape[:-1], -1)
    candidates = torch.cat([inside, after_last_block], dim=-1)
    values, chosen = input.gather(-1, candidates).topk(k)
    return values, candidates.gather(-1, chosen)
