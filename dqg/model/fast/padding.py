"""Reading a padded batch so that each example gets, to the last bit, what it would get alone.

The shape of a batch decides the order in which torch adds numbers up, and so the last bit of a sum.
That is harmless in fp32. But rounding to 8 bits can turn one such bit into another question.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

# By name, the operations whose last bit can depend on a tensor's shape or on a place within it.
PRODUCTS = {"matmul", "__matmul__", "mm", "bmm", "addmm", "baddbmm", "einsum", "linear"}
SUMS = {"sum", "mean", "var", "std", "norm", "normalize", "softmax", "logsumexp"}
SENSITIVE = PRODUCTS | SUMS | {"sigmoid", "elu", "silu", "softplus"}


class SameAsAlone(TorchFunctionMode):
    """Sensitive operations run in float64, whose own last bits vanish in the rounding to float32.
    The encoder's attention, for which that would be slow, runs on each example by itself."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is F.scaled_dot_product_attention and len(args) > 3:
            return _each_alone(*args, **kwargs)
        sensitive = getattr(func, "__name__", None) in SENSITIVE and kwargs.get("out") is None
        if not (sensitive and any(map(_is_single, args))):
            return func(*args, **kwargs)
        return func(*map(_double, args), **{key: _double(kwargs[key]) for key in kwargs}).float()


def _double(value: Any) -> Any:
    return value.double() if _is_single(value) else value


def _is_single(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype == torch.float32


def _each_alone(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, *rest: Any, **options: Any
) -> Tensor:
    """Self-attention on [B, H, L, d]. `bias` is minus infinity on the padding at each end."""
    output = torch.zeros_like(query.transpose(1, 2)).transpose(1, 2)
    for at, length in enumerate(bias[:, 0, 0].isfinite().sum(1).tolist()):
        own = slice(at, at + 1), slice(None), slice(length)
        inputs = query[own], key[own], value[own], bias[own][..., :length]
        output[own] = F.scaled_dot_product_attention(*inputs, *rest, **options)
    return output
