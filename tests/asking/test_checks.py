import pytest

from dqg.asking.checks import Checker
from dqg.asking.describing import as_sentence
from dqg.asking.joining import find_chains
from dqg.asking.writing import Draft
from dqg.model.questions import Question

GOOD = "Where is the bank that Ada Reed founded based?"


@pytest.fixture(scope="module")
def corpus(corpus_of):
    return corpus_of("Ada Reed founded Norvia Bank.", "Norvia Bank is based in Oslo near a port.")


def draft(corpus, *questions, answer="Oslo"):
    chain = next(chain for chain in find_chains(corpus, 0) if chain.answer == answer)
    candidates = [Question(text, -1.0, []) for text in questions]
    return Draft(chain, chain.description, as_sentence(*chain.asked, chain.description), candidates)


def reader(question, context):
    return "Norvia Bank" if question.startswith("What is the bank") else "in Oslo"


@pytest.mark.parametrize(
    ("question", "reasons"),
    [
        (GOOD, []),
        ("The bank that Ada Reed founded is based in which city?", []),
        ("Where is the bank that Ada Reed founded based", ["not_a_question"]),
        ("The bank that Ada Reed founded is based?", ["not_a_question"]),
        ("", ["not_a_question", "one_passage"]),
        ("Where in Oslo is the bank that Ada Reed founded based?", ["names_answer"]),
        ("Where is Norvia Bank based?", ["names_bridge", "one_passage"]),
        ("Where is the bank that Ada Read founded based?", ["misspelt_name", "one_passage"]),
        ("Where is the bank based?", ["one_passage"]),
        ("Where is the bank that Ada Reed founded no longer based?", ["unfaithful"]),
        ("Which river is the bank that Ada Reed founded based in?", ["unfaithful"]),
    ],
)
def test_each_flaw_has_its_reason(corpus, question, reasons):
    assert Checker(corpus, reader).flaws(question, draft(corpus)) == reasons


@pytest.mark.parametrize(
    ("question", "reasons"),
    [
        ("Who founded the bank that is based in Oslo?", []),
        ("Who founded the bank based in Oslo?", []),
        ("Who was founded by the bank that is based in Oslo?", ["unfaithful"]),
    ],
)
def test_the_bridge_must_keep_its_part(corpus, question, reasons):
    assert Checker(corpus, reader).flaws(question, draft(corpus, answer="Ada Reed")) == reasons


def test_the_first_sound_candidate_is_kept_and_the_next_like_it_is_a_duplicate(corpus):
    checker = Checker(corpus, reader)
    question, reasons = checker.choose(draft(corpus, "Where is Norvia Bank based?", GOOD), False)
    assert (question.text, reasons) == (GOOD, [])
    again = draft(corpus, "In which city is the bank that Ada Reed founded based?")
    assert checker.choose(again, False)[1] == ["near_duplicate"]


@pytest.mark.parametrize(
    ("found", "reasons"),
    [
        ("a port", ["answer_not_recovered", "bridge_not_recovered"]),
        ("Norvia Bank is based in Oslo", ["answer_not_recovered"]),
        ("Oslo", ["bridge_not_recovered"]),
    ],
)
def test_the_reader_must_find_the_answer_and_the_bridge(corpus, found, reasons):
    checker = Checker(corpus, lambda *_: found)
    assert checker.choose(draft(corpus, GOOD), False)[1] == reasons
    assert "near_duplicate" not in checker.choose(draft(corpus, GOOD), False)[1]


def test_a_reader_that_stops_at_the_bridge_is_asked_the_second_hop(corpus):
    def one_hop(question, context):
        return "Oslo" if question == "Where is Norvia Bank based?" else "Norvia Bank"

    assert Checker(corpus, one_hop).choose(draft(corpus, GOOD), False)[1] == []
