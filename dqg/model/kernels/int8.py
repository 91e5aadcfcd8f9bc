"""`F.linear` in 8-bit integers, for the fast mode. Unlike the other kernels, it is approximate.

    input row  x ~ step * q + low        q in 0..255; each row has its own step and low
    weight row w ~ scale * v             v in -127..127
    x . w ~ step * scale * (q . v) + low * sum(scale * v)

FBGEMM rounds the input and oneDNN multiplies; both come with torch. q . v is a sum of integers, so
a row's result is the same, to the last bit, whatever other rows are multiplied with it.
"""

import torch
from torch import Tensor

AVAILABLE = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
# Without the VNNI instructions, two products are added in 16 bits, which must not overflow.
LARGEST_WEIGHT = 127 if torch.cpu._is_vnni_supported() else 63
# oneDNN takes a millisecond or two to compile each new shape, so rows come in multiples of this.
_ROWS_STEP = 8


class Int8Product:
    """A linear layer's product, for weights that no longer change. It has no gradient."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        weight = weight.detach()
        self.scale = weight.abs().amax(1).clamp(min=1e-30) / LARGEST_WEIGHT
        rounded = (weight / self.scale.unsqueeze(1)).round_()
        self.sums = rounded.sum(1) * self.scale
        self.bias = torch.zeros(len(weight)) if bias is None else bias.detach()
        self.weight = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, input: Tensor) -> Tensor:
        *leading, size = input.shape
        rows = input.numel() // size
        packed = torch.ops.quantized.embedding_bag_byte_prepack.default(input)
        # FBGEMM ends each row with its step and its low, as the bytes of two floats.
        q, step, low = packed.split_with_sizes((size, 4, 4), -1)
        if rows > _ROWS_STEP and rows % _ROWS_STEP:
            padded = torch.cat([q.view(rows, size), q.new_zeros(-rows % _ROWS_STEP, size)])
            output = self._multiply(padded)[:rows].view(*leading, -1)
        else:
            output = self._multiply(q)
        torch.addcmul(self.bias, output, step.view(torch.float32), out=output)
        return output.addcmul_(low.view(torch.float32), self.sums)

    def _multiply(self, q: Tensor) -> Tensor:
        """scale * (q . v), as floats."""
        weights, as_floats = (self.weight, self.scale, self.zero_points), (1.0, 0, torch.float32)
        multiply = torch.ops.onednn.qlinear_pointwise.default
        return multiply(q, 1.0, 0, *weights, None, *as_floats, "none", [], "")
