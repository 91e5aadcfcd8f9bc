"""Copy cues, dqg's own addition: they tell the attention where a copied phrase would go on.

score_s += (W state) . cues_s
"""

import torch
from torch import Tensor
from torch.nn import functional as F

CUES = 3


def next_cues(cues: Tensor, matches: Tensor) -> Tensor:
    """The cues [B, K, S, 3] after writing a word that occurs in the source at `matches` [B, K, S].

    A source word is cued if it follows the last written word, if it follows the last two, and if
    it has been written itself.
    """
    followed, _, written = cues.unbind(3)
    follows = _one_word_on(matches)
    return torch.stack([follows, follows & _one_word_on(followed), written | matches], dim=3)


def _one_word_on(flags: Tensor) -> Tensor:
    return F.pad(flags[..., :-1], (1, 0))
