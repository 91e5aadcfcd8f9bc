"""Training with plans: who sees them, and that the seed alone decides them."""

import json
import shutil

import numpy as np
import pytest
import pytorch_lightning as pl
import torch

from dqg.cli.continuing import continued_settings
from dqg.data.plans import with_plans
from dqg.data.rows import to_graphs
from dqg.data.subwords import subwords_of
from dqg.data.vocabulary import END
from dqg.graphs.labels import content_stems
from dqg.model.intervention import Intervention
from dqg.model.pretrained.alignment import subword_factors
from dqg.runs import checkpoint
from dqg.runs.folder import RunFolder
from dqg.runs.record import RunRecord
from dqg.training import GraphDataModule, QuestionModule
from dqg.training.gold_plans import with_gold_plans
from dqg.training.initial_weights import initial_vocabulary
from tests.runs.test_checkpoint import FORMAT_1, FORMAT_2

PLANS = "plans.share=0.5"


def mark_of(network):
    (mark,) = (weight for name, weight in network.named_parameters() if "plan_mark" in name)
    return mark


@pytest.fixture(scope="module", params=["gru", "bart", "t5"])
def model(request, make_model, pretrained):
    """With a mark that is not zero, as after training."""
    model = make_model(PLANS, *pretrained.get(request.param, []))
    torch.nn.init.normal_(mark_of(model.network), std=0.1)
    return model


def test_a_plan_reaches_its_own_question_and_never_the_selector(model, stores):
    rows = stores["valid"].take([0, 1, 2])
    plain = model.network(model.collate(rows))
    planned = model.network(model.collate(with_plans(rows, [[0, 2], [], [1]])))
    assert torch.equal(planned.selection, plain.selection)
    assert torch.equal(planned.memory.nodes, plain.memory.nodes)
    moved = (planned.likelihood.log_probability - plain.likelihood.log_probability).abs().amax(1)
    assert (moved > 1e-5).tolist() == [True, False, True]
    alone = model.network(model.collate(with_plans(rows[2:], [[1]]))).likelihood.log_probability
    torch.testing.assert_close(alone.sum(), planned.likelihood.log_probability[2].sum())


def test_an_intervention_on_words_reaches_both_passes_of_its_example(model, stores):
    batch = model.collate(with_plans(stores["valid"].take([0, 1]), [[], [1]]))
    weights = torch.ones(batch.source.words.shape)
    weights[1, :4] = 0
    before, after = (
        model.network.read(batch, Intervention(word_weight=w)) for w in (None, weights)
    )
    assert (before.document.summary != after.document.summary).any(1).tolist() == [False, True]
    assert not torch.equal(before.nodes, after.nodes)


def test_the_mark_has_a_gradient_in_a_batch_without_plans(model, stores):
    """DDP stops if a weight has none."""
    likelihood = model.network(model.collate(stores["valid"].take([0, 1]))).likelihood
    (gradient,) = torch.autograd.grad(likelihood.log_probability.sum(), mark_of(model.network))
    assert not gradient.any()


@pytest.mark.parametrize("family", ["bart", "t5"])
def test_phrases_are_written_after_the_answer_as_far_as_they_fit(
    family, make_model, pretrained, build_rows, monkeypatch
):
    model = make_model(PLANS, *pretrained[family])
    subwords = subwords_of(model.vocabulary.pretrained)
    rows = build_rows(("Ada Reed founded Norvia in 1990.", "1990", None))
    (graph,) = to_graphs(rows)
    rows = with_plans(rows, [[n for n, node in enumerate(graph.nodes) if node.pos == "NNP"]])

    def spelt(text):
        return subwords._split(text, [])[0][:-1]

    def after_answer(source):
        ids = source.subwords[0].tolist()
        return ids[source.without_plan().subwords[0].tolist().index(END) : ids.index(END)]

    source = model.collate(rows).source
    first = spelt(" |") + spelt(" Ada Reed")
    assert after_answer(source) == first + spelt(";") + spelt(" Norvia")
    assert source.subwords[0, slice(*source.spans[0, 3])].tolist() == spelt(" Norvia")
    occluded = subword_factors((torch.arange(7) != 3).float()[None], source) == 0
    assert source.subwords[occluded].tolist() == 2 * spelt(" Norvia")
    monkeypatch.setattr(subwords, "limit", source.subwords.size(1) - 1)
    tight = model.collate(rows).source
    assert after_answer(tight) == first and torch.equal(tight.planned, source.planned)


