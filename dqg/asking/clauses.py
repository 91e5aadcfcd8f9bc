"""A sentence as simple clauses, each a subject and what is said of it.

"Norvia, founded by Ada Reed, is a bank based in Oslo" has "Norvia was founded by Ada Reed" and
"Norvia is a bank based in Oslo". A clause keeps the sentence's words in their order.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from dqg.asking.subjects import Named, Subject, find_subject
from dqg.graphs.definitions import read_definition
from dqg.graphs.mentions import MAX_CLIMB
from dqg.graphs.parse import Parse
from dqg.graphs.referents import QUOTES
from dqg.graphs.wordlist import words_of

# What follows these verbs is reported as true, as it is not after "denied" or "hopes".
REPORTING = words_of("""
    said says say announced confirmed reported told added noted believes warned warns
""")
NO_VERBS = words_of("actors actresses singers")  # The tagger takes them for verbs before a name.
CONDITIONS = words_of("if unless whether until")
BREAKS = words_of("; : – — -- -")
BEFORE_VERB = words_of("aux auxpass neg advmod")
SEQUENCE = words_of("also then later")  # They refer to a sentence that the clause comes without.


class Clause(NamedTuple):
    subject: Subject
    verb: int
    predicate: list[int]  # the verb with its auxiliaries, and what follows
    reported: int | None  # the verb of what the subject says, if this one is "says"


def find_clauses(parse: Parse, sentence: list[int], name: range) -> Iterator[Clause]:
    """`name` is one that opens the sentence. Its words are no verbs, whatever they look like."""
    if parse.words[sentence[-1]] == "?":
        return
    tokens = _outside_brackets(parse, sentence)
    named = _opening_verb(parse, sentence, tokens, name)
    for verb in tokens:
        is_verb = parse.tags[verb].startswith("VB") and verb >= min(named, default=0)
        if not is_verb or parse.lower[verb] in NO_VERBS or not _is_asserted(parse, verb):
            continue
        reported = parse.child(verb, "ccomp")
        if reported is not None and (reported < verb or parse.lower[verb] not in REPORTING):
            continue
        subject, predicate = find_subject(parse, verb, named), _predicate(parse, verb, tokens)
        if subject and predicate and set(subject.lead).issubset(tokens):
            yield Clause(subject, verb, predicate, reported)


def descendants(parse: Parse, head: int) -> set[int]:
    """The head and what hangs from it, but for the verbs that have clauses of their own."""
    found = [head]
    for token in found:
        for child in parse.children[token]:
            is_beside = parse.labels[child] in ("conj", "advcl", "parataxis", "dep")
            describes = parse.labels[token] == "attr" and parse.labels[child] in ("acl", "relcl")
            if not (parse.tags[child].startswith("VB") and (is_beside or describes)):
                found.append(child)
    return set(found)


def _outside_brackets(parse: Parse, sentence: list[int]) -> list[int]:
    outside, depth = [], 0
    for token in sentence:
        depth += parse.words[token] in ("(", "[")
        if not depth and not parse.words[token].startswith("["):
            outside.append(token)
        depth = max(0, depth - (parse.words[token] in (")", "]")))
    return outside


def _opening_verb(parse: Parse, sentence: list[int], tokens: list[int], name: range) -> Named:
    if definition := read_definition(parse, sentence):
        return {definition.verb: definition.referent.token}
    verb = next((t for t in tokens if t >= name.stop and parse.words[t] not in QUOTES), None)
    if not name or verb is None or parse.tags[verb] not in ("VBZ", "VBD", "VBP"):
        return {}
    return {parse.heads[verb] if parse.labels[verb].startswith("aux") else verb: name[-1]}


def _is_asserted(parse: Parse, verb: int) -> bool:
    for _ in range(MAX_CLIMB):
        head = parse.heads[verb]
        if any(parse.lower[child] in CONDITIONS for child in parse.children[verb]):
            return False
        if head == verb:
            return True
        if parse.labels[verb] == "ccomp" and parse.lower[head] not in REPORTING:
            return False
        verb = head
    return False


def _predicate(parse: Parse, verb: int, tokens: list[int]) -> list[int]:
    """From the verb's auxiliaries up to where the sentence turns to something else."""
    start = min([verb, *(t for t in parse.children[verb] if parse.labels[t].startswith("aux"))])
    while start - 1 in parse.children[verb] and parse.labels[start - 1] in BEFORE_VERB:
        start -= 1
    is_inverted = start < (parse.subject(verb) or 0) < verb  # "Only then did Reed leave"
    if is_inverted or parse.tags[start].startswith(("W", "TO")):
        return []
    own = descendants(parse, verb)
    following = (token for token in tokens if token >= start)
    run = takewhile(lambda t: t <= verb or (t in own and not _turns(parse, t)), following)
    predicate = [token for token in run if parse.lower[token] not in SEQUENCE]
    while predicate and _is_loose_end(parse, predicate[-1]):
        predicate.pop()
    for child in parse.children[verb]:  # "In 1990, Reed founded Norvia"
        if child < start and parse.lower[child] in ("in", "on") and parse.labels[child] == "prep":
            fronted = sorted(descendants(parse, child))
            if all(parse.entities[token] == "DATE" for token in fronted[1:]):
                predicate += fronted
    return predicate if verb in predicate[:-1] else []


def _is_loose_end(parse: Parse, token: int) -> bool:
    is_mark = parse.is_punctuation(token) and parse.words[token] not in QUOTES
    return is_mark or parse.tags[token] == "CC"


def _turns(parse: Parse, token: int) -> bool:
    """It is a mark at which the clause ends. Commas go on in dates, addresses and lists."""
    if parse.words[token] != "," or token + 1 == len(parse):
        return parse.words[token] in BREAKS and parse.spaces[token]
    head, after = parse.heads[token], parse.entities[token + 1]
    is_list = not parse.tags[head].startswith("VB") and parse.child(head, "conj") is not None
    is_date = after == parse.entities[token - 1] == "DATE"
    is_address = after == "GPE" and parse.words[token - 1][0].isupper()
    return not (is_list or is_date or is_address or parse.labels[token - 1] == "amod")
