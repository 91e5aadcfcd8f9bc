"""A chain as one sentence, in which a description from one passage stands for the bridge.

"Ada Reed founded Norvia" and "Norvia is based in Oslo" become "The bank that Ada Reed founded is
based in Oslo".
"""

import re

from dqg.asking.facts import Fact
from dqg.graphs.wordlist import words_of

NOUN = "\N{OBJECT REPLACEMENT CHARACTER}"  # where a description says what kind of thing it is
COPULA = "(?P<copula>is|was|are|were)"
DEFINITION = re.compile(rf"{COPULA} (?P<article>an?|the) (?P<noun>.+)")
POSSESSION = re.compile(rf"{COPULA} (?P<phrase>[A-Z][\w ]*['’]s .+)")
PASSIVE = re.compile(rf"{COPULA} (?:\w+ly |first )?(?P<verb>[\w-]+) by")
PLACED = re.compile(r"is an? (?:[\w–-]+ ){0,3}[\w-]+(?<!ed) in")
PAST = {"written": "wrote", "sung": "sang", "drawn": "drew", "run": "ran", "taken": "took"}
PAST |= {verb: verb for verb in words_of("built made bought led held won caught sent")}
PRESENT = {"led": "leads", "run": "runs", "owned": "owns", "headed": "heads", "managed": "manages"}
WRITINGS = words_of("novel book play poem story essay")
MAKING = words_of("directed produced wrote developed published")  # past, even after "is"


def describe_subject(fact: Fact, is_person: bool) -> str:
    """As "the person who founded Norvia", or "the chief executive of Norvia"."""
    said = f"{fact.relation.words} {fact.phrase}{fact.relation.rest}".rstrip()
    if definition := DEFINITION.fullmatch(said):
        return f"the {definition['noun']}"
    if possession := POSSESSION.fullmatch(said):
        return possession["phrase"]
    return f"the {NOUN} {'who' if is_person else 'that'} {said}"


def describe_object(fact: Fact, is_person: bool) -> str | None:
    """As "the city where Norvia is based". None if no relative clause would read well."""
    assert fact.object
    subject, (_, bare, preposition, governor, rest) = fact.subject.phrase, fact.relation
    said = bare.removesuffix(preposition).rstrip()
    who, whom = ("who", "whom") if is_person else ("that", "which")
    is_location = preposition in ("in", "at") and fact.object.kind == "place"
    relative = "where" if is_location else f"{preposition} {whom}" if preposition else "that"
    if fact.object.kind == "date":
        return f"the same year that {subject} {_in_the_past(said)}{rest}"
    if is_person and bare.split()[-1] in ("stars", "starred", "starring"):
        return f"the {NOUN} who starred in {subject}"
    if verb := _active(bare):
        return f"the {NOUN} {who} {verb} {subject}{rest}"
    definition = DEFINITION.fullmatch(said)
    if governor == "complement":
        return _by_complement(fact, definition, relative) if definition and not rest else None
    is_office = preposition == "of" and " as " in said and not rest  # "served as the leader of"
    if (governor == "verb" and preposition != "as") or (
        (is_location or is_office) and not definition
    ):
        return f"the {NOUN} {relative} {subject} {said}{rest}"
    return None


def _active(relation: str) -> str | None:
    """The "founded" of "was founded by"."""
    if not (passive := PASSIVE.fullmatch(relation)):
        return None
    verb = passive["verb"] if passive["verb"].endswith("ed") else PAST.get(passive["verb"])
    is_past = passive["copula"] in ("was", "were") or verb in MAKING
    return verb if is_past else PRESENT.get(passive["verb"])


def _in_the_past(words: str) -> str:
    """Dated events are sometimes told in the present: "is released in 2009"."""
    return re.sub(r"^is (?=\w+ed\b)", "was ", words)


def _by_complement(fact: Fact, definition: re.Match[str], relative: str) -> str | None:
    """From "X is a town in", "is a song by", "is the singer of" or "is a member of"."""
    subject, preposition = fact.subject.phrase, fact.relation.preposition
    copula, words = definition["copula"], definition["noun"].split()
    if relative == "where" and fact.subject.kind != "person" and len(words) < 6:
        return f"the {NOUN} where {subject} {copula} located"
    if preposition == "by" and words[-1] in WRITINGS:
        return f"the author of {subject}"
    if preposition == "by":
        return f"the {NOUN} behind the {words[-1]} {fact.subject.text}"
    if preposition == "of" and definition["article"] == "the":
        return f"the {NOUN} whose {definition['noun']} {copula} {subject}"
    return f"the {NOUN} {relative} {subject} {definition[0]}" if preposition == "of" else None


def as_sentence(fact: Fact, bridge_is_subject: bool, description: str, noun: str = "") -> str:
    """The fact, with the description in the bridge's place, and a noun before the subject."""
    assert fact.object
    relation = fact.relation
    if bridge_is_subject:  # What this fact says that the bridge is would make the clue needless.
        sentence = f"{description} {relation.bare} {fact.phrase}"
    else:
        subject = f"the {noun} {fact.subject.text}" if noun else fact.subject.phrase
        words = relation.words
        if fact.object.kind == "date":
            words = f"{_in_the_past(words.removesuffix(relation.preposition))}in"
        elif (
            fact.object.kind == "place"
            and PLACED.fullmatch(words)
            and fact.subject.kind != "person"
        ):
            words = f"{words.removesuffix('in')}located in"  # The model needs a verb to ask with.
        sentence = f"{subject} {words} {description}"
    return f"{sentence[0].upper()}{sentence[1:]}{relation.rest}".removesuffix(".") + "."
