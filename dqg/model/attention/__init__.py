"""Ways for a node to read its neighbours. A new one subclasses `Attention`."""

from dqg.model.attention.base import Attention, Neighbours
from dqg.model.attention.convolution import Convolution
from dqg.model.attention.mean import MeanAttention
from dqg.model.attention.multihead import MultiHeadAttention
from dqg.model.attention.typed import TypedAttention

__all__ = [
    "Attention",
    "Convolution",
    "MeanAttention",
    "MultiHeadAttention",
    "Neighbours",
    "TypedAttention",
]
