"""A bidirectional GRU whose results don't depend on padding."""

import torch
from torch import Tensor, nn
from torch.backends import cudnn

from dqg.model.gru.packed import PackedGRU
from dqg.model.linear import linear, product_type


class BidirectionalGRU(nn.Module):
    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.rightward = nn.GRU(input_size, size // 2, batch_first=True)
        self.leftward = nn.GRU(input_size, size // 2, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """From inputs [B, S, D]: the states [B, S, size], and the two final ones [B, size]."""
        run = self.packed if inputs.is_cpu else self.padded
        rightward, leftward = run(inputs, lengths)
        last = rightward[torch.arange(len(lengths), device=lengths.device), lengths - 1]
        return torch.cat([rightward, leftward], dim=2), torch.cat([last, leftward[:, 0]], dim=1)

    def padded(self, inputs: Tensor, lengths: Tensor) -> list[Tensor]:
        """With torch's kernels, and no wait for a GPU. Mirroring each example within its own
        length keeps the padding last in both directions."""
        positions = torch.arange(inputs.size(1), device=inputs.device)
        mirror = ((lengths[:, None] - 1 - positions) % inputs.size(1)).unsqueeze(2)
        # cuDNN would otherwise round fp32 to TF32, and scores would depend on the device.
        with cudnn.flags(
            cudnn.enabled, cudnn.benchmark, deterministic=cudnn.deterministic, allow_tf32=False
        ):
            leftward = self.leftward(inputs.take_along_dim(mirror, dim=1))[0]
            return [self.rightward(inputs)[0], leftward.take_along_dim(mirror, dim=1)]

    def packed(self, inputs: Tensor, lengths: Tensor) -> list[Tensor]:
        """Both directions in one loop, and no work on padding."""
        (examples, length, _), dtype = inputs.shape, product_type(inputs)
        lengths, order = lengths.sort(descending=True, stable=True)
        step, rank = (torch.arange(length)[:, None] < lengths).nonzero().T
        slots = order[rank] * length + torch.stack([step, lengths[rank] - 1 - step])

        grus = [dict(gru.named_parameters()) for gru in (self.rightward, self.leftward)]
        words = inputs.flatten(0, 1).to(dtype)
        projected = [
            linear(words.index_select(0, rows), gru["weight_ih_l0"], gru["bias_ih_l0"])
            for gru, rows in zip(grus, slots, strict=True)
        ]
        states = PackedGRU.apply(
            torch.stack([gru["weight_hh_l0"] for gru in grus]).to(dtype),
            torch.stack([gru["bias_hh_l0"] for gru in grus]).to(dtype),
            step.bincount().tolist(),
            *projected,
        )
        blank = states.new_zeros(len(words), states.size(2))
        return [
            blank.index_copy(0, rows, side).unflatten(0, (examples, length))
            for rows, side in zip(slots, states, strict=True)
        ]
