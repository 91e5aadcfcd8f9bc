"""A device against the CPU. `make test-gpu` runs these on a GPU. `make test-slow` runs them with
the CPU as the device, which shows that the tests themselves work."""

import json
import signal
from copy import deepcopy

import pandas as pd
import pytest
import torch
from torch.testing import assert_close

import dqg
from dqg.analysis.frozen import fixed_subset
from dqg.analysis.study import Study
from dqg.config.composing import CONF
from dqg.model.loss import loss_terms
from dqg.runs import checkpoint
from dqg.runs.names import LAST
from experiments.full_epoch import time_epoch

MODELS = sorted(path.stem for path in (CONF / "model").glob("*.yaml"))
CASES = [(name, backbone) for backbone in ("gru", "t5", "bart") for name in MODELS]
CONTEXT = ["Zorbia is a film by Ada Quill.", "Ada Quill lives in Fenwick."]
BRIEF = {"control_draws": 1, "resamples": 40, "head_examples": 2}
NO_DROPOUT = [
    f"{key}dropout=0"
    for key in ("backbone.", "backbone.word_", "backbone.readout_", "nodes.", "nodes.attention_")
]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("cuda", marks=pytest.mark.gpu),
        pytest.param("cpu", marks=pytest.mark.slow),
    ],
)
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def models(request, device, make_model, pretrained):
    """The same weights on the CPU and on the device."""
    name, backbone = request.param
    model = make_model(f"model={name}", *pretrained.get(backbone, []), "search.max_length=5")
    torch.manual_seed(0)
    for weight in model.network.parameters():  # T5 and BART start with the graph's gates shut.
        weight.data += 0.05 * torch.randn_like(weight)
    return model, deepcopy(model).to(device)


def test_loss_and_gradients(models, stores):
    def measure(model):
        batch = model.collate(stores["valid"].take(range(5))).to(model.device)
        means = {
            name: total / n for name, (total, n) in loss_terms(model.network(batch), batch).items()
        }
        weights = dict(model.network.named_parameters())
        gradients = torch.autograd.grad(sum(means.values()), list(weights.values()))
        return means | dict(zip(weights, gradients, strict=True))

    assert_close(*map(measure, models), atol=1e-4, rtol=1e-3, check_device=False)


def test_questions(models):
    ours, theirs = (model.generate([CONTEXT, CONTEXT[1:]], ["Fenwick"] * 2) for model in models)
    assert [question.text for question in theirs] == [question.text for question in ours]
    assert [q.score for q in theirs] == pytest.approx([q.score for q in ours], abs=1e-4)


def test_probes(models, stores):
    ours, theirs = (
        Study(
            model.frozen(),
            fixed_subset(stores["valid"], 2),
            model.settings.analysis.model_copy(update=BRIEF),
        ).probe(in_depth=False)
        for model in models
    )
    assert ours.keys() == theirs.keys() >= {"nodes"}
    for name in ours:  # Scores that count or rank nodes can jump at a tie; the likelihood cannot.
        one, other = (side[name].query("metric == 'log_likelihood'") for side in (ours, theirs))
        assert len(one) and other["change"].tolist() == pytest.approx(
            one["change"].tolist(), abs=1e-3
        )


def test_explanations(models):
    ours, theirs = (model.explain(CONTEXT, "Fenwick") for model in models)
    assert ours.words["weight"].abs().sum() > 0
    for one, other in ((ours.words, theirs.words), (ours.links, theirs.links)):
        one, other = (table["weight"].sort_values().tolist() for table in (one, other))
        assert other == pytest.approx(one, abs=1e-3, rel=1e-2, nan_ok=True)


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])  # A CPU makes bf16 of the second.
@pytest.mark.parametrize("backbone", ["gru", "t5", "bart"])
def test_training_in_half_precision(device, train_run, pretrained, backbone, precision):
    hardware = [f"trainer.accelerator={device}", f"trainer.precision={precision}"]
    recipe = ["optimizer.lr=0.01", "optimizer.warmup_steps=0", "search.max_length=4"]
    recipe += ["trainer.max_epochs=3", "patience=3", "trainer.log_every_n_steps=3"]
    run = train_run(*pretrained.get(backbone, []), *hardware, *recipe)
    losses = pd.read_csv(run / "metrics.csv")["train/loss"].dropna().tolist()
    assert losses[-1] < losses[0]
    assert dqg.load(run).generate(CONTEXT, "Fenwick").score < 0


def test_a_whole_run_with_its_analysis(device, train_run):
    sizes = ["probe_examples=3", "explain_examples=1", "check_examples=1", "stand_in_examples=8"]
    sizes += ["epoch_probe_examples=2", "epoch_explain_examples=1", "gnnexplainer.steps=2"]
    brief = [*sizes, *(f"{key}={value}" for key, value in BRIEF.items())]
    run = train_run(
        f"trainer.accelerator={device}", "model=multihead", "heads=2", "search.max_length=4",
        "analysis=full", *(f"analysis.{setting}" for setting in brief),
    )  # fmt: skip
    for name in ("probes/epochs.csv", "explanations/epochs.csv", "explanations/fidelity.csv"):
        assert len(pd.read_csv(run / name))
    assert (run / "report.html").exists()


@pytest.mark.parametrize("starts_on_cpu", [True, False])
def test_resuming_on_the_other_device(
    device, run_dqg, train_arguments, train_run, tmp_path, monkeypatch, starts_on_cpu
):
    first, second = ("cpu", device) if starts_on_cpu else (device, "cpu")

    def stop(callback, trainer, *_):
        if trainer.global_step == 8:
            signal.raise_signal(signal.SIGTERM)

    with monkeypatch.context() as patch:
        patch.setattr("dqg.training.Speed.on_train_batch_start", stop)
        assert (
            run_dqg(*train_arguments(tmp_path, *NO_DROPOUT, f"trainer.accelerator={first}")) == 143
        )
    assert run_dqg(*train_arguments(tmp_path, *NO_DROPOUT, f"trainer.accelerator={second}")) == 0
    runs = tmp_path, train_run(*NO_DROPOUT)
    resumed, unbroken = (json.loads((run / "metrics.json").read_text()) for run in runs)
    assert resumed["test/loss"] == pytest.approx(unbroken["test/loss"], rel=1e-3)
    assert {checkpoint.load(run / LAST)["global_step"] for run in runs} == {12}


def test_the_epochs_timer_runs(device):
    assert time_epoch(None, device, examples=70)["examples"] == 70
