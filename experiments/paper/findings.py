"""Judging the claims on the runs."""

from typing import NamedTuple

from experiments.paper.claims import CLAIMS, Claim
from experiments.paper.runs import Runs
from experiments.paper.verdicts import UNTOLD, Estimate, Verdict, judge

ROLES_FROM_THE_PARSE = "dqg.graphs.roles.RoleGraphBuilder"


class Finding(NamedTuple):
    claim: Claim
    estimate: Estimate
    verdict: Verdict


def find_all(runs: Runs) -> dict[str, list[Finding]]:
    return {part: [find(claim, runs) for claim in claims] for part, claims in CLAIMS.items()}


def find(claim: Claim, runs: Runs) -> Finding:
    if claim.versus:
        estimate = runs.difference(claim.arm, claim.versus, claim.measure)
    else:
        estimate = runs.estimate(claim.arm, claim.measure)
    if reason := _why_untold(claim, runs):
        return Finding(claim, estimate, Verdict(UNTOLD, reason))
    return Finding(claim, estimate, judge(estimate, claim.expect, claim.metric.margin))


def _why_untold(claim: Claim, runs: Runs) -> str | None:
    """Reasons that no interval overrules."""
    arms = [arm for arm in (claim.arm, claim.versus) if arm]
    if missing := [arm for arm in arms if arm not in runs]:
        return f"runs of {' and '.join(missing)} are missing"
    for arm in arms:
        if any(run.config["graph"]["_target_"] == ROLES_FROM_THE_PARSE for run in runs[arm]):
            return "the roles are derived from the parse"
    for arm in arms:
        if any(run.still_improving for run in runs[arm]):
            return f"a run of {arm} was best in its last epoch"
    return None
