import gzip
import json
import re
from dataclasses import replace
from importlib.resources import files

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dqg.data.predictions import read_predictions
from dqg.errors import DqgError
from dqg.metrics.prediction import Prediction

CONTEXT = [{"title": "Zoë", "text": "Zoë sings."}, {"title": None, "text": "She is 30."}]
DATASET = [
    {"id": "a", "context": CONTEXT, "answer": "Zoë", "question": "Who sings?"},
    {"id": 7, "context": CONTEXT, "answer": 30, "question": "How old is she?"},
]
GENERATED = [{"id": "a", "prediction": "Who is it?", "score": -1}, {"id": "7", "prediction": ""}]
RUN = [row | line for row, line in zip(DATASET, GENERATED, strict=True)]
EXPECTED = [
    Prediction("Who is it?", "Who sings?", "a", "Zoë", ("Zoë sings.", "She is 30.")),
    Prediction("", "How old is she?", "7", "30", ("Zoë sings.", "She is 30.")),
]
RULE = "=" * 27
SGDQG = (
    f"<para>\tzoë sings .\n<gold>\twho sings ?\n<pred>\twho ?\n{RULE}\n"
    f"<para>\tit rains .\n<gold>\twhy ?\n<pred>\t\n{RULE}\n"
)
SAVED_AS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def as_text(content):
    if isinstance(content, str):
        return content
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)


@pytest.fixture
def read(tmp_path):
    """Reads predictions and references from files whose names say nothing of their format."""

    def read(*contents, save=lambda text: text.encode(errors="surrogateescape")):
        paths = [tmp_path / "predicted", tmp_path / "gold"][: len(contents)]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(save(as_text(content)))
        return read_predictions(*paths)

    return read


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ([RUN], EXPECTED),
        ([GENERATED, DATASET[::-1]], EXPECTED),
        (["Who is it?\n\n", DATASET], EXPECTED),
        (["\nZoë?\n", "Why?\nWho?"], [Prediction("", "Why?"), Prediction("Zoë?", "Who?")]),
        ([SGDQG], [Prediction("who ?", "who sings ?"), Prediction("", "why ?")]),
    ],
)
def test_each_format_is_read_however_it_was_saved(read, contents, expected, saved_as):
    assert read(*contents, save=SAVED_AS[saved_as]) == (expected, [])


def test_a_run_folder_stands_for_its_predictions(tmp_path):
    (tmp_path / "predictions.jsonl").write_text(as_text(RUN), encoding="utf-8")
    assert read_predictions(tmp_path) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", lambda table, path: table.to_csv(path, encoding="cp1252")),
        ("a.txt", lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16", index=False)),
        ("a.parquet", pd.DataFrame.to_parquet),
        ("a.json", pd.DataFrame.to_json),
        ("a.xlsx", pd.DataFrame.to_excel),
    ],
)
def test_both_files_may_be_tables(tmp_path, name, write):
    predicted, gold = tmp_path / f"predicted-{name}", tmp_path / f"gold-{name}"
    write(pd.DataFrame({"id": ["b", "a"], "prediction": ["Who is Zoë?", None]}), predicted)
    data = {"context": "Zoë sings.", "answer": "Zoë", "question": ["Why?", "Who sings?"]}
    write(pd.DataFrame({"id": ["a", "b"], **data, "level": "hard"}), gold)
    known = "Zoë", ("Zoë sings.",), {"level": "hard"}
    expected = [
        Prediction("Who is Zoë?", "Who sings?", "b", *known),
        Prediction("", "Why?", "a", *known),
    ]
    assert read_predictions(predicted, gold) == (expected, [])


def test_a_table_without_predictions_is_refused(tmp_path):
    (table := tmp_path / "gold.csv").write_text("context,answer,question\nAl sings.,Al,Who?\n")
    with pytest.raises(DqgError, match="needs a column named prediction"):
        read_predictions(table, table)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.text(" a?\t\x0b\x0c\x1c\x85\u2028"), min_size=1))
