"""A copy of a network whose large linear layers multiply in int8."""

from copy import deepcopy
from functools import partial
from itertools import chain

import torch
from torch import Tensor, nn

from dqg.model.kernels import Linear
from dqg.model.kernels.int8 import Int8Product
from dqg.model.network import Network

MIN_WEIGHTS = 2**15  # A smaller layer is no faster in int8.
# transformers' names for self-attention in BART and in T5, and for its three input layers.
SELF_ATTENTION = {"self_attn": ("q_proj", "k_proj", "v_proj"), "SelfAttention": ("q", "k", "v")}


def rounded_copy(network: Network) -> Network:
    """It shares the network's own weights, which stay as they are."""
    tensors = chain(network.parameters(), network.buffers())
    copy = deepcopy(network, {id(tensor): tensor for tensor in tensors}).eval()
    done = {copy.get_submodule("backbone.decoder.model.lm_head")}  # The shortlist replaces it.
    for path, module in copy.named_modules():
        if names := SELF_ATTENTION.get(path.rpartition(".")[2]):
            layers = [getattr(module, name) for name in names]
            joint = _JointProduct(layers)
            for at, layer in enumerate(layers):
                layer.forward = partial(joint.part, at)
            done.update(layers)
        elif type(module) is Linear and module not in done and module.weight.numel() >= MIN_WEIGHTS:
            module.forward = Int8Product(module.weight, module.bias)  # type: ignore[method-assign]
        elif isinstance(module, Linear):
            module.enabled = False  # `SameAsAlone` sees only torch's own operations.
        # `nn.Module` finds its parts in a slow way, which a search would take thousands of times.
        vars(module).update(module._modules | module._parameters)
    return copy


class _JointProduct:
    """One product for layers of equal size that are called in turn on the same tensor."""

    def __init__(self, layers: list[nn.Linear]) -> None:
        weight = torch.cat([layer.weight for layer in layers])
        bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
        self.product, self.layers = Int8Product(weight, bias), len(layers)
        self.last: tuple[Tensor | None, tuple[Tensor, ...]] = None, ()

    def part(self, layer: int, input: Tensor) -> Tensor:
        seen, parts = self.last
        if seen is not input:
            parts = self.product(input).chunk(self.layers, -1)
            self.last = input, parts
        return parts[layer]
