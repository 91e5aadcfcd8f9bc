"""The explainers that need no optimisation and no gradient."""

from dqg.analysis.explainers.base import Attribution, Explainer
from dqg.analysis.targets import Targets


class Deletion(Explainer):
    """The exact fall in probability when one link is deleted: the reference for the others."""

    exact = True

    def explain(self, targets: Targets, seed: int) -> Attribution:
        if not len(targets.link):
            return Attribution(targets.ones())  # empty: there is no link to delete
        whole = targets.log_probability(targets.ones()).exp()
        return Attribution(whole[targets.owner] - targets.without_each().exp())


class AttentionFlow(Explainer):
    """The model's attention weights, followed back from the target through the layers."""

    needs_attention = True

    def explain(self, targets: Targets, seed: int) -> Attribution:
        return Attribution(targets.attention_flow())


class Random(Explainer):
    """The baseline that any explainer has to beat."""

    gives_masks = uses_seed = True

    def explain(self, targets: Targets, seed: int) -> Attribution:
        return Attribution(targets.chance(seed, 0))