def test_only_a_line_end_starts_a_new_prediction(tmp_path_factory, lines):
    folder = tmp_path_factory.mktemp("text")
    (folder / "predicted").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    (folder / "gold").write_text("".join(f"{number}\n" for number in range(len(lines))))
    predictions, _ = read_predictions(folder / "predicted", folder / "gold")
    assert predictions == [Prediction(line.strip(), str(n)) for n, line in enumerate(lines)]


def test_a_failed_generation_is_scored_as_empty_and_noted(read):
    predictions, [note] = read([GENERATED[0], {"id": 7, "error": "too long"}], DATASET)
    assert predictions == EXPECTED
    assert note.startswith("Scored as empty, as generation failed: 1,") and note.endswith("line 2")


def test_a_record_that_neither_file_could_use_is_left_out_and_noted(read):
    predictions, [note] = read([*GENERATED, {"id": "x", "error": "bad"}], [{"id": "x"}, *DATASET])
    assert predictions == EXPECTED
    assert note.startswith("Left out") and note.endswith("line 3")


def test_an_unusable_reference_that_a_run_skipped_is_left_out_and_noted(read):
    predictions, [note] = read(RUN, [*DATASET, {"id": "x"}])
    assert predictions == EXPECTED
    assert note.startswith("Left out") and note.endswith("gold, record 3")


def test_a_repeated_id_is_joined_if_both_files_keep_one_order(read):
    predictions, _ = read(*([row | {"id": "a"} for row in rows] for rows in (GENERATED, DATASET)))
    assert predictions == [replace(expected, id="a") for expected in EXPECTED]


def test_a_run_numbers_a_repeated_id_as_its_references_then_do(read):
    run = [RUN[0], RUN[1] | {"id": "a#2"}]
    predictions, _ = read(run[::-1], [row | {"id": "a"} for row in DATASET])
    assert predictions == [replace(EXPECTED[1], id="a#2"), EXPECTED[0]]


def without_ids(rows):
    return [{key: value for key, value in row.items() if key != "id"} for row in rows]


SAMPLE = files("dqg.data") / "sample"
VALID, TEST = (
    without_ids(map(json.loads, (SAMPLE / f"{split}.jsonl").read_text().splitlines()))
    for split in ("valid", "test")
)


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("carried", ["answer", "context", "question"])
def test_what_a_prediction_carries_joins_it_or_refuses_the_file(read, carried, numbered):
    rows = list({row["answer"]: row for row in VALID}.values())[:4]
    lines = [
        {"prediction": row["question"], carried: row[carried]}
        | ({"id": number} if numbered else {})
        for number, row in enumerate(rows, 1)
    ]
    with pytest.raises(DqgError, match=f"predicted, line 1: its .*{carried} is not that of"):
        read(lines, TEST[:4])
    for references in (rows, rows[::-1]):
        predictions, notes = read(lines, references)
        assert [each.reference for each in predictions] == [row["question"] for row in rows]
        assert [each.answer for each in predictions] == [row["answer"] for row in rows]
        assert not notes


def test_answers_that_repeat_do_not_reorder_the_references(read):
    rows = [row | {"answer": answer} for row, answer in zip(VALID, "aab", strict=False)]
    lines = [{"prediction": "Who?", "answer": row["answer"]} for row in rows]
    assert len(read(lines, rows)[0]) == 3
    with pytest.raises(DqgError, match="its answer is not that of"):
        read(lines, rows[::-1])


@pytest.mark.parametrize("as_dataset", [False, True])
@pytest.mark.parametrize(
    ("references", "line"),
    [(TEST, "1"), (VALID[::-1], "1"), ([*VALID[:60], *VALID[61:], TEST[0]], r"5\d|6\d")],
    ids=["another split", "reversed", "a lost line"],
)
def test_plain_lines_must_resemble_their_references(read, tmp_path, references, line, as_dataset):
    def saved(rows):
        return rows if as_dataset else "".join(f"{row['question']}\n" for row in rows)

    # A weak system: every other word of the gold question.
    predicted = "".join(" ".join(row["question"].split()[::2]) + "\n" for row in VALID)
    assert len(read(predicted, saved(VALID))[0]) == len(VALID)
    with pytest.raises(DqgError, match=f"predicted, line ({line}): from about here.*--trust-order"):
        read(predicted, saved(references))
    trusted, _ = read_predictions(tmp_path / "predicted", tmp_path / "gold", trust_order=True)
    assert [each.reference for each in trusted] == [row["question"] for row in references]


