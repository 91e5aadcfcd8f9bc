"""How often the probes' findings are false, on simulated runs whose true effects are known."""

import numpy as np
import pandas as pd

from dqg.analysis.results import Tables
from dqg.metrics.bootstrap import interval, weightings
from dqg.metrics.selection import selection_scores
from dqg.report.page.probe_findings import about_features, about_labels, harmful

NODES = 8
SHARES = np.geomspace(1, 0.02, 30)  # of the examples that have each label


def simulated_run(seed, examples=60, resamples=100, planted=None):
    """A probe redraws part of the noise in the logits of the examples that have its label, which
    leaves them as good as they were. Only the `planted` label also takes their signal."""
    random, counts = np.random.default_rng(seed), weightings(examples, resamples, seed)
    example = np.arange(examples).repeat(NODES)
    relevant = random.random(len(example)) < 0.25
    shared, own = random.normal(size=(2, len(example)))

    def precision(affected, signal=1.5):
        probed = signal * relevant + shared + 0.5 * random.normal(size=len(example))
        logits = np.where(affected[example], probed, 1.5 * relevant + shared + 0.5 * own)
        return selection_scores(logits, relevant, example, counts)["average_precision"]

    def row(affected, signal=1.5):
        change = precision(affected, signal) - baseline
        sizes = {"examples": examples, "affected_examples": int(affected.sum())}
        return {"metric": "average_precision", **sizes, "change": change, "beyond_control": change}

    baseline = precision(np.zeros(examples, bool))
    edges = [
        {"label": f"label{n}"} | row(random.random(examples) < share, 1.5 * (n != planted))
        for n, share in enumerate(SHARES)
    ]
    nodes = [
        {"feature": feature, "probe": probe} | row(np.ones(examples, bool))
        for feature in ("type", "in_answer", "tag")
        for probe in ("permuted", "permuted_everywhere")
    ]
    tables = Tables()
    tables.add_together(nodes=nodes, edges=edges)
    return tables, sum(interval(each["change"][1:])[1] < 0 for each in edges)


def findings(tables):
    return " ".join([*about_features(tables["nodes"], "AP"), *about_labels(tables["edges"], "AP")])


def test_of_200_runs_with_no_true_effect_at_most_10_name_anything():
    runs = [simulated_run(seed) for seed in range(200)]
    assert sum("`" in findings(tables) for tables, _ in runs) <= 10
    # Intervals that each hold by themselves would have named a label in far more of them.
    assert sum(uncorrected > 0 for _, uncorrected in runs) > 50


def test_a_planted_effect_is_found():
    for seed in range(10):
        tables, _ = simulated_run(seed, planted=3)
        assert harmful(tables["edges"])["label"].iloc[0] == "label3"
        assert "Without `label3`, which is in" in findings(tables)


def test_a_rare_label_does_not_win_by_a_collapsed_bootstrap():
    """Five examples that agree give resamples that nearly all agree."""
    counts = weightings(300, 1000)
    change = -3.0 * (counts[:5].sum(axis=0) > 0)
    assert interval(change[1:]) == (-3, -3)
    tables = Tables()
    row = {"label": "rare", "metric": "f1", "examples": 300, "affected_examples": 5}
    tables.add("edges", [row | {"change": change, "beyond_control": change}])
    (text,) = about_labels(tables["edges"], "F1")
    assert "none of the 1 edge label" in text
    assert text.endswith("Not judged, for being in under 20 examples: 1 label.")


def test_a_label_is_named_for_its_own_harm_and_then_set_beside_the_control():
    def row(label, affected, change, beyond):
        figures = {
            f"{name}{end}": value + side * half
            for name, (value, half) in {"change": change, "beyond_control": beyond}.items()
            for end, side in (("", 0), ("_low", -1), ("_high", 1))
        }
        return {"label": label, "affected_examples": affected, **figures}

    rows = [
        row("xcomp", 30, (-0.002, 0.001), (-0.2, 0.1)),  # Only its control moved.
        row("unsure", 900, (-3.0, 3.1), (-3.0, 1.0)),
        row("nsubj", 980, (-0.99, 0.5), (-0.1, 0.5)),
        row("SIMILAR", 700, (-2.0, 0.5), (-1.5, 0.5)),
        row("pobj", 990, (-0.6, 0.5), (1.0, 0.5)),
    ]
    table = pd.DataFrame(rows).assign(metric="average_precision", examples=1000)
    control = "removing as many links at random"
    assert list(about_labels(table, "AP")) == [
        "On 1,000 examples, removal measurably lowers AP, by 0.5 points or more, for 3 of the 5 "
        "edge labels. Without `SIMILAR`, which is in 700 examples, it changes by −2.00 (−2.50 to "
        f"−1.50): more harm than {control}. Without `nsubj`, which is in 980 examples, it changes "
        f"by −0.99 (−1.49 to −0.49): not measurably more harm than {control}. Without `pobj`, "
        f"which is in 990 examples, it changes by −0.60 (−1.10 to −0.10): less harm than {control}."
    ]
    assert not list(about_labels(table.assign(examples=19), "AP"))
