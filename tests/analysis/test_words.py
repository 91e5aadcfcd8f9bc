"""Word explanations against Captum, and against models whose embeddings were really changed."""

from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr
from torch.testing import assert_close

from dqg.analysis import reruns, word_study, word_targets
from dqg.analysis.explaining import View
from dqg.analysis.explaining_words import explain_words, goals_of
from dqg.analysis.explaining_words import word_targets as targets_of
from dqg.analysis.extremes import worst_and_best
from dqg.analysis.word_targets import integrated_gradients, occlusion
from dqg.config.analysis import AnalysisSettings
from dqg.errors import DqgError
from dqg.report.studies import write_explanations
from dqg.report.tables import read_table
from experiments.explainers.planted_words import planted_aucs, planted_model
from experiments.speed.captum_peer import CaptumPeer

SHORT = "search.max_length=5"
FAST = {"explainers": ["deletion"], "explainer": "deletion", "stand_in_examples": 0, "pictures": 0}


@pytest.fixture(scope="module")
def make_targets(make_frozen, pretrained, build_rows):
    rows = build_rows((["Ada Reed founded Norvia.", "Norvia is in Oslo."], "Oslo", None))

    @cache
    def make(kind):
        overrides = pretrained.get(kind, ["task=selection"] if kind == "node" else [])
        frozen = make_frozen(*overrides, *[SHORT] * (kind != "node"))
        (goal,) = goals_of(View("selection" if kind == "node" else "question", frozen), rows[:1])
        return frozen, targets_of(frozen, rows, 0, goal)

    return make


@pytest.mark.parametrize("kind", ["gru", "node", "t5", "bart"])
def test_integrated_gradients_are_captums_and_add_up(kind, make_targets):
    _, targets = make_targets(kind)
    # The two place their points differently, and T5's path starts too sharply for a few.
    steps, tolerance = (400, 0.04) if kind == "t5" else (32, 0.01)
    ours = integrated_gradients(targets, steps)
    theirs = CaptumPeer(targets).integrated_gradients(steps, batch_size=100)
    assert_close(ours, theirs, atol=tolerance * float(theirs.abs().max()), rtol=0)
    whole, none = targets.log_probabilities(torch.stack([targets.ones(), 0 * targets.ones()])).exp()
    assert abs(ours.sum() - (whole - none)) < 0.01 * ours.abs().sum()


@pytest.mark.parametrize("kind", ["gru", "node", "t5", "bart"])
def test_occlusion_is_captums_ablation_of_the_embeddings(kind, make_targets):
    _, targets = make_targets(kind)
    theirs = CaptumPeer(targets).occlusion()
    assert_close(occlusion(targets), theirs, atol=0.01 * float(theirs.abs().max()), rtol=0)


def test_occlusion_is_zeroing_the_words_row_of_the_embedding_table(make_targets):
    frozen, targets = make_targets("node")
    batch, found = targets.reruns.batch, occlusion(targets)
    words = batch.source.words[0].tolist()
    at = max(
        (at for at, id in enumerate(words) if words.count(id) == 1), key=found.abs().__getitem__
    )
    changed = deepcopy(frozen.network)
    changed.backbone.encoder.embedding.weight[words[at]] = 0
    before, after = (net(batch).selection[targets.goal.node] for net in (frozen.network, changed))
    fall = (before.sigmoid() - after.sigmoid()) * before.sign()
    assert abs(fall) > 1e-4 and found[at] == pytest.approx(float(fall), abs=1e-6)


def test_long_inputs_go_in_small_passes_with_the_same_result(make_targets, monkeypatch):
    _, whole = make_targets("gru")
    monkeypatch.setattr(reruns, "SIZE_PER_PASS", 3 * len(whole.owner))
    frozen, parted = make_targets.__wrapped__("gru")
    sizes, encoder = [], frozen.network.backbone.encoder
    encoder.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].words.numel()))
    for method in (integrated_gradients, occlusion):
        assert_close(method(parted), method(whole), atol=1e-6, rtol=1e-3)
    assert max(sizes) <= reruns.SIZE_PER_PASS


def test_occlusion_states_its_limit_and_a_study_goes_on(make_targets, make_study, monkeypatch):
    for module in (word_targets, word_study):
        monkeypatch.setattr(module, "MOST_OCCLUDED", 5)
    frozen, targets = make_targets("node")
    with pytest.raises(DqgError, match="at most 5 words"):
        occlusion(targets)
    tables = make_study(frozen, explain_examples=1, **FAST).explain()
    assert set(tables["word_fidelity"]["explainer"]) == {"integrated_gradients", "random"}
    assert "over 5 words" in tables.skipped["occlusion of some examples"]


@pytest.mark.parametrize("kind", ["gru", "t5"])
def test_sources_are_the_decoders_strongest_attention(kind, make_targets):
    frozen, targets = make_targets(kind)
    goal, batch = targets.goal, replace(targets.reruns.batch, question=targets.goal.tokens)
    sources = explain_words(frozen, targets, [], AnalysisSettings()).sources
    output = frozen.network(batch)
    trace = frozen.network.backbone.trace(output.memory, goal.tokens)
    firsts = sources.groupby("step").head(1)
    assert "".join(firsts["piece"]) == goal.questions[0].text
    steps = len(firsts)
    assert firsts["position"].tolist() == trace.attention[0, :steps].argmax(1).tolist()
    expected = output.likelihood.log_probability[0, :steps].exp().tolist()
    assert firsts["probability"].tolist() == pytest.approx(expected)
    assert firsts["copied"].between(0, 1).all() if kind == "gru" else firsts["copied"].isna().all()


