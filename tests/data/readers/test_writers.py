"""Files made by pandas, openpyxl and `datasets` give the same examples as clean JSON Lines."""

import datetime
import io
import json

import datasets
import numpy as np
import openpyxl
import pandas as pd
import pytest

from dqg.data.readers import BadRecord, files_read, is_dataset, read_records
from dqg.errors import DqgError
from dqg.graphs.example import Passage

TEXTS = ["Zoë’s \"Blue\" isn't 'red' \\ [1], €5.", "It sold\n1,250. " + "More words. " * 9]
# Over ten rows, as an index that is sorted as text would put row 10 before row 2.
BASE = [{"id": f"r{n}", "question": f"Who is {n}?", "level": "hard"} for n in range(12)]
LAYOUTS = {
    "text": {"context": TEXTS[0], "answer": "007"},
    "texts": {"context": TEXTS, "answer": ["Zoë"]},
    "titled": {"context": [{"title": "T", "text": text} for text in TEXTS], "answer": "NA"},
    "hotpot": {
        "context": {"title": ["T", "U"], "sentences": [TEXTS, TEXTS[::-1]]},
        "supporting_facts": {"title": ["T", "U"], "sent_id": [0, 1]},
        "answer": "Zoë",
    },
    "squad": {"context": TEXTS[0], "answers": {"text": ["Zoë", "Blue"], "answer_start": [0, 7]}},
    "musique": {
        "paragraphs": [{"paragraph_text": text, "is_supporting": True} for text in TEXTS],
        "answer": "Zoë",
    },
}


def with_arrays(rows):
    return pd.read_parquet(io.BytesIO(pd.DataFrame(rows).to_parquet()))


def read_back(rows):
    return pd.read_csv(io.StringIO(pd.DataFrame(rows).to_csv()), dtype=str, keep_default_na=False)