def test_gold_plans_are_parts_of_the_question_that_the_seed_and_epoch_decide(make_model, stores):
    model, everyone = make_model(PLANS), np.arange(96)

    def plans(positions, seed=0, epoch=0):
        batch = model.collate(stores["train"].take(positions))
        planned = with_gold_plans(batch, model.vocabulary, 0.5, seed, epoch).source.planned
        return [row.nonzero().flatten().tolist() for row in planned]

    drawn = plans(everyone)
    assert plans(everyone[::-3]) == drawn[::-3]
    assert drawn != plans(everyone, seed=1) and drawn != plans(everyone, epoch=1)
    assert 32 < sum(map(bool, drawn)) < 64
    whole = []
    for graph, words in zip(to_graphs(stores["train"].take(everyone)), drawn, strict=True):
        relevant = [at for node in graph.nodes if node.relevant for at in node.tokens]
        asked = content_stems(graph.question_tokens)
        marked = content_stems(graph.tokens[at] for at in words)
        assert set(words) <= set(relevant) and marked <= asked
        if words:
            whole.append(marked == asked & content_stems(graph.tokens))
    assert 0.15 < np.mean(whole) < 0.75


def test_only_training_steps_get_plans(compose):
    settings, seen = compose(PLANS, "search.max_length=2"), set()
    data = GraphDataModule(settings)
    module = QuestionModule(settings, data.vocabulary)
    read = module.network.read

    def watch(batch, *rest):
        seen.add((module.trainer.state.stage.value, batch.source.planned is not None))
        return read(batch, *rest)

    module.network.read = watch
    quiet = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar"), False)
    trainer = pl.Trainer(accelerator="cpu", max_epochs=1, limit_train_batches=2, **quiet)
    trainer.fit(module, data)
    trainer.test(module, data, verbose=False)
    trainer.predict(module, data)
    scoring = ("sanity_check", "validate", "test", "predict")
    assert seen == {("train", True), *((stage, False) for stage in scoring)}
    assert mark_of(module.network).any()


def test_turning_plans_on_changes_no_other_first_weight(make_model):
    plain, planned = (make_model(*each).network.state_dict() for each in ([], [PLANS]))
    assert not planned.pop("backbone.encoder.plan_mark").any()
    torch.testing.assert_close(planned, plain, rtol=0, atol=0)


@pytest.mark.parametrize("stored", [FORMAT_1, FORMAT_2])
def test_init_from_takes_a_run_without_plans(stored, make_settings, stores):
    overrides = (stored / "overrides.txt").read_text().split()
    overrides = [each for each in overrides if not each.startswith("vocabulary.")]
    settings = make_settings(*overrides, PLANS, f"init_from={stored / 'finished'}", small=False)
    module = QuestionModule(settings, initial_vocabulary(settings, stores["train"]))
    weights = module.network.state_dict()
    assert not weights.pop("backbone.encoder.plan_mark").any()
    torch.testing.assert_close(
        weights, checkpoint.read(stored / "finished").weights, rtol=0, atol=0
    )


def test_a_run_from_before_plans_goes_on_without_them(tmp_path, make_settings):
    """Its experiment's file may turn them on by now."""
    shutil.copy(FORMAT_2 / "interrupted" / "run.json", tmp_path)
    assert "plans" not in json.loads((tmp_path / "run.json").read_text())["config"]
    overrides = (FORMAT_2 / "overrides.txt").read_text().split()
    today = make_settings(*overrides, PLANS, small=False)
    kept = continued_settings(today, overrides, RunFolder(tmp_path), RunRecord.read(tmp_path))
    assert not kept.follows_plans
