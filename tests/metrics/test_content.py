import pytest

from dqg.metrics.content import distinct_ngrams, names_answer, passages_used, score_content

PASSAGES = ["Jaws is a film directed by Spielberg.", "Spielberg was born in Ohio."]


@pytest.mark.parametrize(
    ("question", "answer", "named"),
    [
        ("Was he born in OHIO?", "Ohio", True),
        ("Who was Ohio's governor?", "Ohio", True),
        ("who is sammy davis jr . ?", "Sammy Davis, Jr.", True),
        ("Which Beatles song is it?", "The Beatles", True),
        ("Which is older, Jaws or Alien?", "Jaws", True),
        ("Who is the Ohioan?", "Ohio", False),
        ("Is York new?", "New York", False),
        ("Which town has 3,000 people?", "3", False),
        ("Which vitamin is it?", "A", False),
        ("", "Ohio", False),
        ("Who bought AT&T?", "AT&amp;T", True),
        ("Who left Oslo?", "<i>Oslo</i>[2]", True),
        ("What opened in 1990?", "1990.0", True),
        ("What is rated 5.0?", "5.0", True),
        ("What is Web 2?", "Web 2.0", False),
    ],
)
def test_a_question_names_its_answer_only_in_whole_words_and_in_order(question, answer, named):
    assert names_answer(question, answer) is named


@pytest.mark.parametrize(
    ("question", "used"),
    [
        ("Where was the man who directs films born?", 2),
        ("Where was Spielberg born?", 1),
        ("Who is Spielberg?", 0),
        ("It was in a what by whom?", 0),
    ],
)
def test_a_passage_is_used_when_a_content_word_is_its_alone(question, used):
    assert passages_used(question, PASSAGES) == used


@pytest.mark.parametrize("place", ["Oslo.[2]", "<i>Oslo</i>.", "Oslo²", "Oslo<sup>2</sup>"])
def test_markup_and_footnote_marks_change_no_count(place):
    assert passages_used("Is Norvia in Oslo?", ["Norvia is a firm.", f"It is in {place}"]) == 2
    assert passages_used("Is Norvia number 2?", ["Norvia is a firm.", f"It is in {place}"]) == 1


def test_ngrams_are_counted_over_the_corpus_but_never_span_two_questions():
    scores = distinct_ngrams(["Who is it?", "who is he?", ""])
    assert scores == {"distinct1": 100 * 5 / 8, "distinct2": 100 * 5 / 6}


def test_shares_count_only_the_examples_that_they_apply_to():
    rows = [
        ("Was the maker of Jaws born in Ohio?", "Ohio", PASSAGES),
        ("Who directed Jaws?", "Spielberg", PASSAGES),
        ("Is no film by Spielberg good?", "No.", PASSAGES),
        ("Who directed Jaws?", "Spielberg", [PASSAGES[0], " "]),
        ("Who directed Jaws?", "Spielberg", PASSAGES[:1]),
    ]
    scores = score_content(*zip(*rows, strict=True))
    assert scores["gives_answer"] == 100 / 4
    assert scores["multi_passage"] == 100 / 3


def test_a_score_that_applies_to_no_example_is_left_out():
    assert score_content(["Why"], ["yes"], [PASSAGES[:1]]) == {"distinct1": 100}
