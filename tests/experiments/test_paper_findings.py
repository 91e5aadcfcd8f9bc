"""From made-up run folders, whose answers are known, to verdicts and the page."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

import dqg
from dqg.errors import DqgError
from experiments.paper import (
    claim_tables,
    conditions,
    figures,
    formats,
    measures,
    probe_tables,
    published,
)
from experiments.paper.arms import ORIGINAL
from experiments.paper.claims import CLAIMS
from experiments.paper.findings import COUNT, ROLES_FROM_THE_PARSE, find, find_all
from experiments.paper.page import write_page
from experiments.paper.resampled import ResampledRun
from experiments.paper.runs import PARAMETERS, RULE, Run, Runs
from experiments.paper.verdicts import FAILS, HOLDS, UNTOLD

SCORES = ("selection_ap", "selection_f1", "selection_acc", "bleu4", "rouge_l", "loss_nll")
SPLITS = ("train", "valid", "test")


@cache
def published_settings():
    return dqg.compose("experiment=paper").model_dump(mode="json")


def write_arm(folder, arm, scores, data="hash", finished=True, **config):
    """Each seed has one value for all its test scores."""
    for seed, score in enumerate(scores):
        settings = published_settings() | {
            "seed": seed,
            "batch_size": 128,
            "graph": {"_target_": "dependency"},
            "data": {"_target_": "dqg.data.sources.Files", "train": "/private/mini/train.jsonl"},
            "trainer": {"precision": "32-true"},
        }
        record = {"finished": finished, "commit": None, "data": dict.fromkeys(SPLITS, data)}
        files = {
            "run.json": record,
            "metrics.json": {f"test/{name}": score for name in SCORES} | {"model/parameters": 9},
            "data.json": {split: {"examples": 10} for split in SPLITS},
            RULE: {"average_precision": 20, "f1": 13, "accuracy": 70},
        }
        (run := folder / arm / str(seed)).mkdir(parents=True)
        for name, value in files.items():
            (run / name).write_text(json.dumps(value))
        (run / "config.yaml").write_text(yaml.safe_dump(settings | config))


def write_rows(run, table, rows):
    (run / table).parent.mkdir(exist_ok=True)
    pd.DataFrame(rows).to_csv(run / f"{table}.csv", index=False)


def write_edge_probes(run, changes, controls):
    """F1's rows are there to mislead."""
    rows = []
    for label in published.LABELS:
        change, control = changes.get(label, 0), controls.get(label, 0)
        for metric, factor in (("f1", -7), (measures.AP, 1)):
            effect = {"change": change, "control": control, "beyond_control": change - control}
            row = {"label": label, "edges": 5, "metric": metric, "value": 50 + factor * change}
            rows.append(row | {name: factor * value for name, value in effect.items()})
    write_rows(run, "probes/edges", rows)


def finding(folder, start, arm, versus=None, row=0):
    claims = [claim for part in CLAIMS.values() for claim in part if claim.text.startswith(start)]
    claim = [claim for claim in claims if (claim.arm, claim.versus) == (arm, versus)][row]
    return find(claim, runs := Runs(folder, 3), runs.read_as(ResampledRun))


def test_two_arms_are_paired_by_seed(tmp_path):
    parsed, none = [50.0, 55.0, 60.0], [48.0, 53.2, 57.9]
    write_arm(tmp_path, ORIGINAL, parsed)
    write_arm(tmp_path, "edges-none", none)
    _, estimate, verdict, *_ = finding(tmp_path, "Parsed edges", ORIGINAL, "edges-none")
    expected = stats.ttest_rel(parsed, none).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(expected)
    assert verdict.word == HOLDS


def test_the_correction_takes_a_verdict_that_is_only_just_there(tmp_path):
    write_arm(tmp_path, ORIGINAL, [52.0, 52.0, 52.0])
    write_arm(tmp_path, "edges-none", [50.0, 50.5, 49.5])
    write_arm(tmp_path, "edges-full", [50.0, 50.01, 49.99])
    for versus, scores in (("edges-none", [2, 1.5, 2.5]), ("edges-full", [2, 1.99, 2.01])):
        found = finding(tmp_path, "Parsed edges", ORIGINAL, versus)
        assert found.verdict.word == HOLDS
        assert found.survives == (stats.ttest_1samp(scores, 0).pvalue < 0.05 / COUNT)
        assert found.survives == (versus == "edges-full")


