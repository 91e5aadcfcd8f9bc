import json
import subprocess
import sys
from importlib.resources import files

import pytest
from typer import Typer
from typer.testing import CliRunner

from dqg.cli.score import score
from dqg.errors import DqgError
from dqg.metrics.content import score_content
from dqg.metrics.questions import TOKENIZER, score_questions

DATASET = files("dqg.data") / "sample" / "valid.jsonl"
ROWS = [json.loads(line) for line in DATASET.read_text().splitlines()]
ANSWERS, GOLD = ([row[field] for row in ROWS] for field in ("answer", "question"))
CONTEXTS = [[passage["text"] for passage in row["context"]] for row in ROWS]
COPIED = [f"What about {context[0]}?" for context in CONTEXTS]


def run(*arguments, meteor="--no-meteor"):
    app = Typer()
    app.command()(score)
    arguments = [*map(str, arguments), meteor, "--resamples=100"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.fixture
def save(tmp_path):
    def save(name, lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        return tmp_path / name

    return save


def run_lines(predictions):
    pairs = zip(ROWS, predictions, strict=True)
    return [json.dumps(row | {"prediction": text}) for row, text in pairs]


def test_a_run_gets_the_scores_that_training_logs(save):
    card = run(save("predictions.jsonl", run_lines(COPIED)).parent)
    logged = score_questions(COPIED, GOLD, meteor=False) | score_content(COPIED, ANSWERS, CONTEXTS)
    assert {name: card[name] for name in logged} == logged
    assert (card["examples"], card["tokenizer"]) == (len(ROWS), TOKENIZER)
    assert card["gold"] == score_content(GOLD, ANSWERS, CONTEXTS)
    assert card["intervals"].keys() == logged.keys() - {"distinct1", "distinct2"}
    assert all(low <= card[name] <= high for name, (low, high) in card["intervals"].items())
    yes_or_no = ANSWERS.count("yes") + ANSWERS.count("no")
    assert [note.split()[-1] for note in card["notes"]] == [str(yes_or_no)]


def test_text_files_get_no_scores_that_need_passages(save):
    card = run(save("predicted", ["a b", ""]), save("gold", ["a b", "c"]), "--tokenized")
    assert (card["rouge_l"], card["tokenizer"]) == (50, "none")
    assert not card.keys() & {"gives_answer", "multi_passage"}
    assert card["notes"] == ["Empty predictions, which are scored like any other: 1"]


def test_references_are_read_with_the_flags_that_generate_was_given(save):
    paragraphs = [["Al", ["Al sings."]], ["Bo", ["Bo dances."]]]
    record = {"text": paragraphs, "supporting_facts": [["Al", 0]], "answer": "Al", "question": "?"}
    paths = save("predicted", ["Who sings and dances?"]), save("gold", [json.dumps(record)])
    assert "multi_passage" not in run(*paths, "--column=context=text")
    assert run(*paths, "--column=context=text", "--paragraphs")["multi_passage"] == 100
    for files_given, message in ((paths[:1], "for REFERENCES"), (paths[:1] * 2, "per line")):
        with pytest.raises(DqgError, match=message):
            run(*files_given, "--paragraphs")


def test_a_better_system_wins_the_paired_test(save):
    card = run(save("good", GOLD), DATASET, "--against", save("copied", COPIED))
    assert card["bleu1"] == 100
    result = card["against"]["bleu1"]
    assert result["other"] == score_questions(COPIED, GOLD, meteor=False)["bleu1"]
    assert result["difference"] == pytest.approx(100 - result["other"])
    assert 0 < result["low"] < result["difference"] < result["high"]
    assert result["p"] < 0.05


def test_a_system_ties_with_itself_in_another_order(save):
    lines = run_lines(COPIED)
    card = run(save("one", lines), "--against", save("other", lines[::-1]))
    assert card["against"].keys() == card["intervals"].keys()
    for name, result in card["against"].items():
        assert result == {"other": card[name], "difference": 0, "low": 0, "high": 0, "p": 1}


@pytest.mark.parametrize(
    ("question", "flags", "note"),
    [
        ("who is it ?", [], "look tokenised"),
        ("who is it?", ["--tokenized"], "look like raw text"),
        ("Who is it ?", ["--tokenized"], "have capitals"),
    ],
)
def test_a_doubtful_choice_of_tokenized_is_noted(save, question, flags, note):
    path = save("questions", [question])
    assert [note in each for each in run(path, path, *flags)["notes"]] == [True, True]


def test_a_note_says_why_there_is_no_meteor(save, monkeypatch):
    monkeypatch.setenv("PATH", "")
    path = save("questions", ["Who?"])
    card = run(path, path, meteor="--meteor")
    assert "meteor" not in card
    assert card["notes"][0].startswith("METEOR needs")


def test_qa_scores_the_gold_questions_too(save, monkeypatch):
    known = dict(zip(GOLD, ANSWERS, strict=True))
    monkeypatch.setattr(
        "dqg.metrics.answering.SpanAnswerer", lambda _: lambda question, _: known.get(question, "")
    )
    card = run(save("copied", COPIED), DATASET, "--qa-model", "mine")
    assert (card["qa_em"], card["gold"]["qa_em"], card["qa_model"]) == (0, 100, "mine")


def test_qa_is_refused_without_passages(save):
    path = save("questions", ["Who?"])
    with pytest.raises(DqgError, match="needs passages and answers"):
        run(path, path, "--qa")


def test_importing_the_command_loads_nothing_heavy():
    code = "import sys, dqg.cli.score; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_without_gold_questions_the_other_scores_remain(save):
    unasked = [json.dumps({k: v for k, v in row.items() if k != "question"}) for row in ROWS]
    predicted, data = save("copied", COPIED), save("data.jsonl", unasked)
    card = run(predicted, data, "--against", save("gold", GOLD), "--by=answer_kind")
    expected = score_content(COPIED, ANSWERS, CONTEXTS)
    assert {name: card[name] for name in expected} == expected
    assert not card.keys() & {"bleu4", "rouge_l", "gold"}
    assert card["against"].keys() == card["intervals"].keys() == {"gives_answer", "multi_passage"}
    assert card["notes"][0].startswith("There are no gold questions")
    assert run(predicted)["distinct2"] == expected["distinct2"]


def test_a_slice_has_the_scores_of_a_file_of_its_examples(save):
    levels = ["easy"] * 30 + [None] + ["hard"] * (len(ROWS) - 31)
    rows = [row | {"Level": level} for row, level in zip(ROWS, levels, strict=True)]
    lines = [json.dumps(row | {"prediction": text}) for row, text in zip(rows, COPIED, strict=True)]
    other = save("good", run_lines(GOLD))
    by = run(save("run", lines), "--by", "level", "--against", other)["by"]
    assert {value: card["examples"] for value, card in by.items()} == {
        "hard": 69,
        "easy": 30,
        "(none)": 1,
    }
    alone = run(save("easy", lines[:30]))
    for name in by["easy"].keys() - {"intervals", "against"}:
        assert by["easy"][name] == pytest.approx(alone[name])
    low, high = by["easy"]["intervals"]["rouge_l"]
    assert low < alone["rouge_l"] < high
    assert by["(none)"]["intervals"] == {}
    against = by["easy"]["against"]["rouge_l"]
    assert against["other"] == pytest.approx(100)
    assert against["low"] < against["difference"] < against["high"] < 0

    data = save("data.jsonl", map(json.dumps, rows))
    joined = run(save("copied", COPIED), data, "--by=LEVEL")["by"]
    assert joined["easy"]["intervals"] == by["easy"]["intervals"]
    with pytest.raises(DqgError, match="no such column; they have level, answer_kind"):
        run(save("run", lines), "--by=kind")


def test_what_one_model_was_trained_on_is_left_out_of_the_comparison(save):
    save("metrics.json", [json.dumps({"test/bleu4": 1})])
    save("data.json", [json.dumps({"test": {"also_in_train": [ROWS[0]["id"]]}})])
    folder = save("predictions.jsonl", run_lines(COPIED)[1:]).parent
    assert run(save("good", GOLD), DATASET, "--against", folder)["examples"] == len(ROWS) - 1
