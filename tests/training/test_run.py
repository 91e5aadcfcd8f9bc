import csv
import json
from pathlib import Path

import pytest
import sacrebleu
import torch
import yaml

import dqg
from dqg.data.rows import to_graphs
from dqg.graphs.tokenizer import tokenize
from dqg.runs import checkpoint
from dqg.runs.names import BEST, LAST

QUESTION_SCORES = {"bleu1", "bleu2", "bleu3", "bleu4", "rouge_l", "loss_nll", "loss_coverage"}
QUESTION_SCORES |= {"gives_answer", "multi_passage", "distinct1", "distinct2"}
SELECTION_SCORES = {f"selection_{name}" for name in ("acc", "f1", "precision", "recall", "ap")}
SELECTION_SCORES |= {"loss_selection"}
BRIEF = ("trainer.max_epochs=1", "trainer.limit_train_batches=2")


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def scored(run, stage):
    return {key.split("/")[1] for key in metrics(run) if key.startswith(stage)} - {"loss"}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def by_epoch(run, key):
    with (run / "metrics.csv").open() as file:
        return [float(row[key]) for row in csv.DictReader(file) if row[key]]


def same_weights(first, second):
    ours, theirs = checkpoint.read(first).weights, checkpoint.read(second).weights
    return all(ours[name].equal(theirs[name]) for name in ours)


@pytest.fixture(scope="module")
def selector(train_run):
    return train_run("task=selection", *BRIEF)


def test_the_folder_holds_the_results_and_the_resolved_config(trained):
    assert {str(path.relative_to(trained)) for path in trained.rglob("*.*")} >= {
        *("config.yaml", "data.json", "metrics.csv", "metrics.json", "predictions.jsonl"),
        *("predictions.valid.jsonl", "checkpoints/best.ckpt", "checkpoints/last.ckpt"),
    }
    assert yaml.safe_load((trained / "config.yaml").read_text())["model"]["attention"]["heads"] == 2
    assert scored(trained, "val/") == scored(trained, "test/") == QUESTION_SCORES | SELECTION_SCORES
    weights = checkpoint.read(trained).weights.values()
    assert metrics(trained)["model/parameters"] == sum(weight.numel() for weight in weights)


def test_each_epoch_logs_train_and_valid_but_never_test(trained):
    shared = ["loss", "selection_acc", "selection_f1"]
    for key in ["val/bleu4", *(f"{stage}/{name}" for stage in ("train", "val") for name in shared)]:
        assert len(by_epoch(trained, key)) == metrics(trained)["train/epochs"]
    assert by_epoch(trained, "train/loss")[-1] < by_epoch(trained, "train/loss")[0]
    assert "test/" not in (trained / "metrics.csv").read_text()


def test_every_test_example_is_predicted_in_order(trained, files):
    def fields(path):
        return [(line["id"], line["answer"], line["question"]) for line in lines(path)]

    assert fields(trained / "predictions.jsonl") == fields(files["test"])


def test_the_scores_follow_from_the_predictions(trained, stores):
    predicted, scores = lines(trained / "predictions.jsonl"), metrics(trained)
    ours, gold = (
        [" ".join(tokenize(line[key])).lower() for line in predicted]
        for key in ("prediction", "question")
    )
    bleu = sacrebleu.BLEU(tokenize="none", smooth_method="none", max_ngram_order=2)
    assert scores["test/bleu2"] == pytest.approx(bleu.corpus_score(ours, [gold]).score)
    assert scores["test/bleu2"] > 0

    graphs = to_graphs(stores["test"].take(range(len(predicted))))
    relevant = torch.tensor([node.relevant for graph in graphs for node in graph.nodes])
    chosen = torch.tensor([p > 0.5 for line in predicted for p in line["selection"]])
    f1 = 200 * (chosen & relevant).sum() / (chosen.sum() + relevant.sum())
    assert scores["test/selection_f1"] == pytest.approx(float(f1), abs=1e-3)
    accuracy = 100 * (chosen == relevant).float().mean()
    assert scores["test/selection_acc"] == pytest.approx(float(accuracy), abs=1e-3)


def test_the_loss_weighs_tokens_and_nodes_alike_however_they_are_batched(
    trained, run_dqg, tmp_path, monkeypatch
):
    monkeypatch.setattr("dqg.training.data.SCORING_BATCH_SIZE", 5)
    assert run_dqg("evaluate", f"checkpoint={trained}", f"hydra.run.dir={tmp_path}") == 0
    in_three_batches = metrics(tmp_path)
    assert in_three_batches == pytest.approx(
        {key: metrics(trained)[key] for key in in_three_batches}, rel=1e-5
    )


def test_dqg_score_agrees_with_the_run(trained, run_dqg, capsys):
    assert run_dqg("score", trained, "--resamples=100") == 0
    card = json.loads(capsys.readouterr().out)
    for name in QUESTION_SCORES - {"loss_nll", "loss_coverage"}:
        assert card[name] == pytest.approx(metrics(trained)[f"test/{name}"])


def test_valid_picks_the_averaged_weights_that_it_scored_and_stops_early(
    train_run, run_dqg, tmp_path, monkeypatch
):
    bleus = iter([5.0, 9.0, 7.0, 8.0])  # Valid is not scored again after the four epochs.
    monkeypatch.setattr(
        "dqg.training.epoch_scores.score_questions", lambda *_, **__: {"bleu4": next(bleus)}
    )
    run = train_run(
        *BRIEF, "trainer.max_epochs=9", "patience=2", "test=false", "trainer.log_every_n_steps=2"
    )
    assert (metrics(run)["train/best_epoch"], metrics(run)["train/epochs"]) == (2, 4)
    rates = [0.001, 0.001, 0.001, 0.00075]
    assert by_epoch(run, "lr-Adam") == pytest.approx(rates)
    monkeypatch.undo()
    assert run_dqg("evaluate", f"checkpoint={run}", "split=valid", f"hydra.run.dir={tmp_path}") == 0
    for scores in (metrics(run), metrics(tmp_path)):
        is_best = [
            loss == pytest.approx(scores["val/loss"], 1e-5) for loss in by_epoch(run, "val/loss")
        ]
        assert is_best == [0, 1, 0, 0]