def test_a_planted_word_is_found():
    scores = planted_aucs(*planted_model(seed=2, examples=5)).mean()
    assert scores["occlusion"] > 0.95 and scores["integrated_gradients"] > 0.95
    assert scores["random"] < 0.8


def test_a_study_checks_the_words_beside_random_and_redrawn_weights(make_frozen, make_study, rows):
    frozen = make_frozen("model=no_graph", SHORT)
    study = make_study(frozen, explain_examples=3, check_examples=2)
    tables, found = study.explain(), study.explained["question"]
    assert set(tables) == {"word_fidelity", "word_randomised", "graph_effect"}
    assert found.words.groupby("example")["explainer"].nunique().tolist() == [3, 3, 1]
    assert (found.targets["graph_effect"] == 0).all()

    falls, correlations = [], []
    redrawn = frozen.randomised(1, whole=True)
    old, new = frozen.network.state_dict(), redrawn.network.state_dict()
    assert not any(torch.equal(old[name], new[name]) for name in old if name.endswith("weight"))
    for at, goal in enumerate(goals_of(View("question", frozen), rows[:2])):
        targets = targets_of(frozen, rows, at, goal)
        weights, kept = occlusion(targets), torch.ones(2, len(targets.owner))
        kept[1, weights.topk(-(-len(weights) // 5)).indices] = 0
        falls.append(-100 * float(targets.log_probabilities(kept).exp().diff(dim=0)))
        again = occlusion(targets_of(redrawn, rows, at, goal))
        correlations.append(spearmanr(weights, again).statistic)
    (row,) = tables["word_fidelity"].query("explainer == 'occlusion' and share == 0.2").itertuples()
    assert row.fidelity_plus == pytest.approx(np.mean(falls), abs=1e-4)
    assert row.examples == 2 and row.fidelity_plus_over_random > 0
    (row,) = tables["word_randomised"].query("explainer == 'occlusion'").itertuples()
    assert row.spearman == pytest.approx(np.mean(correlations), abs=1e-3)


@pytest.mark.parametrize("family", ["t5", "bart"])
def test_a_transformers_words_are_checked_too(family, make_targets, make_study):
    frozen, targets = make_targets(family)
    tables = make_study(frozen, targets.reruns.batch.rows, word_steps=4, **FAST).explain()
    assert np.isfinite(tables["word_fidelity"]["fidelity_plus_over_random"]).all()
    assert tables["word_randomised"]["spearman"].tolist() != [1, 1]
    assert tables["word_randomised"]["spearman"].notna().all()


def test_extras_are_written_but_change_no_summary(make_frozen, make_study, rows, tmp_path):
    frozen, ids = make_frozen(SHORT), rows["id"].to_pylist()
    settings = FAST | {"explain_examples": 2, "check_examples": 0}
    plain, wider = make_study(frozen, **settings), make_study(frozen, **settings)
    wider.extras = {ids[5]: "worst", ids[0]: "worst", ids[3]: "best"}
    for ours, theirs in zip(wider.explain().values(), plain.explain().values(), strict=True):
        pd.testing.assert_frame_equal(ours, theirs)

    write_explanations(tmp_path, wider)
    questions = read_table(tmp_path / "targets.csv").query("of == 'question'")
    assert questions["id"].tolist() == [ids[at] for at in (0, 1, 3, 5)]
    assert questions["chosen"].tolist() == ["sample", "sample", "best", "worst"]
    words = read_table(tmp_path / "words.csv", ["word"]).query("example == 3")
    assert words["word"].tolist() == rows["tokens"][5].as_py()
    pieces = read_table(tmp_path / "sources.csv", ["piece"]).query("example == 3")
    assert "".join(pieces.drop_duplicates("step")["piece"]) == questions["question"].iloc[3]
    assert set(read_table(tmp_path / "links.csv")["example"]) == {0, 1, 2, 3}


def test_the_worst_and_best_go_by_rouge_or_by_f1(make_frozen, make_study, rows):
    ids, gold = rows["id"].to_pylist(), "a b c d"
    texts = ["a b", "a b c d", "x", "a", "a b c"]
    lines = [{"id": i, "prediction": t, "question": gold} for i, t in zip(ids, texts, strict=False)]
    lines.append({"id": "elsewhere", "prediction": "y", "question": gold})
    found = worst_and_best(make_study(make_frozen(), extreme_examples=2), lines)
    assert found == {ids[2]: "worst", ids[3]: "worst", ids[1]: "best", ids[4]: "best"}

    labels = [np.array([node["relevant"] for node in nodes]) for nodes in rows["nodes"].to_pylist()]
    chances = [labels[0] | True, ~labels[1], labels[2]]
    lines = [{"id": i, "selection": 0.9 * c} for i, c in zip(ids, chances, strict=False)]
    found = worst_and_best(make_study(make_frozen("task=selection"), extreme_examples=1), lines)
    assert found == {ids[1]: "worst", ids[2]: "best"}
