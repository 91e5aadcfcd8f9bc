import pytest

from dqg.errors import DqgError
from dqg.metrics.prediction import Prediction, align

SYSTEM = [
    Prediction("", "Who's he?", "a"),
    Prediction("", "Why?", "b"),
    Prediction("", "Why?", "c"),
]


def test_ids_pair_examples_that_share_a_gold_question():
    assert align(SYSTEM[::-1], SYSTEM) == SYSTEM


def test_without_ids_gold_questions_pair_them_however_tokenised():
    other = [Prediction("b", "why ?"), Prediction("c", "why ?"), Prediction("a", "who 's he ?")]
    assert [prediction.text for prediction in align(other, SYSTEM)] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (SYSTEM[:2], "has 3 and the other 2"),
        ([*SYSTEM[:2], Prediction("", "Why?", "d")], "the id 'c'"),
        ([*SYSTEM[:2], Prediction("", "When?", "c")], "the gold question 'Why"),
        ([Prediction("", text) for text in ("Who's he?", "Who's he?", "Why?")], "question 'Why"),
    ],
)
def test_systems_must_cover_the_same_examples(other, message):
    with pytest.raises(DqgError, match=message):
        align(other, SYSTEM)
