"""Whether the main comparison comes out the same with dqg's default model."""

from experiments.paper.arms import ORIGINAL
from experiments.paper.claims import BLEU, LOSS, MODEL_AP
from experiments.paper.measures import bleu, log_likelihood, selection_ap
from experiments.paper.runs import Runs
from experiments.paper.table import Row, Table, measured
from experiments.paper.verdicts import Estimate, Expect, judge

# What is compared, the default model's two arms, and the study's two for AP and for questions.
COMPARISONS = {
    "8 heads less the original": (
        ("default-heads-8", "default"),
        ("heads-8", ORIGINAL),
        ("joint-heads-8", "joint"),
    ),
    "parsed edges less none": (
        ("default", "default-edges-none"),
        (ORIGINAL, "edges-none"),
        None,
    ),
}
MEASURES = {MODEL_AP: selection_ap, BLEU: bleu, LOSS: log_likelihood}


def repeats(runs: Runs) -> Table:
    rows: list[Row] = []
    for name, (default, selecting, writing) in COMPARISONS.items():
        for metric, measure in MEASURES.items():
            again = runs.difference(*default, measure)
            row: Row = {"comparison": name, "metric": metric.name}
            row["default model"] = measured(again, metric.digits)
            row["a gain?"] = judge(again, Expect.GAIN, metric.margin).word
            if arms := selecting if metric is MODEL_AP else writing:
                first = runs.difference(*arms, measure)
                row["papers' model"] = measured(first, metric.digits)
                row["a gain there?"] = judge(first, Expect.GAIN, metric.margin).word
                row["intervals overlap"] = _overlap(first, again)
            rows.append(row)
    return Table("default-model", "The main comparison, repeated with dqg's default model.", rows)


def _overlap(one: Estimate, other: Estimate) -> str:
    if min(one.seeds, other.seeds) < 2:
        return ""
    return "yes" if one.low <= other.high and other.low <= one.high else "no"
