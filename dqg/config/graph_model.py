"""The settings of the graph encoder."""

from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from dqg.config.section import Component, Probability, Section

EdgeSetting = Literal["parsed", "none", "full", "shuffled", "complement"]
LabelSetting = Literal["question", "released"]


class ModelSettings(Section):
    layers: NonNegativeInt
    attention: Component | None

    @model_validator(mode="after")
    def _layers_have_attention(self) -> Self:
        if bool(self.layers) != bool(self.attention):
            raise ValueError("layers is 0 for model=no_graph, and at least 1 for the others")
        return self


class NodeSettings(Section):
    size: PositiveInt
    feature_size: PositiveInt
    pooling_size: PositiveInt
    dropout: Probability
    attention_dropout: Probability
