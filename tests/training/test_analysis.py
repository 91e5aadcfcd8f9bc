import pandas as pd
import pytest
import torch
from pytorch_lightning import Trainer

from dqg.model.graph_encoder import GraphEncoder
from dqg.runs import checkpoint
from dqg.training import Explaining, GraphDataModule, Probing, QuestionModule

SUBSET = ["analysis.epoch_probe_examples=4", "analysis.epoch_explain_examples=2"]
BRIEF = [*SUBSET, "analysis.pictures=0", "analysis.control_draws=1", "analysis.resamples=40"]
RUN = ["trainer.limit_train_batches=3", "trainer.accumulate_grad_batches=2", "search.beams=1"]


@pytest.fixture(scope="module")
def quick(train_run):
    return train_run("analysis=quick", *BRIEF, *RUN)


def test_the_weights_are_those_of_a_run_without_analysis(quick, train_run):
    plain = train_run("analysis=off", *RUN)
    assert not (plain / "probes").exists() and not (plain / "explanations").exists()
    ours, theirs = (
        checkpoint.read(run / "checkpoints/last.ckpt").weights for run in (quick, plain)
    )
    torch.testing.assert_close(ours, theirs, atol=0, rtol=0)


def test_each_epoch_logs_the_figures_in_its_table(quick):
    logged = pd.read_csv(quick / "metrics.csv")
    probes = pd.read_csv(quick / "probes/epochs.csv").query("metric == 'log_likelihood'")
    weights = pd.read_csv(quick / "explanations/epochs.csv")
    for key, rows, column in (
        ("probes/without_nsubj/log_likelihood", probes.query("probe == 'without_nsubj'"), "change"),
        ("probes/tag_zeroed/log_likelihood", probes.query("probe == 'tag_zeroed'"), "change"),
        ("explanations/nsubj", weights.query("label == 'nsubj'"), "per_edge"),
    ):
        assert rows["epoch"].tolist() == [0, 1] and rows[column].nunique() == 2
        assert logged[key].dropna().tolist() == pytest.approx(rows[column].tolist(), rel=1e-5)


def test_a_quick_run_ends_with_tables_of_the_subset(quick):
    assert set(pd.read_csv(quick / "probes/edges.csv")["examples"]) == {4}
    assert (quick / "probes/nodes.csv").exists()
    ids = pd.read_csv(quick / "explanations/targets.csv")["id"].unique()
    assert len(ids) == 2 and all(name.startswith("test") for name in ids)


def trainer_with_callbacks(folder, precision="32-true"):
    return Trainer(
        accelerator="cpu",
        precision=precision,
        callbacks=[Probing(folder), Explaining(folder)],
        max_epochs=1,
        limit_train_batches=1,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )


@pytest.mark.parametrize(
    ("stage", "task"), [("validate", "selection"), ("test", "generation"), ("fit", "joint")]
)
def test_callbacks_run_in_fp32_whatever_the_trainer_does(
    stage, task, compose, tmp_path, monkeypatch
):
    data = GraphDataModule(settings := compose(f"task={task}", "analysis=quick", *BRIEF))
    module = QuestionModule(settings, data.vocabulary)
    forward, autocast, results = GraphEncoder.forward, set(), []

    def watched(encoder, *arguments, **keywords):
        if encoder is not module.network.graph_encoder:  # the callbacks' copy
            autocast.add(torch.is_autocast_enabled("cpu"))
        return forward(encoder, *arguments, **keywords)

    monkeypatch.setattr(GraphEncoder, "forward", watched)
    for precision in ("32-true", "bf16-mixed"):
        trainer = trainer_with_callbacks(tmp_path, precision)
        getattr(trainer, stage)(module, datamodule=data)
        logged = trainer.callback_metrics.items()
        results.append({k: v for k, v in logged if k.startswith(("probes/", "explanations/"))})
    assert autocast == {False}
    assert results[1]["explanations/nsubj"] != 0
    assert any(key.startswith("probes/without_nsubj/") for key in results[1])
    if stage != "fit":
        assert results[0] == results[1]
        assert (tmp_path / "probes/edges.csv").exists()


def test_a_model_with_nothing_to_study_trains_and_says_why(compose, tmp_path):
    settings = compose("search.beams=1").changed(
        {"model": {"layers": 0, "attention": None}, "task": "generation"}
    )
    data, trainer = GraphDataModule(settings), trainer_with_callbacks(tmp_path)
    for stage in (trainer.fit, trainer.test):
        stage(QuestionModule(settings, data.vocabulary), datamodule=data)
    for folder in ("probes", "explanations"):
        assert "model=no_graph" in (tmp_path / folder / "skipped.txt").read_text()
