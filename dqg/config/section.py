"""What all groups of settings share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Component = dict[str, Any]  # `_target_` names a class, and the other keys are its arguments
Probability = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    """A key that nothing reads is an error, so that a misspelt setting cannot pass unnoticed."""

    model_config = ConfigDict(extra="forbid", frozen=True)
