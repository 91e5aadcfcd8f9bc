"""Judging the claims on the runs."""

import math
from typing import NamedTuple

from experiments.paper.claims import CLAIMS, Claim
from experiments.paper.resampled import ResampledRun
from experiments.paper.runs import Runs
from experiments.paper.verdicts import (
    ERROR_RATE,
    UNTOLD,
    Estimate,
    Verdict,
    judge,
    over_examples,
    over_seeds,
)

COUNT = sum(map(len, CLAIMS.values()))
ROLES_FROM_THE_PARSE = "dqg.graphs.roles.RoleGraphBuilder"


class Finding(NamedTuple):
    claim: Claim
    estimate: Estimate  # with its interval over seeds, which decides the verdict
    verdict: Verdict
    over_examples: Estimate
    corrected: Verdict  # by an interval that holds for all claims at once (Bonferroni's)

    @property
    def survives(self) -> bool:
        return self.corrected.word == self.verdict.word


def find_all(runs: Runs) -> dict[str, list[Finding]]:
    resampled = runs.read_as(ResampledRun)
    return {
        part: [find(claim, runs, resampled) for claim in claims] for part, claims in CLAIMS.items()
    }


def find(claim: Claim, runs: Runs, resampled: Runs | None = None) -> Finding:
    """Without the `resampled` runs, there is no interval over examples."""
    asked = claim.arm, claim.measure, claim.versus
    values = runs.by_seed(*asked)
    estimate, wider = over_seeds(values), over_seeds(values, ERROR_RATE / COUNT)
    verdict, corrected = (
        _untold(claim, runs) or judge(each, claim.expect, claim.metric.margin)
        for each in (estimate, wider)
    )
    examples = over_examples(estimate, resampled.by_seed(*asked) if resampled else [math.nan])
    return Finding(claim, estimate, verdict, examples, corrected)


def _untold(claim: Claim, runs: Runs) -> Verdict | None:
    """For reasons that no interval overrules."""
    arms = [arm for arm in (claim.arm, claim.versus) if arm]
    if missing := [arm for arm in arms if arm not in runs]:
        return Verdict(UNTOLD, f"runs of {' and '.join(missing)} are missing")
    if any(runs[arm][0].config["graph"]["_target_"] == ROLES_FROM_THE_PARSE for arm in arms):
        return Verdict(UNTOLD, "the roles are derived from the parse")
    return None
