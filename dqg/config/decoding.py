"""The settings of the loss, of plans and of beam search."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from dqg.config.section import Probability, Section


class LossSettings(Section):
    coverage: NonNegativeFloat | None  # None for a decoder that has no coverage
    selection: PositiveFloat
    label_smoothing: Probability = 0.0


class PlanSettings(Section):
    share: Probability = 0.0  # of the training examples that come with a plan


class SearchSettings(Section):
    beams: int = Field(ge=1)
    max_length: int = Field(ge=1)  # in words or subwords
    length_penalty: float  # score = log probability / (words + 1) ** length_penalty
    block_ngrams: int = Field(ge=0)  # no n-gram of this size occurs twice; 0 for no limit
    plan_bonus: float = Field(default=3, ge=0, le=20)  # on the log probability of a planned word
    # For reranking the beams:
    answer_penalty: float = Field(default=0, ge=0)  # if a question gives away its answer
    passages_bonus: float = Field(default=0, ge=0)  # if it draws on two passages