def test_the_interval_over_examples_is_that_of_the_paired_mean_over_seeds(tmp_path):
    random = np.random.default_rng(0)
    # An example's difficulty is shared by all runs, so that only a paired interval is narrow.
    losses = random.normal(30, 8, 400) + random.normal(0, 1, (2, 3, 400))
    for arm, own in zip(("joint", "joint-no-graph"), losses, strict=True):
        write_arm(tmp_path, arm, (own.mean(1) / 10).tolist())
        for seed, each in enumerate(own):
            rows = {"id": range(400), "loss": each, "words": 10}
            write_rows(tmp_path / arm / str(seed), "losses", rows)
    found = finding(tmp_path, "The graph helps", "joint", "joint-no-graph", row=1).over_examples
    saved = (losses[1] - losses[0]).mean(0) / 10
    assert found.mean == pytest.approx(saved.mean())
    assert found.high - found.mean == pytest.approx(1.96 * stats.sem(saved), rel=0.08)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"scores": [10, 10.2]}, "runs of joint-roles are missing"),
        ({"finished": False}, "runs of joint-roles are missing"),
        ({"graph": {"_target_": ROLES_FROM_THE_PARSE}}, "the roles are derived from the parse"),
        ({"graph": {"_target_": "a.real.Labeller"}}, None),
    ],
)
def test_some_runs_cannot_tell_however_clear_the_interval(tmp_path, changes, reason):
    write_arm(tmp_path, "joint", [15, 15.1, 15.2])
    write_arm(tmp_path, "joint-roles", **{"scores": [10, 10.2, 10.1]} | changes)
    verdict = finding(tmp_path, "The dependency graph", "joint", "joint-roles").verdict
    assert verdict == ((UNTOLD, reason) if reason else (HOLDS, ""))


def test_the_rule_about_roles_names_the_builder_that_the_study_uses(make_settings):
    assert make_settings("graph=srl").graph["_target_"] == ROLES_FROM_THE_PARSE


@pytest.mark.parametrize(
    ("changes", "message"), [({"batch_size": 16}, "batch_size"), ({"data": "else"}, "their data")]
)
def test_runs_that_are_not_comparable_are_refused(tmp_path, changes, message):
    write_arm(tmp_path, ORIGINAL, [1, 2, 3])
    write_arm(tmp_path, "heads-8", [1, 2, 3], **changes)
    with pytest.raises(DqgError, match=f"differ in {message}"):
        Runs(tmp_path, 3)


def test_a_run_from_before_a_setting_is_comparable_with_its_default(tmp_path):
    optimizer = dict(published_settings()["optimizer"])
    del optimizer["linear_decay"]
    write_arm(tmp_path, ORIGINAL, [1], optimizer=optimizer)
    write_arm(tmp_path, "heads-8", [1])
    assert len(Runs(tmp_path, 1)) == 2
    write_arm(tmp_path, "heads-4", [1], optimizer=optimizer | {"linear_decay": True})
    with pytest.raises(DqgError, match=r"differ in optimizer\.linear_decay"):
        Runs(tmp_path, 1)


def test_arms_with_other_graphs_must_share_their_examples(tmp_path):
    write_arm(tmp_path, "joint", [1])
    write_arm(tmp_path, "joint-roles", [1], data="other", graph={"_target_": "roles"})
    with pytest.raises(DqgError, match="differ in their data"):
        Runs(tmp_path, 1)


def test_ids_that_look_like_numbers_stay_text(tmp_path):
    write_rows(tmp_path, "explanations/targets", {"of": "stand_in", "id": ["007", "12"]})
    assert list(Run(tmp_path).rows("explanations/targets", of="stand_in")["id"]) == ["007", "12"]


def test_arms_that_are_never_compared_may_differ(tmp_path):
    write_arm(tmp_path, ORIGINAL, [1, 2, 3], task="selection")
    write_arm(tmp_path, "joint", [1, 2, 3], batch_size=64)
    table = conditions.settings(Runs(tmp_path, 3))
    assert ["batch_size", "128", "64", "32"] in table.lines


