"""T5 and BART as backbones. transformers is imported only when one is built."""

from dqg.model.pretrained.backbone import PretrainedBackbone

__all__ = ["PretrainedBackbone"]