def test_the_average_is_kept_and_training_goes_on_from_the_weights_themselves(train_run):
    settings = (*BRIEF, "test=false", "trainer.limit_train_batches=1", "optimizer.plateau_decay=1")
    first = train_run(*settings)
    settings = (*settings, "trainer.limit_train_batches=2")
    averaged = train_run(*settings, "optimizer.average_decay=0.05")
    before, after = checkpoint.read(first / LAST), checkpoint.read(averaged / LAST)
    for name, kept in checkpoint.read(averaged).weights.items():
        torch.testing.assert_close(kept, 0.05 * before.weights[name] + 0.95 * after.weights[name])
    plain = train_run(*settings, "optimizer.average_decay=0")
    assert same_weights(averaged / LAST, plain)


def test_checkpoints_load_without_running_code_and_only_the_last_has_an_optimiser(trained):
    best, last = (torch.load(trained / name, weights_only=True) for name in (BEST, LAST))
    assert "optimizer_states" not in best
    assert best["dqg"]["config"]["graph"]["parser"] == "en_core_web_sm"
    assert last["optimizer_states"]
    assert dqg.load(trained / LAST).vocabulary == dqg.load(trained).vocabulary


def test_the_seed_decides_the_weights(train_run, selector):
    assert same_weights(selector, train_run("task=selection", *BRIEF))
    assert not same_weights(selector, train_run("task=selection", *BRIEF, "seed=1"))


def test_the_vocabulary_comes_from_train_alone(train_run, selector, files):
    other = train_run("task=selection", *BRIEF, f"data.valid={files['test']}", "test=false")
    assert checkpoint.read(other).vocabulary == checkpoint.read(selector).vocabulary


def test_without_test_only_valid_is_scored(train_run, files):
    run = train_run(*BRIEF, "test=false")
    assert not scored(run, "test/")
    assert len(lines(run / "predictions.jsonl")) == len(lines(files["valid"]))


def test_a_selector_has_no_question_scores_and_writes_no_questions(selector, run_dqg, files):
    assert scored(selector, "test/") == SELECTION_SCORES
    assert "task=selection" in run_dqg("generate", selector, files["test"])
    assert "prediction is missing" in run_dqg("score", selector)


def test_the_second_stage_starts_from_the_first(train_run, selector, files):
    second = ("task=generation", f"init_from={selector}", f"data.train={files['valid']}")
    second = (*second, f"data.valid={files['test']}")
    run = train_run(*second, "trainer.max_epochs=0")
    first, ours = checkpoint.read(selector), checkpoint.read(run)
    assert ours.vocabulary == first.vocabulary
    for name, weight in first.weights.items():
        assert name not in ours.weights if "selector" in name else ours.weights[name].equal(weight)
    assert scored(train_run(*second, *BRIEF), "test/") == QUESTION_SCORES


def test_a_first_stage_of_another_shape_is_refused(run_dqg, train_arguments, selector, tmp_path):
    error = run_dqg(*train_arguments(tmp_path, f"init_from={selector}", "model=ggnn"))
    assert "has other model settings" in error


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_bad_record_stops_the_run_before_training(
    run_dqg, train_arguments, files, tmp_path, split
):
    bad = tmp_path / "bad.jsonl"
    bad.write_text(Path(files["test"]).read_text() + '{"context": "Text.", "answer": "x"}\n')
    error = run_dqg(*train_arguments(tmp_path / "run", f"data.{split}={bad}"))
    assert error.startswith(f"dqg: {bad}, line 12: question is missing")
    assert not (tmp_path / "run").exists()


def test_repeated_ids_are_all_scored(train_run, run_dqg, files, tmp_path, capsys):
    (tmp_path / "twice.jsonl").write_text(Path(files["test"]).read_text() * 2)
    run = train_run(*BRIEF, f"data.test={tmp_path / 'twice.jsonl'}")
    assert len(json.loads((run / "data.json").read_text())["test"]["flaws"]) == 11
    capsys.readouterr()
    assert run_dqg("score", run, "--resamples=100") == 0
    assert json.loads(capsys.readouterr().out)["examples"] == 22


def test_sgdqgs_files_have_no_multi_passage_score(train_run, real_data):
    graphs = real_data / "formats" / "sg-dqg" / "valid.tag.json"
    run = train_run(*BRIEF, f"data.train={graphs}", "data.valid=null", "data.test=null")
    assert scored(run, "test/") == QUESTION_SCORES - {"multi_passage"} | SELECTION_SCORES


def test_a_broken_java_costs_only_meteor(train_run, monkeypatch, caplog):
    def broken(*_):
        raise dqg.DqgError("METEOR failed: Java ended with status 1")

    for module in ("dqg.metrics.questions", "dqg.training.scoring"):
        monkeypatch.setattr(f"{module}.why_no_meteor", lambda: None)
    monkeypatch.setattr("dqg.metrics.meteor._align", broken)
    assert scored(train_run(*BRIEF), "test/") == QUESTION_SCORES | SELECTION_SCORES
    assert "METEOR failed" in caplog.text
