"""The findings as tables."""

import math

from experiments.paper.arms import PROBED_ARMS
from experiments.paper.claims import GAIN, OURS, PROBE_AP, Claim
from experiments.paper.findings import Finding, find
from experiments.paper.measures import HARMS
from experiments.paper.runs import Runs
from experiments.paper.table import Number, Row, Table, measured
from experiments.paper.verdicts import FAILS, HOLDS, UNTOLD, WIDE, Verdict


def _value(finding: Finding) -> Number | str:
    return measured(finding.estimate, finding.claim.metric.digits)


def _said(verdict: Verdict) -> str:
    """The usual reason for having no verdict goes without saying."""
    return verdict.word if verdict.reason in ("", WIDE) else f"{verdict.word} ({verdict.reason})"


def _marked(found: Finding) -> str:
    return _said(found.verdict) + ("" if found.survives else " †")


def _both_intervals(found: Finding) -> str:
    reach = found.over_examples.high - found.over_examples.mean
    beside = f" (± {reach:.{found.claim.metric.digits}f})" if math.isfinite(reach) else ""
    return f"{_value(found)}{beside}"


def _terms(claim: Claim) -> Row:
    test = f"{claim.metric.name}: {claim.expect}, {claim.metric.margin:g}"
    return {"claim": claim.text, "from": claim.source, "metric: kind, margin": test}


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
        value = f": {_both_intervals(found)}" if math.isfinite(found.estimate.mean) else ""
        row[found.claim.arm] = _marked(found) + value
    return Table("by-arm", "", list(rows.values()))


def between_arms(findings: list[Finding]) -> Table:
    rows = [
        _row(found) | {"value": _both_intervals(found), "verdict": _marked(found)}
        for found in findings
        if found.claim.versus
    ]
    return Table("between-arms", "", rows)


def all_claims(findings: list[Finding]) -> Table:
    return Table("claims", "Every claim, its value and its verdict.", list(map(_row, findings)))


def intervals(findings: list[Finding]) -> Table:
    rows = [
        _row(found)
        | {"over examples": measured(found.over_examples, found.claim.metric.digits)}
        | {"corrected verdict": _said(found.corrected)}
        for found in findings
    ]
    caption = "Every claim with its interval over examples, and its verdict after the correction."
    return Table("intervals", caption, rows)


def _row(found: Finding) -> Row:
    arms = " less ".join(arm for arm in (found.claim.arm, found.claim.versus) if arm)
    verdict = _said(found.verdict)
    return _terms(found.claim) | {"arms": arms, "value": _value(found), "verdict": verdict}
