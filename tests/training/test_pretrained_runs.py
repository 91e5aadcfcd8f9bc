"""Whole runs with T5 and BART, and the commands that take them."""

import json
import signal

import pandas as pd
import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

import dqg
from dqg.config.analysis import EXPLAINERS
from dqg.training.module import QuestionModule

CONTEXT = ["Zorbia is a film by Ada Quill.", "Ada Quill lives in Fenwick."]
BRIEF_ANALYSIS = [
    f"analysis.{setting}"
    for setting in (
        *("epoch_probe_examples=2", "epoch_explain_examples=1", "probe_examples=3", "pictures=1"),
        *("explain_examples=1", "check_examples=1", "stand_in_examples=8", "control_draws=1"),
        *("resamples=40", "gnnexplainer.steps=2", "bleu=true"),
    )
]


@pytest.fixture(scope="module")
def run(train_run, pretrained):
    recipe = ["backbone.selector_bias=true", "search.answer_penalty=1", "search.max_length=6"]
    recipe += ["backbone.gradient_checkpointing=true"]
    rates = ["optimizer.lr=0.02", "optimizer.warmup_steps=0", "trainer.max_epochs=1"]
    return train_run(*pretrained["t5"], *recipe, *rates, "analysis=full", *BRIEF_ANALYSIS)


def test_a_run_is_scored_probed_and_explained(run):
    metrics = json.loads((run / "metrics.json").read_bytes())
    assert {"test/bleu4", "test/selection_f1", "test/unspellable"} <= metrics.keys()
    assert "test/loss_coverage" not in metrics
    edges = pd.read_csv(run / "probes" / "edges.csv")
    assert {"f1", "log_likelihood", "bleu4"} <= set(edges["metric"])
    assert edges.query("metric == 'log_likelihood'")["change"].any()
    assert (run / "report.html").exists()
    fidelity = pd.read_csv(run / "explanations" / "fidelity.csv")
    assert set(fidelity.query("of == 'question'")["explainer"]) >= set(EXPLAINERS)


def test_generate_answers_all_but_what_is_too_long(run, run_dqg, tmp_path, capsys):
    contexts = [CONTEXT, "Gorm 1234567 " * 300, CONTEXT[:1]]
    lines = [json.dumps({"context": context, "answer": "Fenwick"}) for context in contexts]
    (tmp_path / "input.jsonl").write_text("\n".join(lines))
    capsys.readouterr()
    assert run_dqg("generate", run, tmp_path / "input.jsonl") == 1
    first, long, last = map(json.loads, capsys.readouterr().out.splitlines())
    assert "1,024 at most" in long["error"]
    expected = dqg.load(run).generate([CONTEXT, CONTEXT[:1]], ["Fenwick"] * 2)
    assert [first["prediction"], last["prediction"]] == [question.text for question in expected]


def test_a_resumed_run_ends_bit_identical(
    run_dqg, train_arguments, train_run, assert_same_run, pretrained, tmp_path, monkeypatch
):
    recipe = [*pretrained["bart"], "optimizer.warmup_steps=5", "search.max_length=4"]
    unbroken, step = train_run(*recipe), QuestionModule.training_step

    def stop_twice(self, batch):
        if self.global_step in (2, 7):
            signal.raise_signal(signal.SIGTERM)
        return step(self, batch)

    monkeypatch.setattr(QuestionModule, "training_step", stop_twice)
    assert [run_dqg(*train_arguments(tmp_path, *recipe)) for _ in range(3)] == [143, 143, 0]
    assert_same_run(tmp_path, unbroken)


