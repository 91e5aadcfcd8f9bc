"""Ways to weigh the links behind a prediction. A new one subclasses `Explainer`."""

import pkgutil

from dqg.analysis.explainers.base import Attribution, Explainer
from dqg.analysis.explainers.direct import AttentionFlow, Deletion, Random
from dqg.analysis.explainers.gnnexplainer import GNNExplainer
from dqg.analysis.explainers.gradients import IntegratedGradients
from dqg.analysis.explainers.shapley import Shapley
from dqg.config.analysis import no_explainer
from dqg.errors import DqgError

__all__ = ["BUILT_IN", "Attribution", "Explainer", "GNNExplainer", "Shapley", "find_explainer"]

BUILT_IN: dict[str, type[Explainer]] = {
    "deletion": Deletion,
    "gnnexplainer": GNNExplainer,
    "integrated_gradients": IntegratedGradients,
    "shapley": Shapley,
    "attention": AttentionFlow,
    "random": Random,
}


def find_explainer(name: str) -> Explainer:
    """A built-in explainer, or one of the user's by its import path."""
    try:
        chosen = BUILT_IN.get(name) or pkgutil.resolve_name(name)
    except (ImportError, AttributeError, TypeError, ValueError):
        chosen = None
    if not (isinstance(chosen, type) and issubclass(chosen, Explainer)):
        raise no_explainer(name)
    try:
        return chosen()
    except TypeError as error:  # It lacks `explain`, or wants arguments.
        raise DqgError(f"the explainer {name!r} cannot be made: {error}") from error
