"""Large examples: the exact explainers refuse them, and only some of their nodes are explained."""

import pandas as pd
import pytest

import dqg
from dqg.analysis import limits
from dqg.analysis.explainers import Random
from dqg.analysis.explaining import View, explain_examples
from dqg.analysis.study import Study
from dqg.config.analysis import AnalysisSettings
from dqg.errors import DqgError
from dqg.report.studies import likeliest


@pytest.mark.parametrize("name", ["deletion", "shapley"])
def test_an_exact_explainer_refuses_a_large_example(name, trained, monkeypatch):
    monkeypatch.setattr(limits, "EXACT_NODES", 2)
    with pytest.raises(DqgError, match=f"{name} cannot explain this: it takes at most 2 nodes"):
        dqg.load(trained).explain("Ada Quill directed Zorbia in Fenwick.", "Zorbia", explainer=name)


def test_a_study_leaves_it_out_and_says_why(make_frozen, rows, monkeypatch):
    monkeypatch.setattr(limits, "EXACT_EDGES", 3)
    settings = AnalysisSettings(explainers=["deletion", "random"], words=False, questions=False)
    tables = Study(make_frozen(), rows[:2], settings).explain(in_depth=False)
    assert set(tables["edge_weights"]["explainer"]) == {"random"}
    assert "3 edges" in tables.skipped["deletion"]


def test_a_large_example_gets_no_picture(make_frozen, rows, monkeypatch):
    nodes = [len(each) for each in rows["nodes"]]
    monkeypatch.setattr("dqg.analysis.study.PICTURED_NODES", min(nodes))
    study = Study(make_frozen(), rows, AnalysisSettings(pictures=len(rows)))
    assert study.pictured == [at for at, count in enumerate(nodes) if count == min(nodes)]


def test_a_large_examples_nodes_are_its_likeliest_and_a_sample(make_frozen, rows, monkeypatch):
    view = View("selection", make_frozen())

    def targets(rows):
        return explain_examples(view, rows, {"random": Random()}, 0).targets.set_index("example")

    whole = targets(rows)
    monkeypatch.setattr(limits, "EXPLAINED_NODES", 3)
    some = targets(rows)
    assert (some.groupby("example").size() == 3).all()
    for example in range(len(rows)):
        assert likeliest(some.loc[example])["node"] == likeliest(whole.loc[example])["node"]
    pd.testing.assert_series_equal(targets(rows[:1])["node"], some.loc[0, "node"])