WRITERS = {
    "csv": lambda rows, path: pd.DataFrame(rows).to_csv(path),
    "csv of arrays": lambda rows, path: with_arrays(rows).to_csv(path),
    "Excel's csv": lambda rows, path: pd.DataFrame(rows).to_csv(path, sep=";", encoding="cp1252"),
    "Unicode text": lambda rows, path: pd.DataFrame(rows).to_csv(path, sep="\t", encoding="utf-16"),
    "xlsx": lambda rows, path: pd.DataFrame(rows).to_excel(path, startrow=2, startcol=1),
    "json": lambda rows, path: pd.DataFrame(rows).to_json(path),
    "json from csv": lambda rows, path: read_back(rows).to_json(path),
    "parquet": lambda rows, path: pd.DataFrame(rows).to_parquet(path, index=True),
    "indented json": lambda rows, path: pd.DataFrame(rows).to_json(path, indent=2),
    "wrapped": lambda rows, path: pd.DataFrame(rows).to_json(path, orient="table", index=False),
    "datasets' csv": lambda rows, path: datasets.Dataset.from_list(rows).to_csv(path),
    "folder": lambda rows, path: datasets.Dataset.from_list(rows).save_to_disk(path, num_shards=3),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_writer_gives_the_clean_files_examples(read, tmp_path, layout, writer):
    rows = [row | LAYOUTS[layout] for row in BASE]
    path = tmp_path / ("a.xlsx" if writer == "xlsx" else "a.txt")
    WRITERS[writer](rows, path)
    examples = read(path)
    assert examples == read(rows) and [example.id for example in examples[-2:]] == ["r10", "r11"]
    assert examples[0].columns == {"level": "hard"}
    assert is_dataset(path) and all(file.is_file() for file in files_read(path))


def test_lines_of_questions_are_no_dataset(write):
    assert not is_dataset(write('"Blue" is whose song?\nWhat context, answer me?\n'))


def test_other_records_are_found_by_their_own_columns(write):
    [record] = read_records(write("Run 1\nid;Prediction\n7;Who?\n"), needed=("prediction",))
    assert record.fields == {"id": "7", "prediction": "Who?"}


def as_csv(context):
    return pd.DataFrame({"context": [context], "answer": "a"}).to_csv()


@pytest.mark.parametrize(
    ("context", "texts"),
    [
        (json.dumps(TEXTS), TEXTS),
        (tuple(TEXTS), TEXTS),
        (("One.",), ["One."]),
        (np.array(TEXTS), TEXTS),
        (list(np.array(TEXTS)), TEXTS),
        (({"text": "A.", "title": float("nan")},), ["A."]),
        ([None, "A."], ["", "A."]),
    ],
)
def test_a_list_in_a_cell_is_read_in_any_spelling(read, context, texts):
    assert read(as_csv(context))[0].passages == tuple(Passage(text.strip()) for text in texts)


def test_hotpots_pairs_may_be_tuples(read):
    row = {"context": [("T", ("A.", "B."))], "supporting_facts": [("T", np.int64(1))], "answer": 1}
    assert read(pd.DataFrame([row]).to_csv())[0].passages == (Passage("B.", "T"),)


@pytest.mark.parametrize(
    "context",
    [
        np.array(["A."] * 1_001),
        "['One.', 'Two, which was cu",
        "['A.', open('b')]",
        "[{'text': 'A.'}, {'te",
        "[" * 1_000 + "'A.'" + "]" * 1_000,
    ],
    ids=range(5),
)
def test_a_list_that_cannot_be_read_is_never_prose(read, context):
    [bad] = read(as_csv(context))
    assert "line 2: context looks like a list" in bad.message


@pytest.mark.parametrize(
    "text",
    [
        '("Blue") is a song (1999)',
        "[1] It is [sic]",
        "(It is.)",
        '("Blue", in Zoë\'s words) is a song (1965)',
        '("Blue", "Red") are songs',
        '["Blue"] is a song.[1]',
    ],
)
def test_prose_in_brackets_stays_prose(read, text):
    for content in (as_csv(text), [{"context": text, "answer": "a"}]):
        assert read(content)[0].passages == (Passage(text),)


@pytest.mark.parametrize("answer", [[1990], (1990,), np.array([1990, 1990]), [np.int64(1990)]])
def test_a_number_or_a_question_may_be_in_a_list(read, answer):
    row = {"context": "In 1990.", "answer": answer, "question": ["When?"]}
    [example] = read(pd.DataFrame([row]).to_csv())
    assert (example.answer, example.question) == ("1990", "When?")


@pytest.mark.parametrize("answer", ["[0, 1]", '["a", "b"]', "[]"])
def test_an_answer_that_the_passage_spells_as_a_list_stays_text(read, answer):
    rows = [{"context": ["It runs.", f"It returns {answer}."], "answer": answer}]
    assert read(rows)[0].answer == read(pd.DataFrame(rows).to_csv())[0].answer == answer


@pytest.fixture
def workbook(tmp_path):
    def save(*sheets, number_format=None):
        book = openpyxl.Workbook()  # Its own first sheet stays empty.
        for rows in sheets:
            sheet = book.create_sheet()
            for row in rows:
                sheet.append(row)
            if number_format:
                sheet["B2"].number_format = number_format
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


HEADER = ["context", "answer", "question"]


def test_a_workbooks_typed_cells_become_text(read, workbook):
    answers = [1990, 1.5, datetime.date(2024, 1, 31), "a_x000D_b"]
    examples = read(workbook([HEADER, [], *(["A.", answer] for answer in answers)]))
    assert [example.answer for example in examples] == ["1990", "1.5", "2024-01-31", "a\rb"]


@pytest.mark.parametrize(
    ("row", "number_format", "message"),
    [
        (["A.", 0.5], "0%", "answer is stored as 0.5 but shown in the format 0%"),
        (["A.", datetime.date(2024, 5, 1)], "mmm-yy", "answer is stored as 2024-05-01"),
        (["A.", "#NAME?"], None, "answer holds Excel's error #NAME?"),
        (["word " * 7_000, "a"], None, "context was cut at Excel's 32,767 characters"),
    ],
    ids=range(4),
)
def test_a_cell_that_excel_altered_is_refused(read, workbook, row, number_format, message):
    [bad] = read(workbook([HEADER, row], number_format=number_format))
    assert isinstance(bad, BadRecord) and f"row 2: {message}" in bad.message


def test_a_workbook_needs_exactly_one_sheet_of_examples(read, workbook):
    with pytest.raises(DqgError, match="several sheets hold examples"):
        read(workbook([HEADER, ["A.", "a"]], [HEADER, ["B.", "b"]]))
    with pytest.raises(DqgError, match="no sheet is a table with the columns context, answer"):
        read(workbook([["text", "answer"]]))


def test_a_folder_of_several_splits_says_which_to_name(read, tmp_path):
    rows = datasets.Dataset.from_list([LAYOUTS["text"]])
    datasets.DatasetDict(train=rows).save_to_disk(tmp_path / "one")
    datasets.DatasetDict(train=rows, test=rows).save_to_disk(tmp_path / "two")
    assert read(tmp_path / "one") == read(tmp_path / "two/test") == read([LAYOUTS["text"]])
    with pytest.raises(DqgError, match=r"has the splits train, test; name .*two.test"):
        read(tmp_path / "two")


def test_a_shard_that_was_cut_short_is_refused(read, tmp_path):
    datasets.Dataset.from_list([LAYOUTS["text"]]).save_to_disk(tmp_path / "a")
    [shard] = files_read(tmp_path / "a")
    shard.write_bytes(shard.read_bytes()[:-30])
    with pytest.raises(DqgError, match="Arrow file is damaged"):
        read(tmp_path / "a")
