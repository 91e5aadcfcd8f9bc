import numpy as np
import pytest

from dqg.data.readers import BadRecord, ReadOptions, parse_example
from dqg.errors import DqgError
from dqg.graphs.example import Example, Frame, Passage

GOOD = {"context": "Ada wrote it.", "answer": "Ada"}


@pytest.mark.parametrize(
    ("context", "passages"),
    [
        (" Ada wrote. ", [Passage("Ada wrote.")]),
        (["One.", "", None], [Passage("One."), Passage(""), Passage("")]),
        ([{"Title": 1984, "TEXT": "One."}, "Two."], [Passage("One.", "1984"), Passage("Two.")]),
        ({"title": "T", "text": "One."}, [Passage("One.", "T")]),
    ],
)
def test_files_and_callers_give_the_same_example(read, context, passages):
    expected = Example("1", tuple(passages), "Ada", "Who?")
    assert read([{"context": context, "answer": "Ada", "question": "Who?"}]) == [expected]
    assert parse_example(context, "Ada", "Who?") == expected


@pytest.mark.parametrize("spelling", ["1.50", "1e5", "-0", "9" * 5000, "true"], ids=lambda s: s[:5])
def test_a_json_number_keeps_its_spelling(read, spelling):
    [example] = read(f'{{"id": 7, "context": "Text.", "answer": {spelling}}}')
    assert (example.id, example.answer, type(example.answer)) == ("7", spelling, str)


def test_a_record_without_an_id_gets_its_number(read):
    items = read([GOOD, {"answer": "x"}, GOOD | {"id": "c"}, GOOD | {"id": None}])
    assert [item.id for item in items] == ["1", "2", "c", "4"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": None}, "answer is empty"),
        ({"answer": float("nan")}, "answer is empty"),
        ({"answer": [["a"]]}, "answer must be text or a number"),
        ({"answer": []}, "answer is empty"),
        ({"context": [" ", "\u200b\0"]}, "context is empty"),
        ({"context": 42}, "context must be text"),
        ({"context": ["a", {"title": "b"}]}, "context[1].text is missing"),
        ({"question": {}}, "question must be text"),
        ({"context": "half \ud83d"}, "context has a stray byte or half a surrogate pair"),
        ({"context": "a " * 20_001}, "context has 20,001 words, over the limit of 20,000"),
        ({"context": "a" * 300_001}, "context has 300,001 characters, over the limit of 300,000"),
        ({"context": ["a"] * 1_001}, "context is over the limit of 1,000 entries"),
        ({"question": "a " * 1_001}, "question has 1,001 words, over the limit of 1,000"),
    ],
)
def test_a_fault_names_file_line_and_field_and_spoils_one_record(write, read, change, message):
    path = write([GOOD, GOOD | change | {"id": "x"}, GOOD])
    before, bad, after = read(path)
    assert isinstance(before, Example) and isinstance(after, Example)
    assert bad.id == "x" and bad.message.startswith(f"{path}, line 2: {message}")
    with pytest.raises(DqgError) as refusal:
        parse_example(**GOOD | change)
    assert str(refusal.value).startswith(message)


def test_an_array_of_passages_is_a_list():
    passages = [{"title": "Ada", "text": "She wrote it."}, {"title": None, "text": "It sold."}]
    assert parse_example(np.array(passages), "Ada") == parse_example(passages, "Ada")


def test_an_answer_may_come_in_a_list(read):
    answers = [["Ada"], ["Ada", "Ada"], ["Ada", "Lovelace"]]
    one, same, notice, first = read([GOOD | {"answer": each} for each in answers])
    assert one.answer == same.answer == first.answer == "Ada"
    assert notice.message.endswith("line 3: answer lists 2 answers, and the first was taken")
    assert parse_example("Ada wrote it.", np.array(["Ada"])) == one


def test_long_passages_and_nuls_are_kept_whole(read):
    text = "word\0 " * 2_999 + "end"
    assert read([GOOD | {"context": text}])[0].passages[0].text == text


def test_accents_are_composed_unless_offsets_depend_on_them():
    apart, composed = "Zoe\u0308", "Zo\xeb"
    example = parse_example([{"title": apart, "text": apart}], apart, apart)
    assert example == Example("1", (Passage(composed, composed),), composed, composed)
    example = parse_example([{"text": apart, "roles": []}], apart)
    assert example.passages[0].text == example.answer == apart


def test_the_question_is_needed_only_on_request(read):
    records = [GOOD | {"question": " "}]
    assert read(records)[0].question is None
    assert "question is missing or empty" in read(records, need_question=True)[0].message


def test_a_repeated_key_is_refused_only_if_it_is_read_and_differs(read):
    harmless, *conflicts = read(
        '{"context": "A.", "answer": "x", "answer": "x", "note": 1, "note": 2}\n'
        '{"context": "A.", "answer": "x", "answer": "y"}\n'
        '{"context": "A.", "Context": "B.", "answer": "x"}\n'
    )
    assert harmless.answer == "x"
    assert "answer is given twice" in conflicts[0].message
    assert "context is given twice" in conflicts[1].message


def test_renamed_columns_replace_ours_and_are_named_in_faults(read):
    columns = {"context": "Passage", "id": "key"}
    good, empty, absent = read(
        [GOOD | {"passage": "Other.", "key": "k"}, GOOD | {"passage": "", "key": "e"}, GOOD],
        columns=columns,
    )
    assert (good.id, good.passages) == ("k", (Passage("Other."),))
    assert empty.message.endswith("passage is empty")
    assert absent.message.endswith("passage is missing (the record has context, answer)")


@pytest.mark.parametrize("options", [{"context": "all"}, {"columns": {"contxt": "a"}}])
def test_misspelt_options_are_refused(options):
    with pytest.raises(DqgError, match=r"'all'|'contxt'"):
        ReadOptions(**options)


def with_roles(verb, span):
    roles = [{"verb": verb, "arguments": [{"role": "ARG0", "span": span}]}]
    return [GOOD | {"context": [{"text": "  Ada wrote ", "roles": roles}]}]


def test_a_passage_with_roles_keeps_every_character(read):
    [example] = read(with_roles([6, 11], [2, 5]))
    assert example.passages == (
        Passage("  Ada wrote ", None, (Frame((6, 11), (("ARG0", (2, 5)),)),)),
    )


@pytest.mark.parametrize("span", [[2, 13], [5, 2], [-1, 5], [0, 2], [2], [2, 5, 6], [2, 4.5]])
def test_a_span_must_mark_words(read, span):
    for records in (with_roles([6, 11], span), with_roles(span, [2, 5])):
        [bad] = read(records)
        assert isinstance(bad, BadRecord) and "roles[0]" in bad.message


def test_roles_outside_a_passage_are_not_ignored(read):
    assert "roles belongs in its passage" in read([GOOD | {"roles": [{"verb": [4, 9]}]}])[0].message