def test_labels_are_judged_beyond_the_control(tmp_path):
    write_arm(tmp_path, ORIGINAL, [50, 50, 50])
    for seed in range(3):  # pobj does most harm, but only by being frequent.
        changes = {"pobj": -6, "SIMILAR": -3 - seed / 10, "nsubj": -1.5, "partmod": -0.3}
        controls = {"pobj": -6, "SIMILAR": -1, "nsubj": -1, "partmod": -0.3}
        write_edge_probes(tmp_path / ORIGINAL / str(seed), changes, controls)
    lead = finding(tmp_path, "SIMILAR matters most", ORIGINAL)
    assert (lead.estimate.mean, lead.verdict.word) == (pytest.approx(2.1 - 0.5), HOLDS)
    assert finding(tmp_path, "partmod", ORIGINAL).verdict == (FAILS, "no difference")
    others = finding(tmp_path, "Removing any", ORIGINAL)
    assert (others.estimate.mean, others.verdict.word) == (6, FAILS)
    assert finding(tmp_path, "The tag", ORIGINAL).verdict == (UNTOLD, "undefined in some run")

    runs = Runs(tmp_path, 3)
    assert claim_tables.what_matters(runs).rows[0]["matters"] == "SIMILAR, nsubj"
    row = next(row for row in probe_tables.table_3(runs).rows if row["label"] == "SIMILAR")
    shown = [str(row[name]) for name in ("AP", "control", "beyond control", "published F1")]
    assert shown == ["46.9 ± 0.2", "-1.00", "-2.10 ± 0.25", "59.5"]


def test_similar_is_weighed_against_all_other_edges_pooled(tmp_path):
    sums = [("all", "SIMILAR", 10, 8), ("all", "pobj", 30, 15), ("all", "cop", 10, 1)]
    table = pd.DataFrame([*sums, ("NN", "pobj", 5, 5)], columns=["tag", "label", "edges", "summed"])
    table = table.assign(of="stand_in", explainer="gnnexplainer")
    write_rows(tmp_path, "explanations/edge_weights", table)
    assert measures.similar_mask_lead(Run(tmp_path)) == pytest.approx(8 / 10 - 16 / 40)


def test_curves_count_epochs_from_one(tmp_path):
    write_arm(tmp_path, "heads-4", [1])
    write_rows(tmp_path / "heads-4/0", "metrics", {"epoch": [0], "train/loss": 4, "val/loss": 5})
    points = figures.curve_points(Runs(tmp_path, 1), "loss").to_numpy().tolist()
    assert points == [["heads-4", 0, "train", 1, 4], ["heads-4", 0, "val", 1, 5]]


def test_the_page_reports_what_ran_and_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "drawing", lambda _: formats.Figure())  # the slow part
    write_arm(tmp_path, "joint", [15, 15.1, 15.2])
    write_arm(tmp_path, "generation-only", [13, 13.2, 13.1])
    (tmp_path / PARAMETERS).write_text(json.dumps(published.TABLE_10))
    runs = Runs(tmp_path, 3)
    write_page(runs, tmp_path / "results.md", tmp_path / "copies")
    page = (tmp_path / "results.md").read_text()

    assert "to select phrases improves the generated questions (BLEU-4: 2.00 ± 0.25;" in page
    assert "9. It cannot be told whether the graph improves" in page
    assert "| batch_size | 128 | 32 |" in page
    assert "| 15.53 | 9 |" in page
    assert {path.suffix for path in (tmp_path / "results").iterdir()} == {".csv", ".png"}
    assert (tmp_path / "copies" / "claims.tex").exists()
    assert "Not run: parsed-question, parsed-released, " in page
    assert "private" not in page
    words = [found.verdict.word for part in find_all(runs).values() for found in part]
    assert f"1 hold, 1 fail and {len(words) - 2} cannot be told" in page
    linked = re.findall(r"\]\((results/.*?)\)", page)
    assert linked
    assert all((tmp_path / path).is_file() for path in linked)
