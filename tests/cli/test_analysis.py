"""`dqg probe`, `dqg explain`, the end of a run, and the same from Python."""

import json
from pathlib import Path

import pandas as pd
import pytest
import torch

import dqg
from dqg.analysis.one_example import _find_span
from dqg.errors import DqgError
from dqg.model.questions import Question
from experiments.explainers import tune

BRIEF = ["analysis.resamples=40", "analysis.control_draws=1"]
FEW_EXPLAINED = [
    "analysis.explainers=[deletion,random]",
    "analysis.check_examples=1",
    "analysis.stand_in_examples=0",
]


@pytest.fixture(scope="module")
def model(trained):
    return dqg.load(trained)


@pytest.fixture(scope="module")
def example(files):
    record = json.loads(Path(files["test"]).read_text().splitlines()[0])
    return record["context"], record["answer"]


def test_probe_starts_from_the_runs_own_scores(run_dqg, trained, model, files, tmp_path):
    arguments = f"checkpoint={trained}", f"hydra.run.dir={tmp_path}", "analysis.head_examples=2"
    assert run_dqg("probe", *arguments, *BRIEF) == 0
    assert {path.stem for path in (tmp_path / "probes").iterdir()} >= {
        *("nodes", "edges", "edges_by_tag"),
        *("heads", "head_attention", "head_similarity", "head_removal"),
    }
    table = pd.read_csv(tmp_path / "probes/edges.csv")
    baseline = dict(zip(table["metric"], table["baseline"], strict=True))
    metrics = json.loads((trained / "metrics.json").read_text())
    for ours, theirs in {"f1": "f1", "accuracy": "acc", "average_precision": "ap"}.items():
        assert baseline[ours] == pytest.approx(metrics[f"test/selection_{theirs}"], abs=1e-2)

    study = model.study(files["test"], resamples=40, control_draws=1)
    from_python = study.probe(in_depth=False)["edges"]
    pd.testing.assert_frame_equal(from_python, table, check_dtype=False, atol=1e-4)


def test_explain_takes_the_named_examples_in_order(run_dqg, trained, model, example, tmp_path):
    predictions = list(map(json.loads, (trained / "predictions.jsonl").read_text().splitlines()))
    wanted = [predictions[0], predictions[4]]
    ids = [line["id"] for line in wanted]
    one_twice = f"ids=[{','.join([*ids, ids[0]])}]"
    arguments = f"checkpoint={trained}", f"hydra.run.dir={tmp_path}", one_twice
    assert run_dqg("explain", *arguments, *BRIEF, *FEW_EXPLAINED, "analysis.pictures=1") == 0

    folder = tmp_path / "explanations"
    questions = pd.read_csv(folder / "targets.csv").query("of == 'question'")
    assert questions["id"].tolist() == ids
    assert questions["question"].tolist() == [line["prediction"] for line in wanted]
    assert {path.name for path in (folder / "pictures").iterdir()} == {
        f"0-{view}.{suffix}" for view in ("selection", "question") for suffix in ("svg", "png")
    }
    words = pd.read_csv(folder / "words.csv").query("example == 0 and explainer == 'occlusion'")
    from_python = model.explain(*example, explainer="occlusion")
    assert list(words["weight"]) == pytest.approx(list(from_python.words["weight"]), abs=1e-5)
    assert questions["graph_effect"].iloc[0] == pytest.approx(from_python.graph_effect, abs=1e-5)
    links = pd.read_csv(folder / "links.csv")
    links = links.query("of == 'question' and example == 0 and explainer == 'deletion'")
    assert sorted(links["weight"]) == pytest.approx(sorted(from_python.links["weight"]), abs=1e-5)


