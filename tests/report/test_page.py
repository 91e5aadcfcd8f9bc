"""The page's numbers and sentences, against answers that were worked out another way."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dqg.data.predictions import read_predictions
from dqg.metrics.scorecard import Scorer
from dqg.report.page import differences, explainers, means, probes, scores
from dqg.report.page.blocks import Table
from dqg.report.page.charts import Axis
from dqg.report.page.groups import group_runs
from dqg.report.page.render import write_report
from dqg.report.page.resampling import resampled
from dqg.report.page.results import find_runs
from dqg.report.tables import read_table, write_table


def load(*folders):
    return find_runs(folders)[0]


def differences_in(score, *folders):
    section = differences.section(group_runs(load(*folders)))
    return section, section.blocks[0].panels[score][1].frame.to_dict("records")


def examples_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(), re.S)[1])["examples"]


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
def test_differences_over_seeds_are_scipys(copy_run, seeds):
    theirs, ours = [10.0, 14.0, 12.5], [14.0, 11.0, 15.5]
    runs = [copy_run(f"a{n}", {"bleu4": score}, seed=n) for n, score in enumerate(theirs)]
    for seed, score in zip(seeds, ours, strict=True):
        runs.append(copy_run(f"b{seed}", {"bleu4": score}, seed=seed, edges="none"))
    section, (row,) = differences_in("BLEU-4", *runs)
    paired = 0 in seeds
    test = stats.ttest_ind(ours, theirs, equal_var=False)
    if paired:
        test = stats.ttest_rel([11.0, 15.5, 14.0], theirs)
    found = [row[f"over seeds{end}"] for end in ("", "_low", "_high")]
    assert found == pytest.approx([4 / 3, *test.confidence_interval()])
    verdict = "is higher" if paired else "is not measurably different"
    assert (
        f"Against `edges=parsed`, BLEU-4 {verdict} for `edges=none` at 1.33" in section.findings[0]
    )

    first = means.scores(group_runs(load(*runs))).blocks[0].frame.iloc[0]
    assert (first["seeds"], first["BLEU-4"]) == (3, pytest.approx(36.5 / 3))
    assert first["BLEU-4_sd"] == pytest.approx(stats.tstd(theirs))


def test_differences_over_examples_pair_by_id(copy_run, studied):
    def better(lines):
        return [*lines[:3], *(line | {"prediction": line["question"]} for line in lines[3:])]

    system, other = (
        read_predictions(run, None)[0] for run in (copy_run("x", edit=better), studied)
    )
    card = Scorer(meteor=False).scorecard(system, other)
    run = copy_run("b", {"rouge_l": card["rouge_l"]}, lambda rows: better(rows)[::-1], patience=9)
    section, (row,) = differences_in("ROUGE-L", studied, run)
    expected = [card["against"]["rouge_l"][key] for key in ("difference", "low", "high")]
    found = [row[f"over examples{end}"] for end in ("", "_low", "_high")]
    assert found == pytest.approx(expected, abs=1e-4)
    assert "another seed could reverse" in section.findings[0]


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
    run = copy_run("run")

    def plant(name, key, column, effects):
        table = read_table(run / f"{name}.csv")
        columns = [column, f"{column}_low", f"{column}_high"]
        table[columns] = [effects.get(value, (0.0, -1.0, 1.0)) for value in table[key]]
        write_table(run / f"{name}.csv", table)

    large_but_unsure, small_but_sure = (-9.0, -20.0, 0.1), (-2.0, -3.0, -1.0)
    plant("probes/nodes", "feature", "change", {"type": large_but_unsure, "tag": small_but_sure})
    effects = {"pobj": large_but_unsure, "nsubj": small_but_sure, "SIMILAR": (4.0, 3.0, 5.0)}
    plant("probes/edges", "label", "beyond_control", effects)
    plant("explanations/fidelity", "explainer", explainers.GAIN, {"attention": (3.0, 2.0, 4.0)})
    features, labels = probes.section(*load(run)).findings
    assert "changes selection AP by −2.00 (−3.00 to −1.00) for `tag`." in features
    assert "1 matters more to selection AP than as many random links: `nsubj` with −2.00" in labels
    fidelity = explainers.section(*load(run)).findings[0]
    assert "`attention` has the highest fidelity+" in fidelity
    assert fidelity.endswith("Not measurably better than random: `deletion`.")

    plant("probes/edges", "label", "beyond_control", {"pobj": large_but_unsure})
    assert probes.section(*load(run)).findings[1].startswith("None of the")


def test_a_page_keeps_to_its_size_and_says_what_is_missing(copy_run):
    def many(lines):
        return [*lines, *(lines[n % 8] | {"id": f"東京-{n}"} for n in range(300))]

    run = copy_run("run", edit=many)
    page = run / "report.html"
    write_report([run], page)
    whole = page.stat().st_size
    assert len(examples_of(page)) == 308
    assert "Left out to keep" not in page.read_text()

    limit = whole - 240_000
    write_report([run], page, limit / 1e6)
    assert limit - 12_000 < page.stat().st_size <= limit
    kept = examples_of(page)
    explained = sum("why" in example["runs"][0] for example in kept)
    assert 0 < explained < 8
    told = (
        f"{308 - len(kept)} of the 308 examples, and the explanations of {8 - explained} of the 8"
    )
    assert told in page.read_text()


def test_a_page_holds_the_librarys_licence_and_no_path_of_its_author(studied, tmp_path_factory):
    text = (studied / "report.html").read_text()
    assert "Permission is hereby granted" in text
    assert str(tmp_path_factory.getbasetemp()) not in text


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
