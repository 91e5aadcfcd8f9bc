import numpy as np
import pytest
import torch
from torchmetrics.functional.classification import binary_average_precision

from dqg.metrics.questions import score_questions
from dqg.metrics.slices import slice_table
from dqg.metrics.slicing import answer_kind, slice_by

KINDS = {
    "yes/no": ["yes", "No."],
    "date": ["1990", "3 May 1990", "March 3rd, 2001", "the 1980s", "19th century", "1939 to 1945"],
    "number": ["30", "3,677 seated", "about 2.5 million", "twenty-two", "12th"],
    "name": ["Ada Reed", "the Bank of England", "2 Fast 2 Furious", "One Direction", "May Sarton"],
    "phrase": ["film director", "American rock band", "over the hill", "?"],
}


@pytest.mark.parametrize("kind", KINDS)
def test_kinds_of_answer(kind):
    assert {answer: answer_kind(answer) for answer in KINDS[kind]} == dict.fromkeys(
        KINDS[kind], kind
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([10, "2", None, 2, True, ""], {"2": 2, "10": 1, "true": 1, "(none)": 2}),
        ([*range(1, 9), None], {"1 to 2": 2, "3 to 4": 2, "5 to 6": 2, "7 to 8": 2, "(none)": 1}),
        ([0] * 20 + [1, 2, 3, 4], {"0": 20, "1 to 4": 4}),
        (list("abbcccddddef"), {"d": 4, "c": 3, "b": 2, "(other)": 3}),
    ],
)
def test_every_example_is_in_one_slice(values, expected):
    slices = slice_by(values, most=4)
    assert [(name, len(found)) for name, found in slices.items()] == list(expected.items())
    assert sorted(np.concatenate(list(slices.values()))) == list(range(len(values)))


@pytest.fixture
def lines():
    random = np.random.default_rng(0)
    return [
        {
            "id": str(n),
            "context": [{"title": None, "text": "word " * 30}] * (1 + n % 2),
            "answer": "yes" if n < 10 else "Ada",
            "question": "who wrote the first program ?",
            "prediction": " ".join(["who", "wrote", "the", "first", "book", "?"][: 2 + n % 5]),
            "score": -1.0,
            "selection": random.random(6).round(4).tolist(),
            "level": "hard" if n % 3 else "easy",
            "url": f"page-{n}",
            "facts": [n % 2],
        }
        for n in range(60)
    ]


def test_a_runs_table_scores_each_slice_of_each_useful_column(lines):
    relevant = np.random.default_rng(1).random((60, 6)) < 0.4
    table = slice_table(lines, relevant.astype(int).tolist())
    sizes = table.groupby(["by", "value"], sort=False)["examples"].first()
    assert sizes.to_dict() == {
        ("answer_kind", "name"): 50,
        ("answer_kind", "yes/no"): 10,
        ("context_length", "0 to 49"): 30,
        ("context_length", "50 to 74"): 30,
        ("passage_count", "1"): 30,
        ("passage_count", "2"): 30,
        ("level", "hard"): 40,
        ("level", "easy"): 20,
    }
    easy = table.query("value == 'easy'").set_index("metric")["score"]
    written, gold = ([line[key] for line in lines[::3]] for key in ("prediction", "question"))
    assert easy["bleu4"] == pytest.approx(score_questions(written, gold, meteor=False)["bleu4"])
    chances = torch.tensor([line["selection"] for line in lines[::3]])
    precision = binary_average_precision(chances, torch.tensor(relevant[::3]).long())
    assert easy["selection_ap"] == pytest.approx(100 * precision.item(), abs=1e-3)
    assert table["score"].between(table["score_low"], table["score_high"]).all()
    assert "gives_answer" not in set(table.query("value == 'yes/no'")["metric"])


def test_a_run_that_only_selects_has_only_selection_scores(lines):
    lines = [{key: line[key] for key in line.keys() - {"prediction"}} for line in lines[:1]]
    table = slice_table(lines, [[1, 0, 0, 1, 0, 0]])
    assert set(table["metric"]) == {"selection_ap", "selection_f1"}
    assert table["score_low"].isna().all()
    assert slice_table(lines).empty
