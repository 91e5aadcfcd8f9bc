"""Padding a batch to one of a few lengths, so that a GPU can replay the decoder's loop for it.

Padding changes no result. A CUDA graph (kernels/replay.py) serves only one set of shapes.
"""

import math
from collections.abc import Callable

from torch import Tensor
from torch.nn import functional as F

from dqg.model.backbone import Likelihood, Memory


def at_round_lengths(
    likelihood: Callable[[Memory, Tensor], Likelihood], memory: Memory, question: Tensor
) -> Likelihood:
    # The words of the source are read side by side, so their padding costs next to nothing.
    words = max(64, 2 ** math.ceil(math.log2(memory.source.words.size(1))))
    steps = question.size(1)
    unit = max(4, 2 ** (steps.bit_length() - 3))  # It adds up to a quarter.
    padded = memory._replace(
        source=memory.source.changed(lambda ids: _pad(ids, words)),
        document=memory.document._replace(words=_pad(memory.document.words, words)),
        nodes=None if memory.nodes is None else _pad(memory.nodes, words),
    )
    found = likelihood(padded, _pad(question, unit * math.ceil(steps / unit)))
    return Likelihood._make(None if part is None else part[:, :steps] for part in found)


def _pad(tensor: Tensor, length: int) -> Tensor:
    """Along the second axis, with zeros. PAD is zero too."""
    return F.pad(tensor, (0, 0) * (tensor.dim() - 2) + (0, max(0, length - tensor.size(1))))
