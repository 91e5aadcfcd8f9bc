"""Dropout that is cheap on a CPU."""

import numpy as np
import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Draws 16 bits per number with NumPy. torch's CPU kernel draws 64, on a single thread."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.p and inputs.is_cpu):
            return super().forward(inputs)
        generator = np.random.SFC64(int(torch.randint(2**62, ())))  # So torch's seed decides.
        draws = generator.random_raw(inputs.numel() // 4 + 1).view(np.uint16)[: inputs.numel()]
        kept = torch.from_numpy((draws >= int(self.p * 2**16)).view(np.uint8))
        return inputs * kept.view(inputs.shape).to(inputs.dtype).div_(1 - self.p)
