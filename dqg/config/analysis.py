"""The `analysis` settings and their defaults. docs/analysis.md explains each."""

from dataclasses import asdict
from typing import Any, Literal, get_args

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
)
from pydantic.dataclasses import dataclass

from dqg.config.section import Section
from dqg.errors import DqgError

EXPLAINERS = ("deletion", "gnnexplainer", "integrated_gradients", "attention", "random")
BUILT_IN_EXPLAINERS = (*EXPLAINERS, "shapley")
WordExplainer = Literal["integrated_gradients", "occlusion", "random"]
WORD_EXPLAINERS = get_args(WordExplainer)

# These explainers' weights are changes in probability. The others give masks or shares.
IN_PROBABILITY = ("deletion", "integrated_gradients", "shapley", "occlusion")


def no_explainer(name: str) -> DqgError:
    built_in = ", ".join(BUILT_IN_EXPLAINERS)
    return DqgError(f"no explainer {name!r}: use {built_in} or an Explainer's import path")


def full_weight(explainer: str) -> float:
    """The size of weight that is drawn at full colour. It is the same for every example, so that
    a negligible weight looks negligible."""
    return 0.1 if explainer in IN_PROBABILITY else 1.0


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class GNNExplainerSettings:
    """The defaults are the published ones."""

    steps: PositiveInt = 100
    lr: PositiveFloat = 0.1
    edge_size: NonNegativeFloat = 0.005  # on the edge mask's sum
    edge_entropy: NonNegativeFloat = 1.0
    feature_size: NonNegativeFloat = 1.0  # on the feature mask's mean
    feature_entropy: NonNegativeFloat = 0.1


class AnalysisSettings(Section):
    mode: Literal["full", "quick", "off"] = "full"
    seed: int = Field(default=0, ge=0)
    resamples: int = Field(default=1000, ge=40)
    keep_resamples: bool = False  # write each figure's value in every resample beside its table

    # How many examples each part takes. Each takes the first of one fixed order.
    epoch_probe_examples: PositiveInt = 300
    epoch_question_examples: PositiveInt = 40  # of those, for the probes that need the decoder
    epoch_explain_examples: PositiveInt = 8
    probe_examples: PositiveInt | None = None  # the whole split
    head_examples: PositiveInt = 200
    explain_examples: PositiveInt | None = 50
    # For stability, randomised weights and the words' fidelity.
    check_examples: int = Field(default=10, ge=0)
    extreme_examples: int = Field(default=6, ge=0)  # this many of the worst, and of the best
    stand_in_examples: int = Field(default=4000, ge=0)  # of the training split; 0 for no stand-in
    pictures: int = Field(default=3, ge=0)

    control_draws: PositiveInt = 5
    epoch_control_draws: int = Field(default=0, ge=0)
    bleu: bool = False

    explainer: str = "integrated_gradients"  # for epochs, pictures and Python
    explainers: list[str] = Field(default=list(EXPLAINERS), min_length=1)  # compared at the end
    questions: bool = True  # explain generated questions as well as nodes
    words: bool = True  # weigh the input words as well as the edges
    word_explainer: WordExplainer = "integrated_gradients"
    word_steps: int = Field(default=32, ge=4)  # of the words' integrated gradients
    shapley_samples: PositiveInt = 16  # random orders of the links
    threshold: float = Field(default=0.5, gt=0, le=1)
    # On the real model, where the published entropy penalty leaves masks no better than chance.
    gnnexplainer: GNNExplainerSettings = GNNExplainerSettings(
        lr=0.5, edge_entropy=0, feature_size=0, feature_entropy=0
    )

    @field_validator("gnnexplainer", mode="before")
    @classmethod
    def _change_only_what_is_given(cls, given: Any) -> Any:
        defaults = asdict(cls.model_fields["gnnexplainer"].default)
        return defaults | given if isinstance(given, dict) else given
