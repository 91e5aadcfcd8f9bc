import unicodedata
from dataclasses import replace

import pytest

from dqg.data.rows import texts_read, to_examples, to_graphs, to_rows
from dqg.graphs.chains import narrow, sentence_spans, word_spans
from dqg.graphs.example import Example, Frame, Passage
from dqg.graphs.markup import without_markup
from dqg.graphs.tokenizer import clean
from tests.graphs.test_chains import POET, RIVER, SCHOOL

LONG = Example("long", (RIVER, SCHOOL, POET), "1755")
FOUNDED, TAUGHT = "It was founded in 1755 by Tom Hale.", "She taught history at Norvia University."
MESSY = (
    "\n  <b>Zoe\u0308 Re\u0301my</b> is a po\u00adet.[2]\r\n\r\nShe  runs AT&amp;T, "
    "10<sup>3</sup> m from the Caf&eacute;. She wrote <i>Dune.</i> \U0001f600 It sold\u200b well. "
)


def read(example):
    return [excerpt.text for excerpt in example.read]


def test_a_long_example_keeps_its_chain_with_offsets_and_a_short_one_is_untouched():
    short = Example("short", (RIVER, Passage("Ada founded Norvia. It is in Oslo.")), "Oslo")
    same, narrowed = narrow([short, LONG])
    assert same is short
    assert {FOUNDED, TAUGHT} <= {*read(narrowed)}
    assert not any(word in " ".join(read(narrowed)) for word in ("Velda", "cat", "library"))
    for passage, start, end, text in narrowed.read:
        assert LONG.passages[passage].text[start:end] == text
    assert [passage.title for passage in narrowed.passages] == [SCHOOL.title, POET.title]
    assert " ".join(passage.text for passage in narrowed.passages) == " ".join(read(narrowed))
    assert narrow([narrowed]) == [narrowed]


def test_text_that_is_known_to_be_paragraphs_is_narrowed_at_any_length():
    poet = Passage(f"Anna Berg is a poet. {TAUGHT}", POET.title)
    example = replace(LONG, passages=(poet, Passage(FOUNDED, SCHOOL.title)))
    assert narrow([example]) == [example]
    assert read(narrow([example], context="paragraphs")[0]) == [TAUGHT, FOUNDED]


def test_the_order_of_the_passages_does_not_change_what_is_read():
    one, other = narrow([LONG, replace(LONG, passages=LONG.passages[::-1])])
    assert one.passages == other.passages[::-1]


def test_without_a_title_the_sentence_that_a_pronoun_refers_to_is_read():
    untitled = replace(LONG, passages=(Passage(SCHOOL.text), Passage(POET.text)))
    assert read(narrow([untitled])[0]) == [
        "Norvia University is a public university in Oslo.",
        FOUNDED,
        "Anna Berg is a Swedish poet.",
        TAUGHT,
    ]


def test_sentences_that_the_user_names_are_read():
    phrases = [[], ["tom hale", "no such words"], ["long walks"], ["Velda", "its rector"]]
    plain, inside, walks, far = narrow([LONG] * 4, keep=phrases)
    assert inside == plain
    assert {*read(walks)} == {*read(plain), "She likes long walks."}
    assert {FOUNDED, "The Velda is a river in Peru.", "Its rector sings."} <= {*read(far)}


def test_roles_move_with_their_sentences():
    def frame(verb, argument):
        start, other = SCHOOL.text.index(verb), SCHOOL.text.index(argument)
        return Frame((start, start + len(verb)), (("ARG0", (other, other + len(argument))),))

    school = replace(SCHOOL, roles=(frame("sings", "rector"), frame("founded", "Tom Hale")))
    passage = narrow([replace(LONG, passages=(school, POET))])[0].passages[0]
    ((verb, ((_, argument),)),) = [(each.verb, each.arguments) for each in passage.roles]
    assert (passage.text[slice(*verb)], passage.text[slice(*argument)]) == ("founded", "Tom Hale")


@pytest.mark.parametrize("is_narrowed", [False, True])
def test_each_word_points_at_the_text_as_it_was_given(any_builder, is_narrowed):
    messy = Passage(unicodedata.normalize("NFC", MESSY.strip()), "Zoë Rémy", given=MESSY)
    example = Example("messy", (POET, Passage(""), messy), "Dune")
    given = [POET.text, "", MESSY]
    if is_narrowed:
        (example,) = narrow([example], keep=[["AT&T", "Zoë Rémy is"]])
        assert "She wrote <i>Dune.</i>" in " ".join(read(example))
    (graph,) = any_builder.build([example])
    rows = to_rows([example], [graph])
    spans = word_spans(*to_examples(rows), *to_graphs(rows))
    assert spans == word_spans(example, graph)
    assert [span is None for span in spans] == graph.title_mask
    for token, span in zip(graph.tokens, spans, strict=True):
        if span:
            assert given[span.passage][span.start : span.end] == span.text
            shown = unicodedata.normalize("NFC", clean(without_markup(span.text)))
            is_pronoun = any_builder.pronouns == "replace" and shown in ("She", "Her", "It")
            assert shown == token or is_pronoun


def test_a_row_keeps_the_whole_context_beside_what_was_read(any_builder):
    examples = [*narrow([LONG]), LONG]
    rows = to_rows(examples, any_builder.build(examples))
    narrowed, whole = rows.to_pylist()
    assert (narrowed["context"], narrowed["file_seed"]) == (whole["context"], whole["file_seed"])
    assert sorted(narrowed["order"]) == [1, 2]
    assert texts_read(rows) == [[passage.text for passage in each.passages] for each in examples]


def test_all_sentences_together_are_the_whole_text(dp_graph):
    graph = dp_graph(*LONG.passages, answer="1755")
    spans = sentence_spans(LONG, graph, graph.sentences)
    assert " ".join(span.text for span in spans) == " ".join(p.text for p in LONG.passages)
