"""The ten findings that open the page, as sentences that follow from the verdicts."""

from typing import NamedTuple

from experiments.paper.arms import ORIGINAL
from experiments.paper.findings import Finding
from experiments.paper.table import measured
from experiments.paper.verdicts import FAILS, HOLDS


class Headline(NamedTuple):
    label: str  # in the figure
    statement: str  # with {} for the verb
    verbs: str  # for when the claim holds, and for when it fails
    claim: str  # how its text begins
    arm: str  # one that no other claim with that beginning has


HEADLINES = (
    Headline(
        "parsed edges, over none",
        "the parsed edges {} the model select relevant phrases, compared with no edges",
        "help/do not help",
        "Parsed edges",
        "edges-none",
    ),
    Headline(
        "parsed edges, over shuffled ones",
        "they {} better than the same edges shuffled",
        "select/select no",
        "Parsed edges",
        "edges-shuffled",
    ),
    Headline(
        "node types, over 8 free heads",
        "replacing the three node types by 8 free attention heads {} selection",
        "harms/does not harm",
        "Free heads harm",
        "heads-8",
    ),
    Headline(
        "GATv2, over the original layer",
        "GATv2, which reads the edge labels, {} better than the original layer",
        "selects/selects no",
        "A layer that reads",
        "gatv2",
    ),
    Headline(
        "lead of SIMILAR, released labels",
        "under the released labels, SIMILAR {} the edge label that matters most",
        "is/is not",
        "SIMILAR matters most",
        "parsed-released",
    ),
    Headline(
        "lead of SIMILAR, question labels",
        "under labels made from the question alone, SIMILAR {} the one that matters most",
        "is/is not",
        "SIMILAR matters most",
        ORIGINAL,
    ),
    Headline(
        "lead of the type among features",
        "a node's type {} the feature that matters most",
        "is/is not",
        "The type matters most",
        ORIGINAL,
    ),
    Headline(
        "stand-in's agreement with the model",
        "the small network that the paper explains {} as the real model does",
        "selects/does not select",
        "The stand-in",
        ORIGINAL,
    ),
    Headline(
        "the graph, over none",
        "the graph {} the generated questions",
        "improves/does not improve",
        "The graph helps",
        "joint-no-graph",
    ),
    Headline(
        "learning to select, over not",
        "learning to select phrases {} the generated questions",
        "improves/does not improve",
        "Content selection",
        "generation-only",
    ),
)


def findings_of(headline: Headline, findings: list[Finding]) -> list[Finding]:
    """One, or two for a claim about questions: on BLEU-4 and then on the loss."""
    return [
        found
        for found in findings
        if found.claim.text.startswith(headline.claim)
        and headline.arm in (found.claim.arm, found.claim.versus)
    ]


def sentences(findings: list[Finding]) -> str:
    return "\n".join(
        f"{number}. {_sentence(headline, findings_of(headline, findings))}"
        for number, headline in enumerate(HEADLINES, 1)
    )


def _sentence(headline: Headline, findings: list[Finding]) -> str:
    yes, no = map(headline.statement.format, headline.verbs.split("/"))
    text = {HOLDS: yes, FAILS: no}.get(findings[0].verdict.word, f"it cannot be told whether {yes}")
    figures = "; ".join(
        f"{each.claim.metric.name}: {measured(each.estimate, each.claim.metric.digits)}"
        for each in findings
    )
    return f"{text[0].upper()}{text[1:]} ({figures})."