def test_a_few_examples_get_only_the_quick_parts(run_dqg, trained, tmp_path):
    few = "analysis.explain_examples=1", "analysis.pictures=0", "analysis.questions=false"
    assert run_dqg("explain", f"checkpoint={trained}", f"hydra.run.dir={tmp_path}", *few) == 0
    folder = tmp_path / "explanations"
    explainers = set(pd.read_csv(folder / "links.csv")["explainer"])
    assert explainers == {"deletion", "integrated_gradients", "attention", "random"}
    skipped = (folder / "skipped.txt").read_text()
    assert all(f"No {part}: " in skipped for part in ("gnnexplainer", "fidelity", "stand_in"))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("ids=absent", "no such examples"),
        ("ids=[]", "ids=[] names no example"),
        ("analysis.explainer=gradient", "no explainer 'gradient'"),
        ("analysis.gnnexplainer.epochs=3", "analysis.gnnexplainer.epochs"),
    ],
)
def test_explain_refuses_in_one_line(override, message, run_dqg, trained, tmp_path):
    error = run_dqg("explain", f"checkpoint={trained}", f"hydra.run.dir={tmp_path}", override)
    assert message in error and "\n" not in error


def test_a_full_run_on_role_graphs_ends_with_everything(train_run):
    sizes = ["analysis.explain_examples=2", "analysis.epoch_explain_examples=1"]
    sizes += ["analysis.stand_in_examples=4", "analysis.check_examples=1", "analysis.pictures=0"]
    overrides = "graph=srl", "task=selection", "analysis=full", "trainer.max_epochs=1"
    run = train_run(*overrides, *BRIEF, *sizes, "analysis.explainers=[deletion,attention,random]")
    assert {"ARG0", "ARG1"} <= set(pd.read_csv(run / "probes/edges.csv")["label"])
    assert set(pd.read_csv(run / "explanations/fidelity.csv")["of"]) == {"selection", "stand_in"}
    assert "kappa" in set(pd.read_csv(run / "explanations/stand_in.csv")["metric"])
    assert "the stand-in has no attention" in (run / "explanations/skipped.txt").read_text()


def test_python_explains_the_question_a_span_or_a_node(model, example):
    question = model.generate(*example)
    with torch.inference_mode():
        whole = model.explain(*example)
    assert whole.question == question.text and whole.links["weight"].notna().all()
    assert whole.links["weight"].is_monotonic_decreasing and "<svg" in whole._repr_svg_()

    part = model.explain(*example, span=question.pieces[1])
    assert part.probability != whole.probability and question.pieces[1] in part.title

    texts = [whole.graph.text(node) for node in whole.graph.nodes]
    number = next(number for number, text in enumerate(texts) if texts.count(text) == 1)
    node = model.explain(*example, node=texts[number].upper(), explainer="attention")
    adapter = model.as_pyg(*example)
    chance = adapter(adapter.x, adapter.edge_index)[number].sigmoid().item()
    assert (node.node, node.selected) == (number, chance > 0.5)
    assert node.probability == pytest.approx(max(chance, 1 - chance), abs=1e-5)


@pytest.mark.parametrize(
    "explainer", ["deletion", "gnnexplainer", "integrated_gradients", "attention"]
)
def test_python_explains_a_passage_of_one_node(explainer, model):
    for node in (0, None) if explainer != "gnnexplainer" else (0,):
        found = model.explain("Paris", "Paris", node=node, explainer=explainer)
        assert found.links.empty and 0 < found.probability <= 1
    assert "Paris" in found._repr_svg_()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"node": 999}, "matches 0 nodes"),
        ({"span": "zebra"}, "not part of the question"),
        ({"span": " "}, "not part of the question"),
        ({"span": "who", "node": 0}, "either a node or a span"),
    ],
)
def test_python_refuses_what_it_cannot_find(asked, message, model, example):
    with pytest.raises(DqgError, match=message):
        model.explain(*example, **asked)


@pytest.mark.parametrize(
    ("span", "words"),
    [("the", range(2, 3)), ("film?", range(3, 5)), ("Whether", range(1)), ("ot th", range(1, 3))],
)
def test_a_span_covers_the_words_that_it_touches(span, words):
    pieces = ["Whether", " not", " the", " film", "?"]
    assert _find_span(Question("".join(pieces), 0, pieces), span) == words


@pytest.mark.parametrize("of", ["selection", "question"])
def test_tuning_ranks_settings_beside_the_references(of, model, monkeypatch):
    monkeypatch.setattr(tune, "GRID", {"steps": [2], "feature_size": [0.0]})
    scores = tune.compare(model, examples=1, of=of)["score"]
    assert len(scores) == 1 + len(tune.REFERENCES) and scores.is_monotonic_decreasing
    assert scores["deletion"] > scores["random"]