def as_lines(rows):
    return "".join(f"{row['question']}\n" for row in rows)


def test_ids_on_one_side_only_do_not_vouch_for_the_order(read):
    lines = [{"id": f"q{n}", "prediction": row["question"]} for n, row in enumerate(VALID)]
    assert len(read(lines, as_lines(VALID))[0]) == len(VALID)
    with pytest.raises(DqgError, match="line 1: from about here"):
        read(lines, as_lines(TEST))


def test_numbers_are_real_ids_unless_they_are_row_numbers(read):
    def numbered(first):
        rows = [row | {"id": n} for n, row in enumerate(VALID, first)]
        return [{"id": row["id"], "prediction": f"Is it x{row['id']}?"} for row in rows], rows

    assert len(read(*numbered(1_000))[0]) == len(VALID)
    for first in (0, 1):
        with pytest.raises(DqgError, match="from about here"):
            read(*numbered(first))


@pytest.mark.parametrize("wrong", [range(50), range(50, 100), range(30, 70)], ids=str)
def test_a_stretch_of_wrong_references_is_found(read, wrong):
    rows = [{"question": f"Who met x{n} in y{n % 7}?"} for n in range(200)]
    references = [rows[n + 100 * (n in wrong)] for n in range(100)]
    with pytest.raises(DqgError, match="from about here") as error:
        read(as_lines(rows[:100]), as_lines(references))
    assert abs(int(re.search(r"line (\d+)", str(error.value))[1]) - wrong.start) <= 5


@pytest.mark.parametrize("failure", ["", "Who is it?"])
def test_a_stretch_in_which_a_system_fails_is_scored(read, failure):
    predicted = as_lines(VALID[:50]) + f"{failure}\n" * (len(VALID) - 50)
    assert len(read(predicted, as_lines(VALID))[0]) == len(VALID)


def test_predictions_alone_may_repeat_an_id_and_list_their_answer(read):
    predictions, _ = read([RUN[0] | {"answer": ["Zoë"]}] * 2)
    assert predictions == EXPECTED[:1] * 2


def test_a_system_that_always_asks_the_same_is_scored(read):
    assert len(read("Who founded it?\n" * len(VALID), VALID)[0]) == len(VALID)


@pytest.mark.parametrize("lines", [RUN[:1], RUN], ids=["left out by the run", "format 1"])
@pytest.mark.parametrize("with_references", [False, True])
def test_examples_that_a_run_was_trained_on_are_left_out(tmp_path, lines, with_references):
    data = {"valid": {"also_in_train": ["a"]}, "test": {"also_in_train": ["7"]}}
    (tmp_path / "predictions.jsonl").write_text(as_text(lines), encoding="utf-8")
    (tmp_path / "metrics.json").write_text(json.dumps({"val/bleu4": 1, "test/bleu4": 1}))
    (tmp_path / "data.json").write_text(json.dumps(data))
    (gold := tmp_path / "gold.jsonl").write_text(as_text(DATASET), encoding="utf-8")
    predictions, [note] = read_predictions(tmp_path, gold if with_references else None)
    assert predictions == EXPECTED[:1]
    assert note.endswith("was trained on them: 1")


@pytest.mark.parametrize(
    "references", ["Who sings?\nHow old is she?", [row | {"context": "Less."} for row in DATASET]]
)
def test_a_run_keeps_the_passages_that_its_model_read(read, references):
    assert read(RUN, references) == (EXPECTED, [])


