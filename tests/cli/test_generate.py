"""`dqg generate` and `dqg graph`."""

import json
import math
import os
import subprocess
import sys

import pytest

import dqg
from dqg.cli import streaming

TEXT = "Ada Reed founded Norvia in 1990."
AWKWARD = [
    *((TEXT, answer) for answer in (1990, 1.5, "01/02/2024", "NA", "null", "None", "Peru", "?")),
    (["", TEXT, " "], "Norvia"),
    ("Ada Reed founded Norvia", "Norvia"),
    ("Red apples, green pears", "pears"),
    ("İstanbul ΟΔΟΣ 東京 👩‍🔬 e\u0301 \u202eabc\u200b \u2028 ß \x00", "東京"),
    ("...", "dots"),
    (" ".join([TEXT] * 500), "Norvia"),
]


@pytest.fixture
def save(tmp_path):
    def write(*records):
        lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
        (tmp_path / "input.jsonl").write_text("\n".join(lines))
        return tmp_path / "input.jsonl"

    return write


@pytest.fixture
def output(trained, run_dqg, capsys):
    """A command's JSON lines."""

    def run(*arguments, status=0):
        capsys.readouterr()
        assert run_dqg(*arguments) == status
        return [json.loads(line) for line in capsys.readouterr().out.split("\n")[:-1]]

    return run


def test_a_file_gives_the_runs_own_predictions(output, trained, files, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_RECORDS", 4)
    own = map(json.loads, (trained / "predictions.jsonl").read_text().splitlines())
    assert [
        (line["id"], line["prediction"]) for line in output("generate", trained, files["test"])
    ] == [(line["id"], line["prediction"]) for line in own]


def test_awkward_input_always_gets_a_question(output, trained, save):
    path = save(*({"context": context, "answer": answer} for context, answer in AWKWARD))
    lines = output("generate", trained, path)
    assert [line["id"] for line in lines] == [str(n + 1) for n in range(len(AWKWARD))]
    assert [line["answer"] for line in lines] == [str(answer) for _, answer in AWKWARD]
    assert all(line["prediction"].strip() and math.isfinite(line["score"]) for line in lines)


@pytest.mark.parametrize("command", ["generate", "graph"])
def test_a_bad_record_gets_an_error_line_and_the_rest_go_on(
    output, trained, save, monkeypatch, command
):
    monkeypatch.setattr(streaming, "CHUNK_RECORDS", 2)  # One chunk has only bad records.
    good = {"context": TEXT, "answer": "1990"}
    path = save(good, good, {"id": "x", "context": TEXT}, "{broken", good | {"id": "y"})
    lines = output(command, *[trained] * (command == "generate"), path, status=1)
    assert [line["id"] for line in lines] == ["1", "2", "x", "4", "y"]
    assert ["error" in line for line in lines] == [False, False, True, True, False]
    assert "line 3: answer" in lines[2]["error"]


def test_records_before_a_fault_of_the_file_keep_their_lines(run_dqg, save, capsys):
    status = run_dqg("graph", save("[", json.dumps({"context": TEXT, "answer": "1990"}) + ",", "{"))
    assert status != 0
    assert json.loads(capsys.readouterr().out.splitlines()[0])["tokens"][0] == "Ada"


@pytest.mark.parametrize("flags", [[], ["--paragraphs"]])
def test_a_model_of_whole_paragraphs_asks_for_them(
    output, trained, save, flags, monkeypatch, caplog
):
    model = dqg.load(trained, data={"context": "paragraphs"})
    monkeypatch.setattr(dqg, "load", lambda *_, **__: model)
    output("generate", trained, save({"context": TEXT, "answer": "1990"}), *flags)
    assert ("trained on whole paragraphs" in caplog.text) == (not flags)


def test_flags_give_one_example(output, run_dqg, trained, capsys):
    expected = dqg.load(trained).generate([TEXT, "It is in Oslo."], "Oslo", n_best=2)
    flags = ["--context", TEXT, "--context", "It is in Oslo.", "--answer", "Oslo"]
    (line,) = output("generate", trained, *flags, "--n-best=2", "--json")
    assert line["n_best"] == [{"prediction": q.text, "score": q.score} for q in expected]
    assert run_dqg("generate", trained, *flags) == 0
    assert capsys.readouterr().out == f"{expected[0].text}\t{expected[0].score:.3f}\n"


def test_each_context_can_have_a_title(output, trained):
    passages = [{"text": TEXT}, {"title": "Norvia", "text": "It is in Oslo."}]
    expected = dqg.load(trained).generate(passages, "Oslo")
    flags = ["--context", TEXT, "--title", "", "--context", "It is in Oslo.", "--title", "Norvia"]
    (line,) = output("generate", trained, *flags, "--answer", "Oslo", "--json")
    assert line == {"prediction": expected.text, "score": expected.score}


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--context a", "both --context and --answer"),
        ("--context a --context b --title c --answer d", "one --title for each --context"),
        ("file --answer b", "either a FILE"),
        ("absent.jsonl", "absent.jsonl: No such file"),
        ("file --column passage", "OURS=THEIRS"),
        ("--context a --answer b --paragraphs", "for a FILE"),
        ("--context a --answer b --device abacus", "no device 'abacus'"),
        ("--context a --answer b --device cuda:99", "no device 'cuda:99'"),
        ("--context a --answer b --parser absent", "parser 'absent'"),
    ],
)
def test_a_fault_is_one_line(run_dqg, trained, flags, named):
    error = run_dqg("generate", trained, *flags.split())
    assert named in error
    assert "\n" not in error


@pytest.mark.parametrize("kind", ["dp", "srl"])
def test_graph_prints_what_python_builds(output, tmp_path, kind):
    (tmp_path / "a.csv").write_text(f"Passage;answer\n{TEXT};1990\n")
    (line,) = output("graph", tmp_path / "a.csv", "--graph", kind, "--column", "context=passage")
    assert line == {"id": "1", **dqg.build_graph(TEXT, "1990", graph=kind).to_dict()}


def test_graph_takes_the_pronoun_and_order_settings(output, save):
    context = [{"title": "Norvia", "text": "It is in Oslo."}, {"text": "Ada founded Norvia."}]
    path = save({"context": context, "answer": "Oslo"})
    (default,) = output("graph", path)
    (paper,) = output("graph", path, "--pronouns", "replace", "--order", "given")
    assert " ".join(default["tokens"]) == "Ada founded Norvia . Norvia : It is in Oslo ."
    assert " ".join(paper["tokens"]) == "Norvia is in Oslo . Ada founded Norvia ."


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "dqg.cli"]
    result = subprocess.run([*command, "--help"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "generate" in result.stdout
    assert "typer" in imported
    assert not imported & {"torch", "spacy", "hydra", "numpy"}


@pytest.mark.slow
def test_output_is_utf8_in_any_locale_and_a_closed_pipe_is_quiet(save):
    path = save(*[{"context": f"東京 {TEXT}", "answer": "1990"}] * 600)
    command = [sys.executable, "-m", "dqg.cli", "graph", path]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        assert json.loads(process.stdout.readline())["tokens"][0] == "東京"
        process.stdout.close()
        errors = process.stderr.read().decode().lower()
    assert "pipe" not in errors
    assert "traceback" not in errors
