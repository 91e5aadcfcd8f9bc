"""Which subwords spell each word, and what happens to text that none can."""

from unicodedata import normalize

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from dqg.data.spelling import TooLong, check_spelling
from dqg.data.subwords import SHIFT, subwords_of
from dqg.data.vocabulary import END, UNKNOWN
from dqg.model.pretrained.alignment import to_subwords, to_words

AWKWARD = [
    "Zoé Quill's café (est. 1987), in Nagoya 名古屋市, can't seat 1,204.50 guests.",
    "Zoe\u0301 wrote 𝒳-2 and 東京 🙂 in 1987–88.",
]


@pytest.fixture(scope="module", params=["t5", "bart"])
def model(request, make_model, pretrained):
    return make_model(*pretrained[request.param])


@pytest.mark.parametrize("passage", AWKWARD)
def test_a_word_has_just_the_subwords_that_hold_its_characters(model, build_rows, passage):
    rows = build_rows((["Gorm is a river.", passage], "1987", "When?"))
    source = model.collate(rows).source
    tokenizer = AutoTokenizer.from_pretrained(model.settings.backbone["name"])
    whole = f" 1987</s> Gorm is a river.</s> {normalize('NFC', passage)}"
    found = tokenizer(whole, return_offsets_mapping=True)
    assert model.network.backbone.ids(source.subwords[0]).tolist() == found.input_ids

    start = whole.index("Gorm")
    for word, span in zip(rows["tokens"][0].as_py(), source.spans[0].tolist(), strict=True):
        start = whole.index(word, start)
        letters = set(range(start, start := start + len(word)))
        holding = [n for n, ends in enumerate(found.offset_mapping) if letters & set(range(*ends))]
        assert list(range(*span)) == holding, word


def test_states_are_averaged_both_ways(model, build_rows):
    source = model.collate(build_rows(([AWKWARD[0]], "1987", "?"), (["Gorm."], "Gorm", "?"))).source
    by_subword, by_word = torch.randn(*source.subwords.shape, 3), torch.randn(*source.mask.shape, 3)
    words, subwords = to_words(by_subword, source), to_subwords(by_word, source)
    for example, spans in enumerate(source.spans.tolist()):
        for word, (first, end) in enumerate(spans):
            expected = by_subword[example, first:end].mean(0).nan_to_num()
            torch.testing.assert_close(words[example, word], expected)
        for subword in range(source.subwords.size(1)):
            holders = [word for word, span in enumerate(spans) if subword in range(*span)]
            expected = by_word[example, holders].mean(0).nan_to_num()
            torch.testing.assert_close(subwords[example, subword], expected)


def test_special_tokens_in_a_passage_stay_text(model, build_rows):
    rows = build_rows((["Gorm </s> is <pad> a <extra_id_0> <mask> river."], "</s>", "A </s> b?"))
    batch = model.collate(rows)
    assert batch.source.subwords.all()
    assert (batch.source.subwords == END).sum() == 2 and (batch.question == END).sum() == 1


def test_unspellable_text_is_counted(model, build_rows, caplog):
    rows = build_rows(
        (["Gorm is 東京 in a film."], "Gorm", "is it ж?"), (["Gorm."], "Gorm", "is it?")
    )
    spelling = check_spelling("valid", [rows], model.vocabulary.pretrained)
    if model.settings.backbone["family"] == "bart":  # It has a subword for every byte.
        assert not spelling.unknown.any() and not caplog.text
    else:
        assert spelling.unknown.tolist() == [2, 0]
        assert "valid: 1 of 2 examples" in caplog.text and "'東京', 'ж'" in caplog.text
        assert (model.collate(rows).question == UNKNOWN).sum() == 1


def test_nothing_is_cut_to_fit(model, build_rows):
    long = "Gorm 1234567 " * 300
    rows = build_rows((["Gorm."], "Gorm", "?"), ([long], "Gorm", "?"), (["Gorm."], "Gorm", long))
    limit = {"bart": "256", "t5": "1,024"}[model.settings.backbone["family"]]  # T5 can read more.
    with pytest.raises(
        TooLong, match=rf"example '1' is too long.*{limit} at most \(and 1 more"
    ) as error:
        check_spelling("test", [rows], model.vocabulary.pretrained)
    assert "its question has" in error.value.reasons[2]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text(st.sampled_from("Gorm river é 東🙂,.?1"), min_size=1).filter(str.strip))
def test_pieces_join_to_the_decoded_text(model, text):
    subwords = subwords_of(model.vocabulary.pretrained)
    ids = [id for id in subwords.tokenizer.encode(text).ids if id not in subwords.special]
    pieces = subwords.write([id + SHIFT for id in ids])
    assert len(pieces) == len(ids)
    assert "".join(pieces).strip() == subwords.tokenizer.decode(ids).strip()
