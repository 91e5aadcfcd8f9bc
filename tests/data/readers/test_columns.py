"""A record's other columns travel with its example."""

import datetime
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

GOOD = {"context": "Ada wrote it.", "answer": "Ada"}


def test_json_columns_keep_their_types(read):
    extra = {"level": "hard", "hops": 2, "score": 0.5, "seen": True, "tags": [{"a": -1}]}
    [example] = read([GOOD | {"id": "a", "question": "Who?", "title": "T"} | extra])
    assert json.dumps(example.columns) == json.dumps(extra)


def test_what_strict_json_lacks_becomes_null_or_text(read):
    [example] = read(
        '{"context": "A.", "answer": "a", "x": NaN, "y": [-Infinity, 1e999], "z": "\\ud83d", '
        f'"twice": 1, "twice": 2, "long": {"9" * 5000}}}'
    )
    expected = {"x": None, "y": [None, None], "z": "\ufffd", "twice": None, "long": "9" * 5000}
    assert example.columns == expected


def test_typed_columns_become_json(read, tmp_path):
    extra = {"day": datetime.date(2024, 1, 31), "raw": b"\xff\0", "x": float("nan")}
    row = GOOD | extra | {"price": Decimal("1.50")}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
    [example] = read(tmp_path / "a.parquet")
    assert example.columns == {"day": "2024-01-31", "raw": "_wA=", "x": None, "price": "1.50"}


def test_renamed_columns_and_the_row_index_are_left_out(read):
    [example] = read(",Text,answer,Level,note\n0,A.,a,007 ,\n", columns={"context": "text"})
    assert example.columns == {"level": "007", "note": None}


def test_a_title_that_no_passage_takes_is_kept(read):
    assert read([GOOD | {"context": ["A.", "B."], "title": "T"}])[0].columns == {"title": "T"}


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("hotpot_official.json", {"type", "level"}),
        ("hotpot_hub.parquet", {"type", "level"}),
        ("2wiki.jsonl", {"type", "evidences"}),
        ("musique.jsonl", {"question_decomposition", "answer_aliases"}),
        ("squad.json", set()),
        ("sg-dqg/valid.tag.json", set()),
    ],
)
def test_real_samples(read, formats, name, columns):
    assert read(formats / name)[0].columns.keys() == columns
