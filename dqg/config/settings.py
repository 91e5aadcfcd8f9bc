"""A run's settings, checked. A key that nothing reads is an error, not a default."""

from typing import Any, Literal

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from dqg.config.analysis import AnalysisSettings
from dqg.config.decoding import LossSettings, PlanSettings, SearchSettings
from dqg.config.graph_model import EdgeSetting, LabelSetting, ModelSettings, NodeSettings
from dqg.config.nested import merge
from dqg.config.section import Component, Probability, Section
from dqg.errors import DqgError


class VocabularySettings(Section):
    max_words: int = Field(ge=10)
    source_min_count: PositiveInt
    target_min_count: PositiveInt


class OptimizerSettings(Section):
    """Keys besides these, `_target_` among them, describe the optimiser itself."""

    model_config = ConfigDict(extra="allow")

    lr: PositiveFloat
    plateau_decay: float = Field(gt=0, le=1)
    average_decay: Probability
    pretrained_lr: PositiveFloat | None = None  # None for `lr`
    warmup_steps: NonNegativeInt = 0
    linear_decay: bool = False


class Settings(Section):
    model: ModelSettings
    backbone: Component
    graph: Component
    data: Component
    analysis: AnalysisSettings
    scheduler: Component
    callbacks: dict[str, Component | None]
    logger: Component
    trainer: dict[str, Any]
    task: Literal["joint", "selection", "generation"]
    edges: EdgeSetting
    labels: LabelSetting
    init_from: str | None
    test: bool
    overlap: Literal["drop_from_train", "drop_from_scores"]
    seed: int = Field(ge=0, lt=2**32)
    batch_size: PositiveInt
    patience: PositiveInt
    checkpoint_minutes: NonNegativeFloat
    vectors: str | None
    cache_dir: str | None
    vocabulary: VocabularySettings
    nodes: NodeSettings
    loss: LossSettings
    optimizer: OptimizerSettings
    search: SearchSettings
    plans: PlanSettings = PlanSettings()
    kernels: bool = True
    long_input: Literal["chain", "whole"] = "chain"  # for a trained model; training reads all

    @classmethod
    def check(cls, config: dict[str, Any]) -> "Settings":
        try:
            return cls.model_validate(config)
        except ValidationError as error:
            raise DqgError(_one_line(error)) from None

    def changed(self, changes: dict[str, Any]) -> "Settings":
        """A checked copy with these values, which may be nested: `{"search": {"beams": 10}}`."""
        return self.check(merge(self.model_dump(), changes))

    @property
    def selects(self) -> bool:
        return self.task != "generation"

    @property
    def generates(self) -> bool:
        return self.task != "selection"

    @property
    def follows_plans(self) -> bool:
        return self.generates and self.plans.share > 0

    @property
    def monitor(self) -> str:
        """The valid score that picks the checkpoint, lowers the rate and stops training."""
        return "val/bleu4" if self.generates else "val/selection_ap"


def _one_line(error: ValidationError) -> str:
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"nothing reads the setting '{key}'"
    given = "" if isinstance(first["input"], dict) else f"={first['input']}"
    return f"{key}{given}: {first['msg'].removeprefix('Value error, ')}"