def test_sg_dqgs_source_file_stands_for_its_dataset(tmp_path):
    node = {"type": "A", "pos": "NNP", "index": [0], "tag": 1, "ans": 1}
    graphs = json.dumps([{"text": "al sings .", "nodes": [node], "edges": [[""]]}])
    parts = {"tag.json": graphs, "src.txt": "al sings .", "ans.txt": "al", "tgt.txt": "who sings ?"}
    for name, text in (parts | {"out": "who ?"}).items():
        (tmp_path / f"valid.{name}").write_text(text)
    for references in ("valid.src.txt", "valid.tag.json", "valid.tgt.txt"):
        [prediction], _ = read_predictions(tmp_path / "valid.out", tmp_path / references)
        assert prediction.reference == "who sings ?"


@pytest.mark.parametrize(("scored", "noted"), [(["val"], 1), (["val", "test"], 0)])
def test_a_run_that_left_the_test_split_unread_says_so(tmp_path, scored, noted):
    (tmp_path / "predictions.jsonl").write_text(as_text(RUN), encoding="utf-8")
    (tmp_path / "metrics.json").write_text(json.dumps({f"{split}/bleu4": 1 for split in scored}))
    _, notes = read_predictions(tmp_path)
    assert ["holds the valid split" in note for note in notes] == [True] * noted


def test_sg_dqgs_file_keeps_its_own_gold_questions_and_says_so(read):
    predictions, [note] = read(SGDQG, "why ?\nwho sings ?\n")
    assert predictions == read(SGDQG)[0]
    assert "its own gold questions" in note


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([""], "predicted: there are no predictions"),
        ([[RUN[0], GENERATED[1]]], "predicted, line 2: there is no gold question"),
        (["Who?\n\n", "Why?\n"], "predicted has 2 predictions but .*gold has 1"),
        (["Who?\nWho?\n", "Why?\n\n"], "gold, line 2: no reference"),
        (["Who?\nZoë\udceb?\n", "a\nb\n"], "predicted, line 2: .*UTF-8"),
        (["who " * 1001, "Why?"], "predicted, line 1: .*over the limit"),
        ([DATASET], "predicted, line 1: prediction is missing"),
        ([[RUN[0] | {"prediction": ["Who?"]}]], "predicted, line 1: prediction must be text"),
        ([as_text(RUN)[:-9]], "predicted, line 2"),
        ([[*RUN, RUN[0]], DATASET], "predicted, line 3: the id 'a' was used before"),
        ([[GENERATED[0], {"prediction": "Who?"}], DATASET], "predicted, line 2: id is missing"),
        ([GENERATED, [*DATASET, DATASET[0]]], "gold, record 3: no prediction has the id 'a#2'"),
        ([GENERATED, DATASET[:1]], "predicted, line 2: the id '7' is not in .*gold"),
        ([GENERATED[:1], DATASET], "gold, record 2: no prediction has the id '7'"),
        (
            [GENERATED, [DATASET[0] | {"question": ""}, DATASET[1]]],
            "gold, line 1: question is missing",
        ),
        ([RUN, "How old is she?\nWho sings?"], "predicted, line 1: .* not that of .*gold, line 1"),
        ([SGDQG.replace("<gold>\twhy ?\n", "")], "predicted, line 6: .*begins with <gold>"),
        ([SGDQG.removesuffix(RULE + "\n")], "predicted, line 7: the file ends within"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, contents, message):
    with pytest.raises(DqgError, match=message):
        read(*contents)


def test_the_output_of_ask_is_scored_by_itself_but_other_data_is_not(tmp_path):
    line = {"id": "1", "question": "Where is her firm?", "answer": "Oslo", "context": ["A.", "B."]}
    (path := tmp_path / "asked.jsonl").write_text(json.dumps(line | {"bridge": "Norvia"}))
    (found,), (note,) = read_predictions(path)
    assert (found.text, found.reference, found.passages) == (line["question"], "", ("A.", "B."))
    assert "dqg ask" in note
    path.write_text(json.dumps(line | {"generated": "Where?"}))
    with pytest.raises(DqgError, match="prediction is missing"):
        read_predictions(path)


def test_questions_of_the_fast_mode_are_noted(tmp_path):
    (path := tmp_path / "fast.jsonl").write_text(as_text(line | {"fast": True} for line in RUN))
    (note,) = read_predictions(path)[1]
    assert "fast mode" in note
