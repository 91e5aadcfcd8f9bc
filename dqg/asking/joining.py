"""Chains: two facts of different documents that share a name or a year, the bridge.

The answer is the other end of one fact, and the other fact gives the clue that describes the
bridge. Each fact looks at a fixed number of partners, so the cost grows with the text, even if one
name is in every document.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dqg.asking.clauses import REPORTING
from dqg.asking.corpus import Corpus, Mention
from dqg.asking.describing import NOUN, describe_object, describe_subject
from dqg.asking.entities import KIND_NOUNS, PLACE_NOUNS
from dqg.asking.names import NAMED, Kind, stems
from dqg.graphs.wordlist import words_of

MAX_PARTNERS = 12  # the clues that are looked at for one answer
TRIES = 2  # the clues that are asked through for one answer, until a question is kept
MAX_CLUE_USES = 6
MAX_CLUE_WORDS = 14
MAX_RELATION_WORDS = 11  # With more, the answer's passage is enough to tell who is meant.
MAX_CHARACTERS = 200  # of one fact, so that a model's input holds two
PARTS_OF_PLACES = words_of("suburb capital north south east west mayor governor king native")
PROGRESSIVE = re.compile(r"^(?:is|was) (?:\w+ly )?\w+ing ")
GOING = ("native to", "moved to", "returned to", "travelled to", "traveled to")
# Two documents that name one person are related. Those that share a country or a year seldom are.
MERITS: dict[Kind, float] = {"person": 2, "thing": 2, "place": 1, "date": 0}


class Chain(NamedTuple):
    asked: Mention  # the bridge in the fact that has the answer
    clue: Mention  # the bridge in the other fact
    kind: Kind  # of the bridge
    description: str  # of the bridge, from the clue; it has NOUN if no document says what it is
    answer: str
    answer_noun: str  # what its document says that the answer is, if the fact itself doesn't
    merit: float
    is_spare: bool = False  # it has the second-best clue for its answer


def find_chains(corpus: Corpus, seed: int) -> list[Chain]:
    """In the order in which to ask them. The seed picks among partners and breaks ties."""
    generator = random.Random(seed)
    chains = [chain for key in corpus.mentions for chain in _through(corpus, key, generator)]
    generator.shuffle(chains)
    chains.sort(key=lambda chain: -chain.merit)
    first, spare = ([c for c in chains if c.is_spare == is_spare] for is_spare in (False, True))
    return _spread(first) + _spread(spare)


def _spread(chains: list[Chain]) -> list[Chain]:
    """In rounds: a document's or a bridge's second chain comes after the first of all others."""
    turns: Counter[int | str] = Counter()
    rounds = []
    for chain in chains:
        takers = chain.asked.fact.document, chain.clue.fact.document, chain.asked.entity.key
        rounds.append(max(turns[taker] for taker in takers))
        turns.update(takers)
    return [chains[at] for at in sorted(range(len(chains)), key=rounds.__getitem__)]


def _through(corpus: Corpus, key: str, generator: random.Random) -> Iterator[Chain]:
    mentions = corpus.mentions[key]
    titles = {corpus.title(each.fact) for each in mentions if corpus.is_topic(each)} - {""}
    # Under two titles, such as "Frozen (film)" and "Frozen (song)", a name has two meanings.
    if len({mention.fact.document for mention in mentions}) < 2 or len(titles) > 1:
        return
    if (kind := corpus.kind(key)) == "phrase":
        return  # a common noun that no document is about
    mentions = [mention for mention in mentions if _can_bridge(corpus, mention, kind)]
    clues = [(mention, text) for mention in mentions if (text := _description(mention, kind))]
    uses: Counter[int] = Counter()
    for asked in map(Mention.spelt_out, mentions):
        if not (answer := _answer(corpus, asked, kind)):
            continue
        partners = generator.sample(range(len(clues)), min(len(clues), MAX_PARTNERS))
        merits = {
            at: _merit(corpus, asked, *clues[at], kind)
            for at in partners
            if uses[at] < MAX_CLUE_USES and _joins(corpus, asked, clues[at][0], answer)
        }
        best = sorted(merits, key=lambda at: uses[at] / 2 - merits[at])[:TRIES]
        uses.update(best[:1])
        for at in best:
            clue, description = clues[at]
            description = description.replace(NOUN, _noun(corpus, asked, clue, kind) or NOUN)
            noun = _answer_noun(corpus, asked)
            yield Chain(asked, clue, kind, description, answer, noun, merits[at], at != best[0])


def _can_bridge(corpus: Corpus, mention: Mention, kind: Kind) -> bool:
    """A place must be where something is: one that acts is a state here and a team there."""
    fact, relation = mention.fact, mention.fact.relation
    if len(f"{fact.subject.text}{relation.words}{fact.phrase}{relation.rest}") > MAX_CHARACTERS:
        return False
    if kind == "date":
        is_event = relation.governor == "verb" and not PROGRESSIVE.search(relation.bare)
        return is_event and relation.preposition in ("in", "on")
    if kind != "place":
        return True
    if mention.is_subject:
        is_defined = mention.entity.key in corpus.entities[fact.document].nouns
        return corpus.is_topic(mention) and (is_defined or bool(corpus.title(fact)))
    if relation.preposition == "of":
        return relation.words.split()[-2] in PARTS_OF_PLACES
    is_there = relation.preposition in ("in", "near", "within") or relation.words.endswith(GOING)
    return is_there and not relation.rest


def _answer(corpus: Corpus, asked: Mention, kind: Kind) -> str | None:
    """The fact's other end, if it is the only right answer and the bridge is needed to find it."""
    fact, other = asked.fact, asked.other
    said = f"{fact.relation.bare}{fact.relation.rest}".split()
    if other is None or len(said) > MAX_RELATION_WORDS or (other.kind in NAMED and not other.key):
        return None
    if other.kind == "phrase" and other.key and corpus.kind(other.key) == "phrase":
        return None  # "time" or "money"
    if asked.is_subject:
        return None if fact.listed else fact.address
    if not REPORTING.isdisjoint(said):
        return None  # Who said a thing is plain from the rest of what was said.
    # So is who did a thing that has many other details than its place or its year.
    is_detail = kind in ("place", "date") and len(stems(fact.relation.bare)) > 3
    return None if is_detail or (kind == "date" and not other.key) else other.text


