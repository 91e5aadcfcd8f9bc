"""The subject of each verb, where the sentence gives it once for several verbs or leaves it out."""

from typing import NamedTuple

from dqg.asking.names import written
from dqg.graphs.definitions import COPULAS
from dqg.graphs.mentions import MAX_CLIMB
from dqg.graphs.parse import Parse
from dqg.graphs.wordlist import words_of

RELATIVES = words_of("who which that")

Named = dict[int, int | None]  # for the verb after an opening name, the head of that name


class Subject(NamedTuple):
    head: int  # which may be a pronoun
    link: str = ""  # the auxiliary that the sentence leaves out, as before "founded by Ada Reed"
    lead: range = range(0)  # what a participle hangs from: "is a bank" before "based in Oslo"


def find_subject(parse: Parse, verb: int, named: Named) -> Subject | None:
    first = verb  # of coordinated verbs
    for _ in range(MAX_CLIMB):
        if parse.labels[first] == "conj" and parse.subject(first) is None and first not in named:
            first = parse.heads[first]
    head = named.get(first, parse.subject(first))
    if head is None:
        return _of_participle(parse, verb, first, named)
    if parse.labels[first] == "relcl":
        # With a subject of its own, the clause lacks its object: "the bank that Reed founded".
        return _of_relative(parse, head, first, named) if parse.lower[head] in RELATIVES else None
    is_gerund = parse.tags[verb] == "VBG" and parse.child(verb, "aux") is None
    if is_gerund or parse.lower[head] in RELATIVES:
        return None
    if first != verb and parse.tags[verb] == "VBN" and not parse.child(verb, "aux", "auxpass"):
        # "was founded in 1990 and sold in 2001"
        shared = [token for token in parse.children[first] if parse.labels[token].startswith("aux")]
        return Subject(head, written(parse, shared))
    return Subject(head)


def _of_relative(parse: Parse, pronoun: int, verb: int, named: Named) -> Subject | None:
    noun = parse.heads[verb]
    agrees = (parse.lower[pronoun] == "who") == (parse.entities[noun] == "PERSON")
    if parse.words[noun][0].isupper() and not agrees:
        return None  # The parser hung the clause from the wrong name.
    if (described := _described(parse, noun, named)) is not None:
        # In "is a group of volunteers who work", the verb is that of the volunteers.
        is_plural = parse.tags[verb] == "VBP" and parse.tags[noun] == "NN"
        return None if is_plural else Subject(described)
    return Subject(noun) if parse.words[pronoun - 1] == "," else None


def _of_participle(parse: Parse, verb: int, first: int, named: Named) -> Subject | None:
    noun, label, is_apart = parse.heads[first], parse.labels[first], parse.words[first - 1] == ","
    is_participle = parse.tags[verb] in ("VBN", "VBG") or parse.child(verb, "agent") is not None
    if not is_participle or not (label == "acl" or (label == "advcl" and is_apart)):
        return None
    if label == "advcl":  # In "is a film, starring ...", the parser hangs it from any verb before.
        while parse.labels[noun] in ("acl", "conj") and parse.tags[noun] == "VBN":
            noun = parse.heads[noun]
        noun = parse.child(noun, "attr") or noun
    if (described := _described(parse, noun, named)) is not None:
        return Subject(described, lead=range(parse.heads[noun], noun + 1))
    is_passive = label == "acl" and is_apart and parse.tags[verb] != "VBG"
    return Subject(noun, "was") if is_passive else None


def _described(parse: Parse, noun: int, named: Named) -> int | None:
    """From "bank" to "Norvia" in "Norvia is a bank"."""
    copula = parse.heads[noun]
    if parse.labels[noun] == "attr" and parse.lower[copula] in COPULAS:
        return named.get(copula, parse.subject(copula))
    return None