def test_each_kind_of_weight_has_its_rate_and_its_schedule(train_run, pretrained):
    rates = ["optimizer.lr=0.06", "optimizer.pretrained_lr=0.006", "optimizer.warmup_steps=2"]
    brief = ["trainer.max_epochs=1", "search.max_length=2", "trainer.log_every_n_steps=1"]
    run = train_run(*pretrained["bart"], *rates, *brief)
    seen = pd.read_csv(run / "metrics.csv")[["lr-Adam/new", "lr-Adam/pretrained"]]
    expected = torch.tensor([3, 5, 4, 3, 2, 1]).unsqueeze(1) * torch.tensor([0.01, 0.001])
    torch.testing.assert_close(torch.tensor(seen.to_numpy()).float(), expected)
    (optimizer,) = torch.load(run / "checkpoints" / "last.ckpt")["optimizer_states"]
    size = sum(
        optimizer["state"][n]["exp_avg"].numel() for n in optimizer["param_groups"][1]["params"]
    )
    theirs = AutoModelForSeq2SeqLM.from_pretrained(pretrained["bart"][1].partition("=")[2])
    assert size == theirs.num_parameters()


def test_a_frozen_backbone_keeps_its_weights_through_two_stages(train_run, pretrained):
    frozen = [*pretrained["t5"], "backbone.frozen=true", "trainer.max_epochs=1"]
    selector = train_run(*frozen, "task=selection")
    second = train_run(*frozen, "task=generation", "search.max_length=2", f"init_from={selector}")
    backbone = dqg.load(second).network.backbone
    ours = backbone.decoder.model.state_dict() | backbone.encoder.state_dict(prefix="encoder.")
    theirs = AutoModelForSeq2SeqLM.from_pretrained(pretrained["t5"][1].partition("=")[2])
    torch.testing.assert_close(ours, dict(theirs.state_dict()), rtol=0, atol=0)
    assert backbone.decoder.gate.any()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["backbone.max_input=20"], "train: example"),
        (["backbone.max_input=300"], "has only 256 positions"),
        (["backbone.selector_bias=true", "task=generation"], "needs a selector"),
        (["backbone.frozen=true", "model=no_graph", "task=generation"], "nothing to train"),
        (["vectors=glove.txt"], "nothing reads the setting 'vectors'"),
        (["loss.coverage=1"], "nothing reads the setting 'loss.coverage'"),
        (["search.max_length=300"], "past the model's length"),
    ],
    ids=str,
)
def test_refusals(run_dqg, train_arguments, pretrained, tmp_path, overrides, message):
    command = train_arguments(tmp_path, *pretrained["bart"], "model=ggnn", *overrides)
    assert message in run_dqg(*(word for word in command if "nodes." not in word))


def test_another_backbones_run_is_no_start(run_dqg, train_arguments, pretrained, run, tmp_path):
    for backbone in (pretrained["bart"], []):
        command = train_arguments(tmp_path / str(len(backbone)), *backbone, f"init_from={run}")
        assert "has another backbone: its family is t5" in run_dqg(*command)


def test_without_transformers_one_line_says_what_to_install(
    run_dqg, train_arguments, run, tmp_path, monkeypatch
):
    monkeypatch.setattr("dqg.model.pretrained.loading.find_spec", lambda name: None)
    generate = ["generate", run, "--context", "Gorm is a river.", "--answer", "Gorm"]
    for command in (train_arguments(tmp_path, "backbone=t5"), generate):
        assert run_dqg(*command).endswith("pip install 'dqg[transformers]'")


@pytest.mark.slow
def test_t5_small_learns_the_samples_questions(train_run):
    length = ["batch_size=8", "trainer.max_epochs=6", "trainer.limit_val_batches=0"]
    rates = ["optimizer.warmup_steps=2", "optimizer.pretrained_lr=1e-3"]
    folder = train_run("backbone=t5", *length, *rates, "search.max_length=40")
    assert json.loads((folder / "metrics.json").read_bytes())["test/bleu4"] > 30
    line = json.loads((folder / "predictions.jsonl").read_text().splitlines()[0])
    question = dqg.load(folder).generate(line["context"], line["answer"]).text
    assert question == line["prediction"] and question.endswith("?")
