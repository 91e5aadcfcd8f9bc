"""A bidirectional GRU (Cho et al., 2014) whose results don't depend on padding."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.backends import cudnn

from dqg.model.kernels import GRU


class BidirectionalGRU(nn.Module):
    """The leftward GRU reads each example reversed within its own length, so that the padding
    comes last in both directions. Packing the sequences instead would make a GPU wait."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.rightward = GRU(input_size, size // 2, batch_first=True)
        self.leftward = GRU(input_size, size // 2, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """From [B, S, input_size], the states [B, S, size] and the two final ones [B, size]."""
        examples, positions = (torch.arange(n, device=inputs.device) for n in inputs.shape[:2])
        mirror = (lengths[:, None] - 1 - positions) % len(positions)
        mirror = (examples[:, None] * len(positions) + mirror).flatten()

        def reverse(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 1).index_select(0, mirror).view_as(sequences)

        with self._cudnn_settings():
            rightward = self.rightward(inputs)[0]
            leftward = reverse(self.leftward(reverse(inputs))[0])
        final = torch.cat([rightward[examples, lengths - 1], leftward[:, 0]], dim=1)
        return torch.cat([rightward, leftward], dim=2), final

    @contextmanager
    def _cudnn_settings(self) -> Iterator[None]:
        """Avoid three traps of cuDNN's GRU. None of this affects a CPU."""
        with (
            cudnn.flags(
                # It has no backward pass in eval mode, which the explainers need.
                enabled=cudnn.enabled and (self.training or not torch.is_grad_enabled()),
                # It rounds fp32 to TF32, which would make scores depend on the device.
                allow_tf32=torch.is_autocast_enabled("cuda"),
                benchmark=cudnn.benchmark,
                deterministic=cudnn.deterministic,
            ),
            # Autocast runs it in fp16 even under bf16-mixed, where no loss scaling protects it.
            torch.autocast("cuda", enabled=False),
        ):
            yield

    def __setstate__(self, state: dict[str, Any]) -> None:
        """cuDNN needs a GRU's weights in one block of memory, and a deep copy separates them."""
        super().__setstate__(state)
        self.rightward.flatten_parameters()
        self.leftward.flatten_parameters()
