"""The findings as tables, and as answers to the study's questions."""

import math

from experiments.paper.arms import ORIGINAL, PROBED_ARMS
from experiments.paper.claims import GAIN, OURS, PROBE_AP, Claim
from experiments.paper.findings import Finding, find
from experiments.paper.measures import HARMS
from experiments.paper.runs import Runs
from experiments.paper.table import Number, Row, Table, measured
from experiments.paper.verdicts import FAILS, HOLDS, UNTOLD, WIDE

ANSWERS = {HOLDS: "yes", FAILS: "no", UNTOLD: UNTOLD}
# Each question, and the claim that answers it: how its text begins, and its last arm.
QUESTIONS = {
    "Does SIMILAR lead under the released labels?": ("SIMILAR matters most", "parsed-released"),
    "Does it still lead under question labels?": ("SIMILAR matters most", ORIGINAL),
    "Does partmod matter with SG-DQG's mask and labels?": ("partmod", "complement-released"),
    "Does the inverted mask make it matter more?": ("The inverted mask", "parsed-released"),
    "Does the stand-in's GNNExplainer agree with the probes?": ("GNNExplainer agrees", ORIGINAL),
    "Does the real model's?": ("gnnexplainer agrees", ORIGINAL),
    "Does the stand-in select as the real model does?": ("The stand-in", ORIGINAL),
    "Do 4 free heads harm selection?": ("Free heads harm", "heads-4"),
    "Do 8?": ("Free heads harm", "heads-8"),
    "Do parsed edges select better than none?": ("Parsed edges", "edges-none"),
    "Better than shuffled ones?": ("Parsed edges", "edges-shuffled"),
    "Better than the full graph?": ("Parsed edges", "edges-full"),
    "Does the dependency graph beat the role graph?": ("The dependency graph", "joint-roles"),
    "Does content selection help the questions?": ("Content selection", "generation-only"),
}


def _value(finding: Finding) -> Number | str:
    return measured(finding.estimate, finding.claim.metric.digits)


def _said(finding: Finding, word: str | None = None) -> str:
    """The usual reason for having no verdict goes without saying."""
    word, reason = word or finding.verdict.word, finding.verdict.reason
    return f"{word} ({reason})" if reason not in ("", WIDE) else word


def _terms(claim: Claim) -> Row:
    test = f"{claim.metric.name}: {claim.expect}, {claim.metric.margin:g}"
    return {"claim": claim.text, "from": claim.source, "metric: kind, margin": test}


def answers(findings: list[Finding]) -> Table:
    rows: list[Row] = []
    for question, (start, arm) in QUESTIONS.items():
        (found,) = (
            each
            for each in findings
            if each.claim.text.startswith(start) and (each.claim.versus or each.claim.arm) == arm
        )
        row: Row = {"question": question, "answer": _said(found, ANSWERS[found.verdict.word])}
        metric = found.claim.metric
        rows.append(row | {"value": _value(found), "margin": f"{metric.margin:g} {metric.name}"})
    return Table("answers", "The study's questions, each answered by one claim.", rows)


def what_matters(runs: Runs) -> Table:
    headings = {HOLDS: "matters", FAILS: "doesn't", UNTOLD: UNTOLD}
    rows: list[Row] = []
    for arm in PROBED_ARMS:
        claims = [Claim(name, OURS, PROBE_AP, GAIN, read, arm) for name, read in HARMS.items()]
        words = {claim.text: find(claim, runs).verdict.word for claim in claims}
        row: Row = {"arm": arm}
        for word, heading in headings.items():
            row[heading] = ", ".join(name for name in words if words[name] == word)
        rows.append(row)
    return Table("what-matters", "Each feature and label, judged as a gain in AP.", rows)


def by_arm(findings: list[Finding]) -> Table:
    """The claims that are about one model, with a column for each arm."""
    rows: dict[str, Row] = {}
    for found in (each for each in findings if not each.claim.versus):
        row = rows.setdefault(found.claim.text, _terms(found.claim))
        value = f": {_value(found)}" if math.isfinite(found.estimate.mean) else ""
        row[found.claim.arm] = _said(found) + value
    return Table("by-arm", "", list(rows.values()))


def between_arms(findings: list[Finding]) -> Table:
    return Table("between-arms", "", [_row(each) for each in findings if each.claim.versus])


def all_claims(findings: list[Finding]) -> Table:
    return Table("claims", "Every claim, its value and its verdict.", list(map(_row, findings)))


def _row(found: Finding) -> Row:
    arms = " less ".join(arm for arm in (found.claim.arm, found.claim.versus) if arm)
    return _terms(found.claim) | {"arms": arms, "value": _value(found), "verdict": _said(found)}
