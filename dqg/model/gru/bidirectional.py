"""A bidirectional GRU whose results don't depend on padding."""

import torch
from torch import Tensor, nn
from torch.backends import cudnn

from dqg.model.gru.packed import PackedGRU
from dqg.model.kernels.linear import linear, product_type


class BidirectionalGRU(nn.Module):
    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.rightward = nn.GRU(input_size, size // 2, batch_first=True)
        self.leftward = nn.GRU(input_size, size // 2, batch_first=True)

    def forward(self, inputs: Tensor, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The states [B, S, size] and the two final ones [B, size], for the sequences
        `inputs[rows]`: `rows` [B, S] may name one of the inputs [n, D] many times."""
        if inputs.is_cpu:
            states = self.packed(inputs, rows, lengths)
        else:
            states = self.padded(inputs, rows, lengths)
        rightward, leftward = states.chunk(2, dim=2)
        last = rightward[torch.arange(len(lengths), device=lengths.device), lengths - 1]
        return states, torch.cat([last, leftward[:, 0]], dim=1)

    def padded(self, inputs: Tensor, rows: Tensor, lengths: Tensor) -> Tensor:
        """With torch's kernels, and no wait for a GPU. Mirroring each example within its own
        length keeps the padding last in both directions."""
        positions = torch.arange(rows.size(1), device=rows.device)
        mirror = (lengths[:, None] - 1 - positions) % rows.size(1)
        # cuDNN would otherwise round fp32 to TF32, and scores would depend on the device.
        with cudnn.flags(
            cudnn.enabled, cudnn.benchmark, deterministic=cudnn.deterministic, allow_tf32=False
        ):
            rightward = self.rightward(inputs[rows])[0]
            leftward = self.leftward(inputs[rows.gather(1, mirror)])[0]
        return torch.cat([rightward, leftward.take_along_dim(mirror.unsqueeze(2), dim=1)], dim=2)

    def packed(self, inputs: Tensor, rows: Tensor, lengths: Tensor) -> Tensor:
        """Both directions in one loop, and no work on padding."""
        (examples, length), dtype = rows.shape, product_type(inputs)
        lengths, order = lengths.sort(descending=True, stable=True)
        step, rank = (torch.arange(length)[:, None] < lengths).nonzero().T
        slots = order[rank] * length + torch.stack([step, lengths[rank] - 1 - step])
        side = torch.arange(2).unsqueeze(1)

        # In nn.GRU's order: weight_ih, weight_hh, bias_ih, bias_hh.
        pairs = zip(self.rightward.parameters(), self.leftward.parameters(), strict=True)
        from_input, from_state, input_bias, state_bias = (torch.stack(p).to(dtype) for p in pairs)
        projected = linear(inputs.to(dtype), from_input.flatten(0, 1), input_bias.flatten())
        gates = projected.view(2 * len(inputs), -1).index_select(
            0, (2 * rows.take(slots) + side).flatten()
        )
        states = PackedGRU.apply(
            gates.unflatten(0, slots.shape), from_state, state_bias, step.bincount().tolist()
        )
        padded = states.new_zeros(2 * rows.numel(), states.size(2))
        padded.index_copy_(0, (2 * slots + side).flatten(), states.flatten(0, 1))
        return padded.view(examples, length, -1)
