"""Facts, and the chains that join them. The expected sentences follow from English alone."""

import pytest

from dqg.asking import joining
from dqg.asking.describing import NOUN, as_sentence
from dqg.asking.joining import find_chains
from experiments.asking.scale import FORMS


def facts(corpus):
    found = {mention.fact for mentions in corpus.mentions.values() for mention in mentions}
    return {f"{f.subject.phrase} | {f.relation.words} | {f.phrase}{f.relation.rest}" for f in found}


def sentences(corpus):
    return {
        (as_sentence(*chain.asked, chain.description.replace(NOUN, "place")), chain.answer)
        for chain in find_chains(corpus, 0)
    }


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("In 1990, Ada Reed founded Norvia Bank.", "Ada Reed | founded Norvia Bank in | 1990"),
        ("Ada Reed (born 5 May 1950) is a banker.", "Ada Reed | was born on | 5 May 1950"),
        ("Ada Reed is a banker. She lives in Oslo, Norway.", "Ada Reed | lives in | Oslo, Norway"),
        ("Ada Reed spoke. Mrs Reed visited Spain.", "Reed | visited | Spain"),
        (
            "Red Sky\n\nRed Sky is a 1994 film. The film was directed by Ada Reed.",
            "Red Sky | was directed by | Ada Reed",
        ),
        (
            "Norvia Bank chief executive Ada Reed spoke on Monday.",
            "Ada Reed | is the chief executive of | Norvia Bank",
        ),
    ],
)
def test_a_sentence_gives_its_facts(corpus_of, text, fact):
    assert fact in facts(corpus_of(text))


@pytest.mark.parametrize(
    "text",
    [
        "Ada Reed did not found Norvia Bank.",
        "Prices will rise if Ada Reed buys Norvia Bank.",
        "Lawyers denied that Ada Reed founded Norvia Bank.",
        "Ada Reed might buy Norvia Bank.",
        "Did Ada Reed found Norvia Bank?",
        "Ada Reed and Ben Hale founded Norvia Bank.",
    ],
)
def test_what_a_sentence_does_not_state_is_no_fact(corpus_of, text):
    assert not facts(corpus_of(text))


def test_each_fact_is_asked_with_the_other_for_its_clue(corpus_of):
    corpus = corpus_of("Ada Reed founded Norvia Bank.", "Norvia Bank is based in Oslo.")
    assert sentences(corpus) == {
        ("The bank that Ada Reed founded is based in Oslo.", "Oslo"),
        ("Ada Reed founded the bank that is based in Oslo.", "Ada Reed"),
    }


def test_what_an_untitled_document_opens_with_is_a_bridge(corpus_of):
    corpus = corpus_of(
        "Insulin is a hormone. It was first isolated in 1921.",
        "Frederick Banting was a doctor who discovered insulin.",
        "Warsaw is the capital of Poland. The city stands on the Vistula River.",
        "Marie Curie was born in Warsaw.",
    )
    assert sentences(corpus) >= {
        ("The hormone that Frederick Banting discovered was first isolated in 1921.", "1921"),
        ("The place where Marie Curie was born stands on the Vistula River.", "Vistula River"),
    }


def test_places_and_years_are_bridges_too(corpus_of):
    texts = (
        "Norvia Bank is based in Spain.",
        "Ada Reed was born in Spain.",
        "Ben Hale died in 1990.",
    )
    assert sentences(corpus_of(*texts, "Helix Press was founded on 5 May 1990.")) >= {
        ("Norvia Bank is based in the place where Ada Reed was born.", "Norvia Bank"),
        ("Helix Press was founded in the same year that Ben Hale died.", "Helix Press"),
    }


@pytest.mark.parametrize(
    "texts",
    [
        ["Ada Reed founded Norvia Bank. Norvia Bank is based in Oslo."],
        ["Ada Reed founded Norvia Bank. Norvia Bank is based in Oslo."] * 2,
        ["Ada Reed founded Norvia Bank.", "Norvia Bank was founded by Ada Reed."],
        ["Mr Smith founded Norvia Bank.", "Mr Smith lives in Oslo."],
        ["The Supreme Court fined Ada Reed.", "The Supreme Court is based in Oslo."],
        ["Spain defeated Helix United.", "Spain expelled Ada Reed."],
        ["Ada Reed was born in Portland, Maine.", "Ben Hale died in Portland, Oregon."],
        ["Ada Reed was born in 1950.", "Ben Hale was born in 1950."],
        ["Tom Hale (boxer)\n\nTom Hale is a boxer from Oslo.", "Tom Hale founded Norvia Bank."],
    ],
)
def test_false_and_needless_joins_are_not_made(corpus_of, texts):
    assert not sentences(corpus_of(*texts))


def test_one_name_in_every_document_costs_a_fixed_amount_for_each(corpus_of, monkeypatch):
    names = [f"{a}or{b}en" for a in "BDKLMNRSTV" for b in "bdklmn"]
    corpus = corpus_of(*(FORMS[at % 3].format(name) for at, name in enumerate(names)))
    compared, joins = [], joining._joins
    monkeypatch.setattr(joining, "_joins", lambda *pair: compared.append(1) or joins(*pair))
    chains = find_chains(corpus, 0)
    assert len(names) <= len(chains) <= joining.TRIES * len(names)
    assert len(compared) <= joining.MAX_PARTNERS * len(names)
    assert find_chains(corpus, 0) == chains != find_chains(corpus, 1)


def test_the_first_chains_are_spread_over_the_documents(corpus_of):
    corpus = corpus_of(
        "Ada Reed founded Norvia Bank. Ada Reed married Ben Hale. Ada Reed lives in Oslo.",
        "Ada Reed bought Helix Press. Ada Reed sold Volta Airlines.",
        "Red Sky Studios is based in Madrid.",
        "The famous old painter Tom Moss was buried in Madrid.",
    )
    first_two = find_chains(corpus, 0)[:2]
    assert {m.fact.document for chain in first_two for m in chain[:2]} == {0, 1, 2, 3}