def _description(clue: Mention, kind: Kind) -> str | None:
    """Only one that can tell the bridge from others of its kind."""
    fact, other = clue.fact, clue.other
    if (fact.listed and clue.is_subject) or not REPORTING.isdisjoint(fact.relation.words.split()):
        return None
    has_name = other is None or (other.kind in NAMED and other.key)
    if not (
        has_name or (clue.is_subject and len(stems(f"{fact.relation.words} {fact.phrase}")) > 3)
    ):
        return None
    text = (describe_subject if clue.is_subject else describe_object)(fact, kind == "person")
    if not text or len(text.split()) > MAX_CLUE_WORDS or stems(clue.entity.text) <= stems(text):
        return None
    if fact.listed:
        return None if kind == "date" else text.replace("the", "a", 1)
    return text


def _joins(corpus: Corpus, asked: Mention, clue: Mention, answer: str) -> bool:
    """Both facts are about the same thing, and neither passage makes the other needless."""
    if asked.fact.document == clue.fact.document:
        return False
    near, far = stems(corpus.prose(asked.fact)), stems(corpus.prose(clue.fact))
    if far <= corpus.words(asked.fact.document):
        return False  # The documents are copies, or quote one source.
    said = _clue_words(clue) - stems(asked.entity.text)
    if 2 * len(said & near) >= len(said) or 2 * len(stems(answer) & far) > len(stems(answer)):
        return False
    # "Who was born in the same year that Reed was born?" has Reed for an answer too.
    told = stems(f"{asked.fact.relation.words} {_answer_noun(corpus, asked)}") - far
    return bool(told) and _is_same(corpus, asked, clue)


def _clue_words(clue: Mention) -> frozenset[str]:
    said = clue.other.text if clue.other else clue.fact.relation.words
    return stems(said) - stems(clue.entity.text)


def _is_same(corpus: Corpus, one: Mention, other: Mention) -> bool:
    """Whether the name means the same in both documents, as far as they show."""
    regions = [stems(m.fact.address.partition(m.entity.text)[2]) for m in (one, other)]
    if all(regions) and not (one.is_subject or other.is_subject) and not regions[0] & regions[1]:
        return False  # "Portland, Maine" and "Portland, Oregon"
    for titled, naming in ((one, other), (other, one)):
        # The title "Scott Howell (footballer)" says that there are others of that name.
        suffix = stems(corpus.title(titled.fact).partition("(")[2])
        if suffix and corpus.is_topic(titled) and not suffix & stems(corpus.prose(naming.fact)):
            return False
    return True


def _noun(corpus: Corpus, asked: Mention, clue: Mention, kind: Kind) -> str:
    """What kind of thing the bridge is, if the documents or the name itself tell."""
    if kind == "person":
        return "person"
    key = asked.entity.key
    nouns = [corpus.entities[mention.fact.document].nouns.get(key) for mention in (clue, asked)]
    if " " in key:  # "Bank of Norway", "Football League"
        nouns.append(key.partition(" of ")[0].split()[-1].replace("cup", "tournament"))
    known = set(PLACE_NOUNS if kind == "place" else KIND_NOUNS)
    if kind == "thing":  # Whatever noun a document defines its own topic with will do.
        known.update(
            noun
            for noun, m in zip(nouns, (clue, asked), strict=False)
            if noun and corpus.is_topic(m)
        )
    return next((noun for noun in nouns if noun in known), "")


def _answer_noun(corpus: Corpus, asked: Mention) -> str:
    """It lets the model ask "Which film ..." where it would have to guess."""
    subject, relation = asked.fact.subject, asked.fact.relation
    noun = corpus.entities[asked.fact.document].nouns.get(subject.key, "")
    is_untold = not stems(noun) & stems(f"{subject.text} {relation.words}")
    return noun if is_untold and not asked.is_subject and subject.kind != "person" else ""


def _merit(corpus: Corpus, asked: Mention, clue: Mention, description: str, kind: Kind) -> float:
    """Short questions about the bridge itself, with a name or a value for answer, are the best."""
    assert asked.other
    words = len(description.split()) + len(asked.fact.relation.bare.split())
    flaws = (asked.other.kind == "phrase") + clue.fact.listed + (" by whom " in description)
    # If the answer's document gives the clue in some other sentence, it alone would do.
    flaws += 2 * (_clue_words(clue) <= corpus.words(asked.fact.document))
    return MERITS[kind] + asked.is_subject - flaws / 2 - words / 20
