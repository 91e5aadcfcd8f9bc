import json
import re

import pytest

from experiments.sample.__main__ import FOLDER, SIZES, write_sample


@pytest.fixture(scope="module")
def splits():
    return {
        split: [json.loads(line) for line in (FOLDER / f"{split}.jsonl").read_text().splitlines()]
        for split in SIZES
    }


@pytest.fixture(scope="module")
def rows(splits):
    return [row for split in splits.values() for row in split]


def titles(rows):
    return [passage["title"] for row in rows for passage in row["context"]]


def test_the_bundled_files_are_what_the_script_writes(tmp_path):
    write_sample(tmp_path)
    for split in SIZES:
        assert (tmp_path / f"{split}.jsonl").read_text() == (FOLDER / f"{split}.jsonl").read_text()


def test_no_example_occurs_twice(rows):
    assert len({row["id"] for row in rows}) == len(rows)
    assert len({frozenset(titles([row])) for row in rows}) == len(rows)


@pytest.mark.parametrize("split", ["valid", "test"])
def test_held_out_entities_are_mostly_unseen(splits, split):
    seen, held_out = set(titles(splits["train"])), titles(splits[split])
    assert sum(title in seen for title in held_out) < 0.1 * len(held_out)


def test_a_bridge_question_names_one_passage_and_is_answered_by_the_other(rows):
    bridges = [row for row in rows if not re.search(" both | first, ", row["question"])]
    assert len(bridges) > len(rows) / 2
    for row in bridges:
        [named] = [passage for passage in row["context"] if passage["title"] in row["question"]]
        [hidden] = [passage for passage in row["context"] if passage is not named]
        assert hidden["title"] in named["text"]
        assert row["answer"] in hidden["text"]
        assert row["answer"] not in named["text"]


def test_which_came_first_is_answered_by_the_earlier_year(rows):
    comparisons = [row for row in rows if " first, " in row["question"]]
    assert comparisons
    for row in comparisons:
        earlier = min(row["context"], key=lambda passage: re.findall(r"\d{4}", passage["text"]))
        assert row["answer"] == earlier["title"]


def test_both_is_answered_yes_only_when_both_passages_say_so(rows):
    comparisons = [row for row in rows if " both " in row["question"]]
    assert {row["answer"] for row in comparisons} == {"yes", "no"}
    for row in comparisons:
        trait = row["question"].split()[-2]
        shared = all(f" {trait} " in passage["text"] for passage in row["context"])
        assert row["answer"] == ("yes" if shared else "no")
