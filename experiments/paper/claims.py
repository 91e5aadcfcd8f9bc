"""Each claim, with its metric and margin. They are fixed before the runs that judge them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from experiments.paper import measures
from experiments.paper.arms import EXPLAINED_ARMS, ORIGINAL, PROBED_ARMS
from experiments.paper.measures import bleu, log_likelihood, selection_ap
from experiments.paper.runs import Run
from experiments.paper.verdicts import Expect

GAIN, NO_GAIN, NO_DIFFERENCE, AT_LEAST = Expect
GOH, PAN, OURS = "Goh et al.", "Pan et al.", "this study"


@dataclass(frozen=True)
class Metric:
    name: str
    margin: float  # the least that would matter
    digits: int = 2


PROBE_AP = Metric("AP", 0.5)  # within one model, so finer than between two
MODEL_AP = Metric("AP", 1.0)
BLEU = Metric("BLEU-4", 0.5)  # Pan et al.'s smallest difference, between their two graphs
# The fall in the gold question's loss per word. The margin is about half a point of BLEU-4.
LOSS = Metric("loss saved", 0.03, digits=3)
SPEARMAN = Metric("Spearman", 0.3)
KAPPA = Metric("kappa", 0.6)
FIDELITY = Metric("fidelity+", 0.5)
MASK = Metric("mask", 0.05, digits=3)
NODES = Metric("nodes", 1.0)
DENSITY = Metric("density", 0.01, digits=3)


@dataclass(frozen=True)
class Claim:
    """Its value for a seed is `measure` of the arm's run, less that of the `versus` arm's."""

    text: str
    source: str
    metric: Metric
    expect: Expect
    measure: Callable[[Run], float]
    arm: str
    versus: str | None = None


def _about_questions(text: str, source: str, expect: Expect, arm: str, versus: str) -> list[Claim]:
    """BLEU-4 is the papers' measure. The loss varies far less between seeds."""
    return [
        Claim(text, source, BLEU, expect, bleu, arm, versus),
        Claim(text, OURS, LOSS, expect, log_likelihood, arm, versus),
    ]


def _features_and_edges() -> Iterator[Claim]:
    feature, label = measures.feature_harm, measures.label_harm
    similar, partmod = partial(label, label="SIMILAR"), partial(label, label="partmod")
    probed: list[tuple[str, Expect, Callable[[Run], float]]] = [
        ("The node's type matters", GAIN, partial(feature, feature="type")),
        ("The in-answer flag matters", GAIN, partial(feature, feature="in_answer")),
        ("The tag matters", GAIN, partial(feature, feature="tag")),
        ("The type matters most of the three", GAIN, measures.type_lead),
        ("SIMILAR matters, beyond the control", GAIN, similar),
        (
            "SIMILAR matters most of the seven labels, beyond the control",
            GAIN,
            measures.similar_lead,
        ),
        ("partmod matters, beyond the control", GAIN, partmod),
        (
            "Removing any of the other five changes little",
            NO_DIFFERENCE,
            measures.minor_label_change,
        ),
    ]
    for text, expect, measure in probed:
        yield from (Claim(text, GOH, PROBE_AP, expect, measure, arm) for arm in PROBED_ARMS)
    for edges in ("parsed", "complement"):
        text = "The released labels make SIMILAR matter more"
        yield Claim(text, OURS, PROBE_AP, GAIN, similar, f"{edges}-released", f"{edges}-question")
    for labels in ("question", "released"):
        text = "The inverted mask makes partmod matter more"
        yield Claim(text, OURS, PROBE_AP, GAIN, partmod, f"complement-{labels}", f"parsed-{labels}")
    for arm in PROBED_ARMS:
        text = "The model beats the rule 'has a SIMILAR edge'"
        yield Claim(
            text, OURS, MODEL_AP, GAIN, lambda r: selection_ap(r) - r.rule[measures.AP], arm
        )


def _explanations() -> Iterator[Claim]:
    def agrees(of: str, explainer: str) -> Callable[[Run], float]:
        return partial(measures.agreement, of=of, explainer=explainer)

    def beats_random(of: str) -> Callable[[Run], float]:
        column = "fidelity_plus_over_random"
        return partial(measures.fidelity, of=of, explainer="gnnexplainer", column=column)

    published: list[tuple[str, Metric, Callable[[Run], float]]] = [
        ("Relevant nodes have larger subgraphs", NODES, measures.relevant_size_lead),
        ("Verbs have denser subgraphs", DENSITY, measures.verb_density_lead),
        ("GNNExplainer weighs SIMILAR above other edges", MASK, measures.similar_mask_lead),
        ("GNNExplainer agrees with the probes", SPEARMAN, agrees("stand_in", "gnnexplainer")),
    ]
    for text, metric, measure in published:
        for arm in EXPLAINED_ARMS:
            yield Claim(f"{text} (stand-in)", GOH, metric, GAIN, measure, arm)
    ours: list[tuple[str, Metric, Expect, Callable[[Run], float]]] = [
        ("The stand-in selects as the real model does", KAPPA, AT_LEAST, measures.kappa),
        ("GNNExplainer beats random (stand-in)", FIDELITY, GAIN, beats_random("stand_in")),
        ("GNNExplainer beats random (real model)", FIDELITY, GAIN, beats_random("selection")),
    ]
    for name in ("gnnexplainer", "integrated_gradients", "deletion", "attention"):
        text = f"{name} agrees with the probes (real model)"
        ours.append((text, SPEARMAN, GAIN, agrees("selection", name)))
    for text, metric, expect, measure in ours:
        yield from (Claim(text, OURS, metric, expect, measure, arm) for arm in EXPLAINED_ARMS)


def _structure() -> Iterator[Claim]:
    def selects(text: str, source: str, expect: Expect, arm: str, versus: str) -> Claim:
        return Claim(text, source, MODEL_AP, expect, selection_ap, arm, versus)

    for heads, source in ((1, OURS), (4, GOH), (8, GOH)):
        text = "Free heads select no better than the three node types"
        yield selects(text, source, NO_GAIN, f"heads-{heads}", ORIGINAL)
    for heads in (4, 8):
        yield selects("Free heads harm selection", GOH, GAIN, ORIGINAL, f"heads-{heads}")
    for heads in (4, 8):
        text = "Free heads write no better questions"
        yield from _about_questions(text, GOH, NO_GAIN, f"joint-heads-{heads}", "joint")
    for text, versus in (
        ("Graph layers help selection", "no-graph"),
        ("Relations and attention help selection", "no-relations"),
        ("Parsed edges beat none", "edges-none"),
        ("Parsed edges beat shuffled ones", "edges-shuffled"),
        ("Parsed edges beat the full graph", "edges-full"),
        ("Parsed edges beat their complement", "complement-question"),
    ):
        yield selects(text, OURS, GAIN, ORIGINAL, versus)
    for arm in ("gatv2", "rgcn"):
        yield selects("A layer that reads edge labels selects better", OURS, GAIN, arm, ORIGINAL)


def _pan() -> Iterator[Claim]:
    for text, versus in (
        ("The dependency graph beats the role graph", "joint-roles"),
        ("Content selection helps the questions", "generation-only"),
        ("The graph helps the questions", "joint-no-graph"),
        ("Relations and attention help the questions", "joint-no-relations"),
    ):
        yield from _about_questions(text, PAN, GAIN, "joint", versus)


CLAIMS = {
    "rq1": list(_features_and_edges()),
    "rq2": list(_explanations()),
    "rq3": list(_structure()),
    "pan": list(_pan()),
}
