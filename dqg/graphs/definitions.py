"""Sentences of the form "X (...) is a Y", with which encyclopaedia passages open.

They are read from the words alone, because titles such as "Under Siege" mislead the parser.
"""

import re
from typing import NamedTuple

from dqg.graphs.labels import is_content_word
from dqg.graphs.parse import Parse
from dqg.graphs.referents import (
    GROUP,
    MAX_NAME,
    PERSON,
    PLURAL,
    QUOTES,
    THING,
    UNKNOWN,
    Referent,
    common_noun_pronouns,
    is_personal_name,
    words_at,
)
from dqg.graphs.wordlist import words_of

COPULAS = words_of("is was are were")
SUBJECT_PRONOUNS = words_of("he she it they")
ARTICLES = words_of("a an the one")
NAME_ENDS = words_of("( [ { , ; or") | COPULAS
LIFE_DATES = re.compile(r"\( .*(\bborn\b|\bnée\b|[A-Z][a-z]+ (\d\d? , )?\d{4} [–—-] )")
YEAR = re.compile(r"\d{4}")
MAX_DISTANCE = 80  # tokens from the start of the sentence to its verb


class Definition(NamedTuple):
    referent: Referent
    verb: int  # all before it is the name, other names and asides


def read_definition(parse: Parse, sentence: list[int]) -> Definition | None:
    """What a sentence defines, if it is a definition."""
    verb = _copula(parse, sentence)
    name = _opening_name(parse, sentence[0], verb) if verb else None
    if not verb or not name:
        return None
    subject = parse.subject(verb)
    words = [token for token in name if is_content_word(parse.words[token])]
    head = subject if subject is not None and subject in name else words[-1]
    predicate = parse.child(verb, "attr")
    noun = "" if predicate is None else parse.lower[predicate]
    pronouns = _agreement(parse, name, verb, noun)
    return Definition(Referent(words_at(parse, name), pronouns, head, {noun}), verb)


def _copula(parse: Parse, sentence: list[int]) -> int | None:
    depth = 0
    for token in sentence[:-1][:MAX_DISTANCE]:
        word = parse.words[token]
        depth += (word == "(") - (word == ")")
        if word in SUBJECT_PRONOUNS and depth <= 0:
            return None  # "In 2010, he ..."
        if word in COPULAS and depth <= 0:
            return token if parse.lower[token + 1] in ARTICLES else None
    return None


def _opening_name(parse: Parse, start: int, verb: int) -> range | None:
    if parse.words[start] in QUOTES:
        start += 1
        end = next((t for t in range(start, verb) if parse.words[t] in QUOTES), verb)
    else:
        end = next(t for t in range(start, verb + 1) if parse.words[t] in NAME_ENDS)
        if parse.words[end] == "," and parse.words[verb - 1] not in (",", ")"):
            return None  # "Born in Oslo, Munch was a ..." opens with something else
    name = range(start, end)
    return name if len(name) <= MAX_NAME and _is_name(parse, name) else None


def _is_name(parse: Parse, tokens: range) -> bool:
    """Half of its content words have capitals, and it is no clause, as "In 1960 he" is."""
    opens_phrase = tokens and parse.tags[tokens[0]] in ("PRP$", "VBG", "VBN", "IN")
    if opens_phrase and parse.words[tokens[-1]].islower():
        return False  # "His Oslo studio", "Rising to 900 metres"
    content = [parse.words[token] for token in tokens if is_content_word(parse.words[token])]
    is_clause = any(
        parse.words[token].islower() and parse.tags[token].startswith(("PRP", "VB", "W"))
        for token in tokens
    )
    return bool(content) and 2 * sum(map(str.islower, content)) <= len(content) and not is_clause


def _agreement(parse: Parse, name: range, verb: int, noun: str) -> frozenset[str]:
    """Which pronouns suit the name, from the noun that defines it and the dates beside it."""
    if parse.words[verb] in ("are", "were"):
        return GROUP if common_noun_pronouns(noun) else PLURAL
    if pronouns := common_noun_pronouns(noun):
        return pronouns
    if LIFE_DATES.search(" ".join(parse.words[name.stop : verb])):
        return PERSON
    # A work is quoted or dated: "X is a 1984 thriller".
    is_dated = any(YEAR.fullmatch(word) for word in parse.words[verb + 1 : verb + 4])
    if is_dated or parse.words[name.stop] in QUOTES or not is_personal_name(words_at(parse, name)):
        return THING
    may_be_person = parse.entities[name[-1]] == "PERSON" or noun.endswith(("er", "or")) or not noun
    return UNKNOWN if may_be_person else THING
