import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

STORED = Path(__file__).parents[1] / "runs" / "stored" / "format-1"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(STORED / "finished", tmp_path / "sweep" / "0")


def test_runs_of_the_last_release_give_reports(run_dqg, run, tmp_path, capsys):
    assert run_dqg("report", run) == 0
    assert capsys.readouterr().out.strip() == str(run / "report.html")
    text = (run / "report.html").read_text()
    assert "On 100 valid examples, BLEU-4 is 0.0, ROUGE-L is 34.2," in text  # It keeps only five.
    assert "Galinora Road" in text

    assert run_dqg("report", STORED / "interrupted", "-o", tmp_path / "stopped.html") == 0
    assert "it has not finished" in (tmp_path / "stopped.html").read_text()


def test_a_sweeps_report_names_the_jobs_that_it_lacks(run_dqg, run):
    sweep = run.parent
    config = shutil.copytree(run, sweep / "1") / "config.yaml"
    config.write_text(config.read_text().replace("\nseed: 0", "\nseed: 1"))
    shutil.copytree(STORED / "interrupted", sweep / "2")
    (sweep / "sweep.csv").write_text("job\n0\n1\n2\n3\n")
    assert run_dqg("report", sweep, "--name", "Our own: model=multihead") == 0
    text = (sweep / "report.html").read_text()
    assert "With 2 seeds" in text
    assert "Our own" in text
    assert "34.22 ± 0.00" in text
    assert "no scores: <code>sweep/2</code>" in text
    assert "Job <code>3</code> of the sweep left no results" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent: no such folder"),
        (["checkpoints"], "checkpoints is neither a run nor a sweep"),
        ([".", "--max-mb", "0.01"], "MB without examples: raise --max-mb"),
        ([".", "--name", "Ours: seed=0"], "--name is for a report of several runs"),
        ([".", "-o", "metrics.json"], "name a file that ends in .html"),
    ],
)
def test_bad_arguments_get_one_line(run_dqg, run, monkeypatch, arguments, message):
    monkeypatch.chdir(run)
    assert message in run_dqg("report", *arguments)


@pytest.mark.parametrize(
    "name", ["config.yaml", "metrics.json", "metrics.csv", "predictions.jsonl", "graphs.jsonl"]
)
def test_a_damaged_file_is_named(run_dqg, run, name):
    (run / name).write_text('{"id": "a"}\n[1\n')
    assert f"{name}: damaged" in run_dqg("report", run)


def test_a_failed_report_costs_a_run_nothing(train_run, run_dqg, monkeypatch, caplog):
    monkeypatch.setattr("dqg.cli.results.write_report", lambda *_: 1 / 0)
    run = train_run("task=selection", "model=no_graph", "trainer.max_epochs=1")
    assert "their report failed: ZeroDivisionError" in caplog.text
    assert json.loads((run / "run.json").read_text())["finished"]
    assert run_dqg("report", run) == 0
    assert "selection AP" in (run / "report.html").read_text()


def test_the_stored_graph_is_the_one_that_the_model_read(trained, run_dqg, tmp_path):
    few = ["analysis.explainers=[random]", "analysis.stand_in_examples=0", "analysis.pictures=0"]
    asked = [f"checkpoint={trained}", f"hydra.run.dir={tmp_path}", "ids=[test-3]", "edges=shuffled"]
    assert run_dqg("explain", *asked, *few) == 0
    edges = json.loads((tmp_path / "graphs.jsonl").read_text())["edges"]
    links = pd.read_csv(tmp_path / "explanations" / "links.csv").query("of == 'question'")
    read = {(frozenset((link.source, link.target)), link.label) for link in links.itertuples()}
    assert {(frozenset(ends), label) for *ends, label in edges} == read
    assert "1 example: 1 with a graph, 1 explained" in (tmp_path / "report.html").read_text()
