"""The figures that claims and tables take from one run."""

from functools import partial, reduce

import numpy as np

from experiments.paper.published import FEATURES, LABELS
from experiments.paper.runs import Run

AP = "average_precision"
MINOR_LABELS = tuple(label for label in LABELS if label not in ("SIMILAR", "partmod"))
FIDELITY_SHARE = 0.2


def selection_ap(run: Run) -> float:
    return run.score("selection_ap")


def bleu(run: Run) -> float:
    return run.score("bleu4")


def log_likelihood(run: Run) -> float:
    """Of the gold question, per word. It is minus the loss, so that higher is better."""
    return -run.score("loss_nll")


def feature_harm(run: Run, feature: str) -> float:
    """The paper's probe: the feature's segment is zeroed."""
    return -run.value("probes/nodes", "change", feature=feature, probe="zeroed", metric=AP)


def type_lead(run: Run) -> float:
    others = [feature_harm(run, feature) for feature in FEATURES if feature != "type"]
    return feature_harm(run, "type") - _largest(others)


def label_harm(run: Run, label: str) -> float:
    """Beyond that of removing as many links at random."""
    return -run.value("probes/edges", "beyond_control", label=label, metric=AP)


HARMS = {name: partial(feature_harm, feature=name) for name in FEATURES}
HARMS |= {name: partial(label_harm, label=name) for name in LABELS}


def similar_lead(run: Run) -> float:
    others = [label_harm(run, label) for label in LABELS if label != "SIMILAR"]
    return label_harm(run, "SIMILAR") - _largest(others)


def minor_label_change(run: Run) -> float:
    """The largest in size, with no control: the paper says that removing them changes little."""
    changes = [run.value("probes/edges", "change", label=each, metric=AP) for each in MINOR_LABELS]
    return _largest([abs(change) for change in changes])


def agreement(run: Run, of: str, explainer: str, basis: str = "per_edge") -> float:
    where = {"of": of, "explainer": explainer, "metric": AP, "basis": basis}
    return run.value("explanations/agreement", "spearman", **where)


def fidelity(run: Run, of: str, explainer: str, column: str, predicted: str = "all") -> float:
    where = {"of": of, "explainer": explainer, "predicted": predicted, "share": FIDELITY_SHARE}
    return run.value("explanations/fidelity", column, **where)


def kappa(run: Run) -> float:
    return run.value("explanations/stand_in", "value", of="both", metric="kappa")


def subgraphs(run: Run, column: str, group: str, of: str = "stand_in") -> float:
    where = {"of": of, "explainer": "gnnexplainer", "group": group}
    return run.value("explanations/subgraphs", column, **where)


def relevant_size_lead(run: Run) -> float:
    return subgraphs(run, "nodes", "relevant") - subgraphs(run, "nodes", "irrelevant")


def verb_density_lead(run: Run) -> float:
    """Of the three tags that the paper names, over all subgraphs' density."""
    verbs = [subgraphs(run, "density", tag) for tag in ("VBN", "VBZ", "VBD")]
    return sum(verbs) / len(verbs) - subgraphs(run, "density", "all")


def similar_mask_lead(run: Run) -> float:
    """The stand-in's mean mask on SIMILAR edges, over that on all other edges."""
    return run.mean_mask(similar=True) - run.mean_mask(similar=False)


def _largest(values: list[float]) -> float:
    """Also of arrays over resamples, each by itself."""
    return reduce(np.maximum, values)
