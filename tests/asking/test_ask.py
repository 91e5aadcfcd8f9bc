"""`dqg.ask` and `dqg ask`, from a folder to a file that dqg and `datasets` read."""

import json

import pytest

import dqg
from dqg.asking import pipeline
from dqg.asking.formats import read_html
from dqg.data.readers import read_examples
from experiments.asking import blind

WHERE = "The bank that Ada Reed founded is based in what?"


def reader(question, context):
    """It knows one answer, and finds the bridges."""
    return "Oslo" if question == WHERE else context


def test_a_kept_question_comes_with_its_evidence(scripted, folder):
    questions = dqg.ask(scripted, folder, reader=reader)
    (record,) = questions
    assert list(record) == ["id", "question", "answer", "bridge", "score", "context"]
    assert [record[key] for key in ("question", "answer", "bridge")] == [
        WHERE,
        "Oslo",
        "Norvia Bank",
    ]
    assert [(each["title"], each["source"], each["text"]) for each in record["context"]] == [
        ("Ada Reed", "reed.txt", "She founded Norvia Bank in 1990."),
        (
            "Norvia Bank",
            "firms/norvia.md",
            "**Norvia Bank** is a bank based in [Oslo](o.html).",
        ),
    ]
    summary = questions.summary
    assert (summary.documents, summary.kept) == (3, 1)
    assert f"1 kept, {summary.asked - 1} dropped" in str(summary)
    assert "answer_not_recovered" in str(summary)


def test_without_the_filter_every_chain_is_printed_with_its_reasons(scripted, folder):
    questions = dqg.ask(scripted, folder, reader=reader, filter=False)
    records = list(questions)
    assert len({record["id"] for record in records}) == questions.summary.asked > 3
    passed = [record for record in records if not record.pop("reasons")]
    assert passed == list(dqg.ask(scripted, folder, reader=reader))
    for passage in (passage for record in records for passage in record["context"]):
        path = folder / passage["source"]
        text = read_html(path).text if path.suffix == ".html" else path.read_text()
        assert text[passage["start"] : passage["end"]] == passage["text"]


def test_the_plan_has_the_clue_and_the_relation_but_not_the_answer(scripted, folder):
    list(dqg.ask(scripted, folder, reader=reader))
    graph, plan = next(each for each in scripted.plans if each[0].answer_tokens == ["Oslo"])
    planned = " ".join(graph.text(graph.nodes[number]) for number in plan)
    assert "based" in planned and "Oslo" not in planned and "Ada Reed" in planned


def test_questions_are_made_as_they_are_taken_and_count_stops_them(scripted, folder, monkeypatch):
    monkeypatch.setattr(pipeline, "BATCH_SIZE", 1)
    whole = list(dqg.ask(scripted, folder, reader=reader, filter=False))
    scripted.plans.clear()
    questions = dqg.ask(scripted, folder, reader=reader, filter=False, count=2)
    assert (next(questions), len(scripted.plans)) == (whole[0], 1)
    assert "Only" not in str(questions.summary)  # It was stopped, and did not run out.
    assert (list(questions), len(scripted.plans)) == (whole[1:2], 2)
    assert "Only" not in str(questions.summary)


def test_too_few_questions_come_with_the_cause(scripted, folder):
    def summary():
        questions = dqg.ask(scripted, folder, reader=reader, count=9)
        list(questions)
        return str(questions.summary)

    assert "Only 1 of 9 questions: the documents have no more chains" in summary()
    (folder / "reed.txt").unlink()
    assert "No questions: no two documents" in summary()
    (folder / "hale.html").unlink()
    assert "No questions: a question joins two documents" in summary()


def test_bad_arguments_are_refused(scripted, folder, make_model):
    with pytest.raises(dqg.DqgError, match="count must be"):
        dqg.ask(scripted, folder, count=0)
    with pytest.raises(dqg.DqgError, match=r"give that to dqg\.load"):
        dqg.ask(scripted, folder, device="cpu")
    with pytest.raises(dqg.DqgError, match="questions"):
        dqg.ask(make_model("task=selection"), folder, reader=reader)


@pytest.fixture
def asked(trained, folder, run_dqg, capsys, monkeypatch):
    monkeypatch.setattr(pipeline, "SpanAnswerer", lambda *_: reader)
    capsys.readouterr()
    assert run_dqg("ask", trained, folder, "--no-filter", "--count", 4) == 0
    (path := folder.parent / "asked.jsonl").write_text(capsys.readouterr().out)
    return path


def test_the_command_prints_what_dqg_reads_and_scores(asked, run_dqg, capsys, caplog):
    said = " ".join(record.getMessage() for record in caplog.get_records("setup"))
    assert "trained without plans" in said and "Documents: 3 read" in said
    examples = list(read_examples(asked, need_question=True))
    assert [len(example.passages) for example in examples] == [2] * 4
    assert run_dqg("score", asked) == 0
    assert "multi_passage" in capsys.readouterr().out


@pytest.mark.slow
def test_the_output_trains_and_loads_with_datasets(asked, train_run, tmp_path):
    from datasets import load_dataset

    rows = load_dataset("json", data_files=str(asked), split="train", cache_dir=tmp_path)
    assert rows.to_list() == list(map(json.loads, asked.read_text().splitlines()))
    run = train_run(f"data.train={asked}", "trainer.max_epochs=1")
    assert (run / "checkpoints" / "best.ckpt").is_file()


@pytest.mark.slow
def test_a_pretrained_model_asks_through_plans_in_the_fast_mode(make_model, pretrained, folder):
    model = make_model(*pretrained["bart"], "plans.share=0.5")
    model.fast = True
    first, second = (list(dqg.ask(model, folder, reader=reader, filter=False)) for _ in range(2))
    assert first == second and all(record["reasons"] for record in first) and len(first) > 3


def test_the_blind_sheet_hides_what_was_kept_and_scores_by_the_key(tmp_path, capsys):
    context = [{"title": "T", "text": "Text.", "source": "a.txt"}]
    record = {"answer": "A", "bridge": "B", "context": context}
    lines = (record | {"question": f"{n}?", "reasons": ["x"] * (n >= 10)} for n in range(20))
    output, items, key, labels = (tmp_path / name for name in ("news", "items", "key", "labels"))
    output.write_text("\n".join(map(json.dumps, lines)))
    blind.sheet(items, key, [output], kept=10, unfiltered=20)
    shown = list(map(json.loads, items.read_text().splitlines()))
    assert [list(item) for item in shown] == [["number", "passages", "question", "answer"]] * 20
    given = (item | dict.fromkeys(blind.CRITERIA, int(item["question"][:-1]) < 8) for item in shown)
    labels.write_text("\n".join(map(json.dumps, given)))
    blind.score(key, labels)
    printed = capsys.readouterr().out
    assert "kept: 8 of 10, 80% (49% to 94%)" in printed  # as in tables of Wilson's interval
    assert "unfiltered, news: 8 of 20, 40% (22% to 61%)" in printed
