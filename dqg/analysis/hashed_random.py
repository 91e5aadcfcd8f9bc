"""Random numbers that depend on what they are drawn for, never on the batch or the device."""

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import cumsum


def uniform(*keys: Tensor | int) -> Tensor:
    """A number in (0, 1) for each combination of whole-number keys, which broadcast."""
    state = np.zeros(1, dtype=np.uint64)
    for key in keys:  # One round of SplitMix64 per key.
        state = state + np.asarray(torch.as_tensor(key).cpu()).astype(np.uint64)
        state += np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
        state ^= state >> np.uint64(31)
    device = next(key.device for key in keys if isinstance(key, Tensor))
    return torch.from_numpy(((state >> np.uint64(41)) + 0.5) / 2**23).float().to(device)


def as_normal(draws: Tensor) -> Tensor:
    """Uniform numbers as standard normal ones. On the CPU, since Apple's MPS lacks `ndtri`."""
    return torch.special.ndtri(draws.cpu()).to(draws.device)


def rank_within(groups: Tensor, *keys: Tensor) -> Tensor:
    """Each item's place in its group, from 0, by the first key; later keys break ties."""
    order = torch.arange(len(groups), device=groups.device)
    for key in (*reversed(keys), groups):
        order = order[key[order].argsort(stable=True)]
    return order.argsort() - cumsum(groups.bincount())[groups]
