"""A long context gives what the same model makes of its chain's sentences alone."""

import json
import logging
from dataclasses import replace

import pytest

import dqg
from dqg.runs import checkpoint

SCHOOL = [
    "Norvia University is a public university in Oslo.",
    " It has a large library.",
    " It was founded in 1755 by Tom Hale.",
]
POET = ["Anna Berg is a poet.", " She likes long walks.", " She taught at Norvia University."]
TITLES, ANSWER = ("Norvia University", "Anna Berg"), "1755"
LONG = [
    {"title": title, "text": " \n" + "".join(sentences)}
    for title, sentences in zip(TITLES, (SCHOOL, POET), strict=True)
]


def only(read):
    texts = (" ".join(each.text for each in read if each.passage == at) for at in (0, 1))
    return [{"title": title, "text": text} for title, text in zip(TITLES, texts, strict=True)]


@pytest.fixture(scope="module")
def model(trained):
    return dqg.load(trained)


def test_generate_reads_the_chain_and_says_so(model, caplog):
    with caplog.at_level(logging.WARNING):
        question = model.generate(LONG, ANSWER)
    assert SCHOOL[2].strip() in caplog.text
    assert "long_input=whole" in caplog.text
    for passage, start, end, text in question.read:
        assert LONG[passage]["text"][start:end] == text
    assert "library" not in str(question.read)
    short = model.generate(only(question.read), ANSWER)
    assert short == replace(question, read=None)


def test_some_models_read_everything(trained, model, make_model, tmp_path):
    assert dqg.load(trained, long_input="whole").generate(LONG, ANSWER).read is None
    assert (
        make_model("data=files", "data.train=any", "data.context=paragraphs")
        .generate(LONG, ANSWER)
        .read
        is None
    )
    # The size of the training examples tells, whatever the settings call them.
    nodes = json.loads((trained / "data.json").read_text())["train"]["nodes"]
    assert checkpoint.load(trained / "checkpoints/best.ckpt")["dqg"]["training_nodes"] == nodes
    replace(model, training_nodes=55.0).save(tmp_path / "long.ckpt")
    assert dqg.load(tmp_path / "long.ckpt").generate(LONG, ANSWER).read is None


def test_explanations_are_of_the_same_sentences_and_point_into_the_context(model):
    question = model.generate(LONG, ANSWER)
    why = model.explain(LONG, ANSWER, explainer="occlusion")
    assert (why.question, why.read) == (question.text, question.read)
    assert why.words["start"].isna().tolist() == why.graph.title_mask
    for word in why.words.dropna().itertuples():
        assert LONG[word.passage]["text"][word.start : word.end] == word.word
    contrast = model.what_if(LONG, ANSWER, occlude="founded")
    assert contrast.question_before == question.text
    assert SCHOOL[2].strip() in contrast.notes[-1]


def test_named_phrases_are_read(model, make_model):
    assert "library" in model.what_if(LONG, ANSWER, occlude="library").notes[-1]
    question = make_model("plans.share=0.5").generate(LONG, ANSWER, through=["long walks"])
    assert question.through == ("long walks",)
    assert POET[1].strip() in [each.text for each in question.read]


def test_the_commands_agree_with_python(trained, model, run_dqg, tmp_path, capsys):
    record = {
        "context": list(zip(TITLES, (SCHOOL, POET), strict=True)),
        "supporting_facts": [[TITLES[0], 2], [TITLES[1], 2]],
        "answer": ANSWER,
        "question": "When was the university where Anna Berg taught founded?",
    }
    (file := tmp_path / "long.jsonl").write_text(json.dumps(record))
    question = model.generate([each | {"text": each["text"].strip()} for each in LONG], ANSWER)
    expected = question.text, [each._asdict() for each in question.read]

    def generated(*flags):
        assert run_dqg("generate", trained, file, "--paragraphs", *flags) == 0
        return json.loads(capsys.readouterr().out.splitlines()[-1])

    def evaluated(name, *overrides):
        data = f"data.test={file}", "data.context=paragraphs", f"hydra.run.dir={tmp_path / name}"
        assert run_dqg("evaluate", f"checkpoint={trained}", *data, *overrides) == 0
        return json.loads((tmp_path / name / "predictions.jsonl").read_text())

    for line in (generated(), evaluated("chain")):
        assert (line["prediction"], line["read"]) == expected
    assert "read" not in generated("--long-input", "whole")
    assert "read" not in evaluated("whole", "long_input=whole")
