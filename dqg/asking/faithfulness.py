"""Whether a question says what its chain says: the whole clue, the relation, and nothing else."""

import re
from collections import Counter
from itertools import pairwise, takewhile
from typing import NamedTuple

from dqg.asking.entities import KIND_NOUNS, ORGANIZATIONS
from dqg.asking.joining import Chain
from dqg.asking.names import stems
from dqg.asking.writing import Draft
from dqg.graphs.labels import is_content_word, stem
from dqg.graphs.wordlist import words_of

ASKING = words_of("who whom whose what which when where how")
IMPLYING = words_of("where when year date")
PREPOSITIONS = words_of("in on at to for with of from by")
AFTER_HOW = words_of("many much old long far")
ARTICLES = words_of("a an the")
AUXILIARIES = words_of("is was are were has have had will do does did")
# A question may add these to ask for a kind of answer, though its passage doesn't have them.
KINDS = {
    "person": stems("person man woman"),
    "place": stems("place country city state town region location"),
    "thing": stems("company organization group team event award movie film show"),
    "date": stems("year date day month"),
    "amount": stems("money"),
    "phrase": stems("kind type event"),
}
NAME_OF = re.compile(r"\bwhat (?:is|was) name of\b")
NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|\w+teen|\w+ty)\b", re.I)
RELATIVE_PASSIVE = re.compile(r" (?:who|that) (?:is|was) (?=\w+ed )")


class Around(NamedTuple):
    """The words on either side of the bridge's description, in lower case and without articles."""

    before: list[str]
    after: list[str]

    @property
    def words(self) -> list[str]:
        return self.before + self.after


def words_in(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in ARTICLES]


def around_clue(text: str, description: str) -> Around | None:
    """None if the text lacks the description. It may drop "who was" before a participle."""
    said, clue = (f" {' '.join(words_in(each))} " for each in (text, description))
    for form in (clue, RELATIVE_PASSIVE.sub(" ", clue, count=1)):
        before, found, after = said.partition(form)
        if found:
            return Around(before.split(), after.split())
    return None


def is_well_formed(asked: Around, draft: Draft) -> bool:
    """It has one question word, and none of the faults of grammar that the model is given to."""
    words, relation = asked.words, draft.chain.asked.fact.relation
    said, plain = words_in(relation.bare), _plain(words)
    own = sum(word in ASKING for word in words_in(relation.words + relation.rest))
    if sum(word in ASKING for word in words) != own + 1:
        return False
    for word, following in pairwise([*words, ""]):
        is_bare = word == "which" and following in AUXILIARIES  # "Which is native to ...?"
        if is_bare or (word == "how" and following not in AFTER_HOW):
            return False
    opener = _plain(asked.before)[-1:]
    if opener in (["what"], ["which"]) and draft.chain.asked.is_subject:
        return False  # "Which person who founded Norvia ...?"
    if not AUXILIARIES.isdisjoint(opener) and asked.after[:1] == said[:1]:
        return False  # "When was the bank ... was founded?", "What did the person ... ordered?"
    if said[0] not in AUXILIARIES:
        return True
    if opener in (["does"], ["did"]) and asked.after[:1] == ["have"] and len(asked.after) > 1:
        return False  # "What does the person ... have founded?"
    is_turned = said[-1] == "by" and "by" not in words  # "Who founded ...?"
    return is_turned or len(plain) < len(words) or not AUXILIARIES.isdisjoint(words)


def is_faithful(asked: Around, draft: Draft, passage: str) -> bool:
    told = around_clue(draft.sentence, draft.description)
    if told is None or not any(word in ASKING for word in asked.words):
        return True  # There is nothing to compare, and another check drops it.
    words = _plain(asked.words)
    return (
        _adds_nothing(words, told, draft.chain, passage)
        and _asks_for_the_answer(words, draft.chain)
        and _keeps_the_relation(asked, told, draft.chain)
    )


def _plain(words: list[str]) -> list[str]:
    """With "what bank" for "what is the name of the bank"."""
    return NAME_OF.sub("what", " ".join(words)).split()


def _adds_nothing(words: list[str], told: Around, chain: Chain, passage: str) -> bool:
    """Its only new words come after the question word, and say what kind of answer is wanted."""
    assert chain.asked.other
    given = Counter(map(stem, told.words))
    added = Counter(map(stem, filter(is_content_word, words))) - given
    asking = next(at for at, word in enumerate(words) if word in ASKING)
    wanted = set(map(stem, takewhile(is_content_word, words[asking + 1 :])))
    kind = chain.asked.other.kind
    borrowed = stems(passage) - KINDS["place"] if kind != "phrase" else set()
    allowed = wanted & (KINDS[kind] | borrowed)
    return all(word in allowed and word not in given and n == 1 for word, n in added.items())


def _asks_for_the_answer(words: list[str], chain: Chain) -> bool:
    assert chain.asked.other
    kind, relation = chain.asked.other.kind, chain.asked.fact.relation
    asking, said = next(word for word in words if word in ASKING), set(map(stem, words))
    lead = words_in(relation.words.removesuffix(relation.bare.partition(" ")[2]))[1:]
    noun = chain.answer_noun or (lead or words_in(chain.answer) or [""])[-1]
    has_kind = bool(chain.answer_noun or lead or noun in KIND_NOUNS) and noun not in ORGANIZATIONS
    is_thing = kind in ("date", "amount") or (kind != "person" and has_kind)
    is_thing |= kind == "thing" and not chain.asked.is_subject and relation.preposition == "by"
    if asking in ("who", "whom") and is_thing:
        return False
    if "many" in words and not NUMBER.search(chain.answer):
        return False
    if kind == "phrase" and stems(chain.answer) & said and "many" not in words:
        # "Which camps?" can ask for "the Nauru camps". "Which nations?" can't for "small nations".
        return not chain.answer[1:].islower() and not stems(chain.answer.split()[0]) & said
    # Of "a pop band", the model may keep only "pop".
    has_noun = not lead or stem(lead[-1]) in said or not said.isdisjoint(map(stem, KIND_NOUNS))
    return chain.asked.is_subject or kind == "person" or has_noun


def _keeps_the_relation(asked: Around, told: Around, chain: Chain) -> bool:
    """It has the relation's first and last word, and the bridge has the same part in it."""
    relation = chain.asked.fact.relation
    said = words_in(relation.bare + relation.rest)
    content = [stem(word) for word in said if is_content_word(word)]
    if not {*content[:1], *content[-1:]} <= set(map(stem, asked.words)):
        return False
    if not chain.asked.is_subject:
        is_in_place = list(map(stem, asked.before[-1:])) == list(map(stem, told.before[-1:]))
        return is_in_place and asked.after == told.after
    # "Where", "when" and "what year" stand for the preposition too, and an active verb for "by".
    is_implied = relation.preposition in ("", "by") or (
        relation.preposition in ("in", "on", "at") and bool(IMPLYING.intersection(asked.words))
    )
    if not is_implied and relation.preposition not in _plain(asked.words):
        return False
    if asked.after[-1:] and asked.after[-1] in PREPOSITIONS and asked.after[-1] not in told.words:
        return False  # "What life did the person ... live in?"
    is_property = (said[0], relation.preposition) == ("has", "of")  # "What is the population of"
    if not is_property and _plain(asked.before)[-1:] == [relation.preposition]:
        return False  # "Who is the leader of the person ...?"
    # "Who replaced the person ...?" turns round "The person ... replaced Hale".
    is_active = said[0] not in ("is", "was") and "by" not in (said[-1], *asked.words)
    return not (is_active and set(content[:1]) & set(map(stem, asked.before)))
