"""The layouts of HotpotQA, 2WikiMultiHopQA, MuSiQue and SQuAD."""

import json
from collections import Counter

import pytest

from dqg.data.readers import BadRecord, Notice
from dqg.errors import DqgError
from dqg.graphs.example import Example, Passage

PARAGRAPHS = [
    ["Noise", ["Not used."]],
    ["Ada", ["Ada ran ada.", "com then.", " She left.", " She wrote.", ""]],
    ["Bo", ["Bo sang.", "He danced."]],
]


def hotpot(*facts, context=PARAGRAPHS):
    return {"_id": "h", "context": context, "supporting_facts": facts, "answer": "a"}


def test_supporting_sentences_come_in_the_contexts_order_each_once(read):
    facts = [("Bo", 1), ("Ada", 3), ("Bo", 0), ("Ada", 0), ("Ada", 1), ("Ada", 3)]
    passages = (
        Passage("Ada ran ada.com then. She wrote.", "Ada"),
        Passage("Bo sang. He danced.", "Bo"),
    )
    assert read([hotpot(*facts)]) == [Example("h", passages, "a")]


def test_the_hubs_parallel_lists_equal_the_official_pairs(read):
    titles, sentences = zip(*PARAGRAPHS, strict=True)
    hub = {
        "id": "h",
        "context": {"title": titles, "sentences": sentences},
        "supporting_facts": {"title": ["Ada", "Bo"], "sent_id": [2, 0]},
        "answer": "a",
    }
    assert read([hub]) == read([hotpot(("Ada", 2), ("Bo", 0))])
    hub["supporting_facts"]["sent_id"].pop()
    assert "supporting_facts has 2 titles for 1 entries" in read([hub])[0].message


@pytest.mark.parametrize(
    ("fact", "flaw"),
    [
        (("Cy", 0), "no paragraph is titled 'Cy'"),
        (("Ada", 902), "'Ada' has no sentence 902"),
        (("Ada", -1), "'Ada' has no sentence -1"),
        (("Ada", 4), "sentence 4 of 'Ada' is empty"),
    ],
)
def test_an_unusable_fact_is_reported_and_not_mended(read, fact, flaw):
    notice, example, bad = read([hotpot(("Bo", 0), fact), hotpot(fact)])
    assert isinstance(notice, Notice) and notice.message.endswith(flaw)
    assert example.passages == (Passage("Bo sang.", "Bo"),)
    assert bad.unanswerable and "line 2: supporting_facts names no sentence" in bad.message


def test_a_title_shared_by_different_paragraphs_is_reported(read):
    assert len(read([hotpot(("Bo", 0), context=[["Bo", ["A."]], ["Bo", ["A."]]])])) == 1
    notice, _ = read([hotpot(("Bo", 0), context=[["Bo", ["A."]], ["Bo", ["B."]]])])
    assert "several paragraphs are titled 'Bo'" in notice.message


def test_whole_paragraphs_need_no_support(read):
    notice, example = read([hotpot(("Cy", 0))], context="paragraphs")
    assert isinstance(notice, Notice)
    assert [passage.text for passage in example.passages] == [
        "Not used.",
        "Ada ran ada.com then. She left. She wrote.",
        "Bo sang. He danced.",
    ]


def test_musique(read):
    paragraphs = [
        {"title": title, "paragraph_text": f"{title}.", "is_supporting": title != "B"}
        for title in "ABC"
    ]
    record = {"id": "m", "paragraphs": paragraphs, "answer": "a", "answerable": True}
    example, bad = read([record, record | {"answerable": False}])
    assert example.passages == (Passage("A.", "A"), Passage("C.", "C"))
    assert bad.unanswerable
    assert len(read([record], context="paragraphs")[0].passages) == 3


QUESTIONS = [
    {"id": "s", "question": "Who?", "answers": [{"text": "Ada"}, {"text": "Bo"}]},
    {"id": "t", "answers": [], "is_impossible": True, "plausible_answers": [{"text": "Bo"}]},
]
ARTICLE = {"paragraphs": [{"qas": QUESTIONS, "context": "Ada ran."}], "title": "Ada"}
SQUAD_EXAMPLE = Example("s", (Passage("Ada ran."),), "Ada", "Who?")


@pytest.mark.parametrize("indent", [None, 2])
def test_squad_has_a_record_per_question(read, indent):
    items = read(json.dumps({"version": "v2.0", "data": [ARTICLE] * 2}, indent=indent))
    assert items[::2] == [SQUAD_EXAMPLE] * 2
    assert [(bad.id, bad.unanswerable) for bad in items[1::2]] == [("t", True)] * 2
    assert "record 4: answers" in items[3].message


def test_a_squad_article_without_paragraphs_is_not_passed_over(read):
    with pytest.raises(DqgError, match="paragraphs is missing"):
        read(json.dumps({"data": [ARTICLE, {"title": "Bo"}]}))


def test_squad_in_the_hubs_rows(read):
    row = {"id": "s", "context": "Ada ran.", "question": "Who?", "answers": {"text": ["Ada"]}}
    example, bad = read([row, row | {"answers": {"text": []}}])
    assert example == SQUAD_EXAMPLE and bad.unanswerable


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("hotpot_official.json", {Example: 100}),
        ("hotpot_fullwiki.jsonl", {Example: 84, Notice: 52, BadRecord: 16}),
        ("hotpot_hub.jsonl", {Example: 100}),
        ("2wiki.jsonl", {Example: 10}),
        ("musique.jsonl", {Example: 10}),
        ("squad.json", {Example: 1190}),
        ("sg-dqg/valid.tag.json", {Example: 300}),
    ],
)
def test_real_samples(read, formats, name, counts):
    assert Counter(map(type, read(formats / name, need_question=True))) == counts


def test_real_parquet_equals_its_json(read, formats):
    assert read(formats / "hotpot_hub.parquet") == read(formats / "hotpot_hub.jsonl")
