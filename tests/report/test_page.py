"""The page's numbers and sentences, against answers that were worked out another way."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dqg.data.predictions import read_predictions
from dqg.errors import DqgError
from dqg.metrics.scorecard import Scorer
from dqg.metrics.slices import slice_table
from dqg.report.page import differences, explainers, heads, means, probes, scores, slices
from dqg.report.page.blocks import Table
from dqg.report.page.charts import Axis
from dqg.report.page.groups import group_runs
from dqg.report.page.resampling import resampled
from dqg.report.page.results import find_runs
from dqg.report.tables import read_table, write_table


def load(*folders):
    return find_runs(folders)[0]


def differences_in(score, *folders):
    section = differences.section(group_runs(load(*folders)))
    return section, section.blocks[0].panels[score][1].frame.to_dict("records")


@pytest.fixture
def larger_run(copy_run):
    """Like `copy_run`, with each example three times over: enough for findings."""

    def thrice(lines):
        return [line | {"id": line["id"] + "+" * copy} for copy in range(3) for line in lines]

    def make(name, scores=None, edit=lambda lines: lines, **settings):
        folder = copy_run(name, scores, lambda lines: edit(thrice(lines)), **settings)
        graphs = map(json.loads, (folder / "graphs.jsonl").read_text().splitlines())
        (folder / "graphs.jsonl").write_text("\n".join(map(json.dumps, thrice(list(graphs)))))
        data = json.loads((folder / "data.json").read_text())
        data["test"]["examples"] *= 3
        (folder / "data.json").write_text(json.dumps(data))
        (folder / "slices.csv").unlink(missing_ok=True)
        return folder

    return make


def plant(run, name, key, column, effects, **columns):
    table = read_table(run / f"{name}.csv").assign(**columns)
    ends = [column, f"{column}_low", f"{column}_high"]
    table[ends] = [effects.get(value, (0.0, -1.0, 1.0)) for value in table[key]]
    write_table(run / f"{name}.csv", table)


def test_intervals_are_those_of_dqg_score(studied):
    card = Scorer(meteor=False).scorecard(read_predictions(studied, None)[0])
    table = scores.section(*load(studied)).blocks[1].blocks[0].frame.set_index("score")
    row = table.loc["ROUGE-L", ["test", "test_low", "test_high"]]
    assert list(row) == pytest.approx([card["rouge_l"], *card["intervals"]["rouge_l"]], abs=1e-4)
    assert table.loc["selection AP", "test_low"] < table.loc["selection AP", "test"]


def test_a_score_that_the_predictions_do_not_give_gets_no_interval(copy_run):
    found = resampled(*load(copy_run("run", {"selection_ap": 1.0})))
    assert "selection_ap" not in found
    assert "selection_acc" in found


@pytest.mark.parametrize("seeds", [(2, 0, 1), (5, 3, 4)])
def test_differences_over_seeds_are_scipys(larger_run, seeds):
    theirs, ours = [10.0, 14.0, 12.5], [13.6, 11.0, 15.1]
    runs = [larger_run(f"a{n}", {"bleu4": score}, seed=n) for n, score in enumerate(theirs)]
    for seed, score in zip(seeds, ours, strict=True):
        runs.append(larger_run(f"b{seed}", {"bleu4": score}, seed=seed, edges="none"))
    section, (row,) = differences_in("BLEU-4", *runs)
    paired = 0 in seeds
    test = stats.ttest_ind(ours, theirs, equal_var=False)
    if paired:
        test = stats.ttest_rel([11.0, 15.1, 13.6], theirs)
    found = [row[f"over seeds{end}"] for end in ("", "_low", "_high")]
    assert found == pytest.approx([3.2 / 3, *test.confidence_interval(1 - 0.05 / 4)])  # 4 scores
    verdict = "is higher" if paired else "is not measurably different"
    told = f"Against `edges=parsed`, on 24 examples, BLEU-4 {verdict} for `edges=none` at 1.07"
    assert told in section.findings[0]

    first = means.scores(group_runs(load(*runs))).blocks[0].frame.iloc[0]
    assert (first["seeds"], first["BLEU-4"]) == (3, pytest.approx(36.5 / 3))
    assert first["BLEU-4_sd"] == pytest.approx(stats.tstd(theirs))


def better(lines):
    return [*lines[:9], *(line | {"prediction": line["question"]} for line in lines[9:])]


@pytest.fixture
def better_scores(larger_run):
    system = read_predictions(larger_run("x", edit=better), None)[0]
    card = Scorer(meteor=False).scorecard(system, read_predictions(larger_run("y"), None)[0])
    return {name: card[name] for name in ("bleu4", "rouge_l")}, card["against"]


def test_differences_over_examples_pair_by_id(larger_run, better_scores):
    stored, against = better_scores
    runs = larger_run("a"), larger_run("b", stored, lambda rows: better(rows)[::-1], patience=9)
    section, (row,) = differences_in("ROUGE-L", *runs)
    difference, low, high = (row[f"over examples{end}"] for end in ("", "_low", "_high"))
    alone = against["rouge_l"]
    assert difference == pytest.approx(alone["difference"], abs=1e-4)
    assert 1 < (high - low) / (alone["high"] - alone["low"]) < 1.35
    assert "another seed could reverse" in section.findings[0]
    _, (row,) = differences_in("selection AP", *runs)
    assert [row["over examples_low"], row["over examples_high"]] == pytest.approx([0, 0], abs=1e-3)


def test_a_sweep_gives_a_table_with_chosen_names_and_marks(larger_run, better_scores):
    runs = [larger_run(f"a{seed}", seed=seed) for seed in (0, 1)]
    runs += [larger_run(f"b{n}", better_scores[0], better, seed=n, edges="none") for n in (0, 1)]
    runs += [larger_run("c", better_scores[0], better, patience=9), larger_run("d", edges="full")]
    names = ["Base: a0", "No edges: 50% off: edges=none", "Patient:patience=9"]
    (table, _) = means.scores(group_runs(load(*runs), names)).blocks
    assert table.frame["runs"].tolist() == ["Base", "No edges: 50% off", "Patient", "edges=full"]
    assert table.frame["ROUGE-L_mark"].tolist() == ["", "*", "†", ""]
    assert set(table.frame["selection AP_mark"]) == {""}
    assert table.header == ["runs", "seeds", "BLEU-4", "ROUGE-L", "selection AP", "selection F1"]
    score = f"{better_scores[0]['rouge_l']:.2f}"
    assert f"{score}{{*}} $\\pm$ 0.00" in table.latex and f"{score}$^\\dagger$" in table.latex
    assert "from Base that is significant at 5\\%, corrected for the 12 comparisons" in table.latex
    assert r"No edges: 50\% off & 2 &" in table.latex

    by_kind = slices.compared(group_runs(load(*runs), names)).blocks[0].panels["answer_kind"][0]
    assert by_kind.header == ["value", "examples", *table.frame["runs"]]
    assert by_kind.frame["examples"].sum() == 24


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["Ours"], "write NAME: SETTINGS"),
        (["Ours: edges=full"], "fits none of the groups.*edges=parsed; edges=none"),
        (["Ours: heads=2"], "fits 2 of the groups"),
        (["One: a", "Two: edges=parsed"], "given twice"),
        (["Ours: a", "Ours: b"], "two groups would be called 'Ours'"),
    ],
)
def test_a_name_must_fit_exactly_one_group(copy_run, names, message):
    with pytest.raises(DqgError, match=message):
        group_runs(load(copy_run("a"), copy_run("b", edges="none")), names)


def test_what_does_not_compare_is_not_compared(copy_run, studied):
    def asked_otherwise(lines):
        return [lines[0] | {"question": "Who?"}, *lines[1:]]

    runs = studied, copy_run("b", labels="released"), copy_run("c", edit=asked_otherwise, seed=1)
    section, rows = differences_in("BLEU-4", *runs)
    assert [row["runs"] for row in rows] == ["labels=released"]
    assert list(section.blocks[0].panels) == ["BLEU-4", "ROUGE-L"]
    assert "so selection is not compared" in section.findings[-2]
    assert "not scored on the same examples" in section.findings[-1]


def test_only_other_seeds_of_the_same_settings_are_averaged(copy_run):
    runs = copy_run("a"), copy_run("b", seed=1, cache_dir="x"), copy_run("again")
    groups = group_runs(load(*runs, copy_run("c", seed=2, batch_size=4)))
    assert [[run.name for run in group.runs] for group in groups] == [["a", "b"], ["again"], ["c"]]
    names = ["batch_size=8 (a)", "batch_size=8 (again)", "batch_size=4"]
    assert [group.name for group in groups] == names


def test_two_stage_runs_are_averaged_if_their_first_stages_are_alike(copy_run):
    def seeds_by_group(*starts):
        runs = [
            copy_run(f"{start.name}-then-{seed}-of-{len(starts)}", seed=seed, init_from=str(start))
            for seed, start in enumerate(starts)
        ]
        groups = group_runs(load(*runs))
        return {re.sub("[^ ]*/", "", group.settings["init_from"]): group.seeds for group in groups}

    first, alike, other = copy_run("s0"), copy_run("s1", seed=1), copy_run("s2", seed=2, patience=9)
    found = seeds_by_group(first, alike, other, first.with_name("gone"))
    assert found == {"s0, s1": [0, 1], "s2": [2], "gone": [3]}
    assert seeds_by_group(first, first, alike) == {"s0": [0, 1], "s1": [2]}


def test_a_group_whose_name_ends_like_an_interval_keeps_its_column(copy_run):
    runs = [copy_run(name, init_from=name) for name in ("lr_low", "lr_high")]
    (table,) = means.setups(group_runs(load(*runs))).blocks
    assert table.header == ["setting", "init_from=lr_low", "init_from=lr_high"]


def test_findings_name_only_what_the_intervals_support(copy_run):
    run, many = copy_run("run"), {"examples": 50, "affected_examples": 50}
    large_but_unsure, small_but_sure = (-9.0, -20.0, 0.1), (-2.0, -3.0, -1.0)
    effects = {"type": large_but_unsure, "tag": small_but_sure, "in_answer": (-0.2, -0.3, -0.1)}
    plant(run, "probes/nodes", "feature", "change", effects, **many)
    effects = {"pobj": large_but_unsure, "nsubj": small_but_sure, "SIMILAR": (4.0, 3.0, 5.0)}
    plant(run, "probes/edges", "label", "change", effects, **many)
    gains = {"attention": (3.0, 2.0, 4.0)}
    plant(run, "explanations/fidelity", "explainer", explainers.GAIN, gains, examples=50)
    features, labels = probes.section(*load(run)).findings
    assert features.endswith(
        "for 1 of the 3 node features. Permuting `tag` changes it by −2.00 (−3.00 to −1.00) in the "
        "graph alone and −2.00 (−3.00 to −1.00) wherever the model is told it."
    )
    assert re.findall("`(.*?)`", labels) == ["nsubj"]
    fidelity = explainers.section(*load(run)).findings[0]
    assert "`attention` has the highest fidelity+" in fidelity
    assert fidelity.endswith("Not measurably better than random: `deletion`.")


def test_the_intervals_of_format_1_are_widened_to_hold_together(copy_run):
    run = copy_run("run")
    effects = {"pobj": (-2.0, -3.9, -0.1), "nsubj": (-2.0, -3.0, -1.0)}
    plant(run, "probes/edges", "label", "change", effects, examples=50, links=50)
    table = read_table(run / "probes/edges.csv")
    write_table(run / "probes/edges.csv", table.drop(columns="affected_examples"))
    finding = probes.section(*load(run)).findings[-1]
    assert re.findall(r"`(.*?)`, which is in up to \d+ examples", finding) == ["nsubj"]
    half = stats.norm.isf(0.025 / table["label"].nunique()) / 1.96
    row = probes.edge_table(*load(run)).query("label == 'nsubj'").iloc[0]
    assert row["change_high"] == pytest.approx(-2 + half, abs=1e-3)


def test_every_finding_gives_its_examples_and_none_comes_from_a_handful(studied, larger_run):
    parts = (scores, slices, probes, explainers, heads)
    found = [text for part in parts for text in part.section(*load(studied)).findings]
    assert found == ["No findings from only 8 examples: they need 20."]

    run = larger_run("run")
    for path in [*run.glob("probes/*.csv"), *run.glob("explanations/*.csv")]:
        if "examples" in (table := read_table(path)):
            write_table(path, table.assign(examples=24))
    found = [text for part in parts for text in part.section(*load(run)).findings]
    for subject in ("BLEU-4", "node feature", "edge label", "fidelity+", "kappa", "head's"):
        assert any(subject in text for text in found), subject
    assert all("n 24 " in text for text in found)


def test_slices_come_from_the_runs_table_or_else_from_its_predictions(larger_run):
    def twice_with_levels(lines):
        levels = ["007", "1.0"] * len(lines)
        rows = [line | {"id": line["id"] + end} for line in lines for end in "ab"]
        rows = [line | {"level": level} for line, level in zip(rows, levels, strict=True)]
        return [
            line | {"prediction": line["question"]} if at % 2 else line
            for at, line in enumerate(rows)
        ]

    run = larger_run("run", edit=twice_with_levels)
    (run / "data.json").write_text(json.dumps({"test": {"examples": 48}}))
    computed = slices.section(*load(run))
    table = computed.blocks[0].panels["level"][0].frame.set_index("value")
    assert table["examples"].to_dict() == {"007": 24, "1.0": 24}
    assert table.loc["1.0", "ROUGE-L"] == pytest.approx(100)

    stored = slice_table(list(load(run)[0].predictions.values())).query("by == 'level'")
    stored.loc[stored["value"] == "007", ["score", "score_low", "score_high"]] = 5.0, 4.0, 6.0
    write_table(run / "slices.csv", stored)
    assert slices.section(*load(run)).findings == [
        "By `level`, BLEU-4 runs from 5.0 (4.0 to 6.0) for `007`, on 24 examples, "
        "to 100.0 (100.0 to 100.0) for `1.0`, on 24 examples."
    ]


def test_exported_cells_stay_text():
    frame = pd.DataFrame({"a_b": ["=1", r"[\input{x}] 5% & $"], "x": [-1.5, np.nan]})
    table = Table("", frame.assign(x_low=-2.0, x_high=1234.5))
    assert table.csv.splitlines()[:2] == ["a_b,x,x_low,x_high", "'=1,-1.5,-2,1234.5"]
    assert table.latex.splitlines()[4:8] == [
        r"a\_b & x \\",
        r"\midrule",
        r"=1 & $-$1.50 ($-$2.00 to 1,234.50) \\",
        r"{[}\textbackslash{}input\{x\}] 5\% \& \$ &  \\",
    ]


def test_an_axis_has_round_ticks_around_its_values():
    axis = Axis([-0.13, 0.27, np.nan])
    assert list(axis.ticks.values()) == ["−0.2", "−0.1", "0.0", "0.1", "0.2", "0.3"]
    assert axis.at(0) == 40
    assert Axis([7, 7]).at(7) == 50
