"""The interface of all explainers."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from torch import Tensor

from dqg.analysis.targets import Targets


class Attribution(NamedTuple):
    links: Tensor  # [P] the higher, the more the candidate supports the prediction
    features: Tensor | None = None  # [T, 3]


class Explainer(ABC):
    gives_masks: ClassVar[bool] = False  # Its weights lie between 0 and 1.
    uses_seed: ClassVar[bool] = False
    needs_attention: ClassVar[bool] = False
    exact: ClassVar[bool] = False  # It takes a pass per link, so it is given no very large graph.

    @abstractmethod
    def explain(self, targets: Targets, seed: int) -> Attribution:
        """A target's result must not depend on the other targets. Some have no candidates."""
