"""`backbone=gru`: a bidirectional GRU encoder and a GRU decoder that can copy."""

from dqg.model.gru.attention import AdditiveAttention, DecoderAttention, DotProductAttention
from dqg.model.gru.backbone import GRUBackbone

__all__ = ["AdditiveAttention", "DecoderAttention", "DotProductAttention", "GRUBackbone"]
