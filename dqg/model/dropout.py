"""Dropout that is cheap on a CPU."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Draws 16 bits per number, where torch's CPU kernel draws 64 on a single thread."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.p and inputs.is_cpu):
            return super().forward(inputs)
        bits = torch.empty(inputs.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: inputs.numel()].view(inputs.shape)
        kept = (draws >= int(self.p * 2**16) - 2**15).view(torch.uint8)
        return inputs * kept.to(inputs.dtype).div_(1 - self.p)
