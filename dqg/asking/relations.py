"""A clause cut down to what ties its subject to one of its objects.

"Reed founded Norvia in Oslo in 1990" ties Reed to 1990 by "founded Norvia in".
"""

from typing import Literal, NamedTuple

from dqg.asking.clauses import Clause, descendants
from dqg.asking.names import written
from dqg.asking.objects import MAX_PHRASE, NOT_PLAIN, Object
from dqg.graphs.parse import NOUN_SUBJECTS, Parse
from dqg.graphs.referents import QUOTES
from dqg.graphs.wordlist import words_of

MAX_DEPTH = 7  # steps up the tree from an object to the clause's verb
MAX_REPORTED = 14  # tokens after the subject of a reported clause
LOCATIVE = words_of("in on at within")
# What one of these begins can be left off the end of a clause, and the rest stays true.
OPTIONAL = words_of("""
    in on at during after before since for with by under while when following through via because
    due last yesterday today earlier , and
""")
# Participles that describe a present state: "a bank based in Oslo" is based there, not was.
STATES = words_of("based located situated headquartered owned operated known composed")
# After these, the clause doesn't hold of the object by itself.
NO_RELATIONS = words_of("between among than like including such despite without except or only")
HEDGES = words_of("could might would should may probably there")  # They are harmless after "says".

Governor = Literal["verb", "complement", "noun"]


class Relation(NamedTuple):
    words: str  # between the subject and the object: "is a bank founded by"
    bare: str = ""  # the same without the subject's description: "was founded by"
    preposition: str = ""  # the last of those words, if it is one
    governor: Governor = "verb"  # of the object: a verb, the noun after "is", or another noun
    rest: str = ""  # what must follow the object: " of fraud" after "accused X"


def find_relation(parse: Parse, clause: Clause, object: Object) -> Relation | None:
    """None unless the words make a plain statement that stands by itself."""
    path = _path(parse, clause, object)
    if not path or object.slot[-1] not in clause.predicate:
        return None
    before = clause.predicate[: clause.predicate.index(object.slot.start)]
    after = _rest(parse, clause, object)
    if not _is_plain(parse, clause, before, after):
        return None
    preposition = parse.lower[before[-1]] if parse.labels[object.head] == "pobj" else ""
    asides = _asides(parse, clause, {*path, before[-1]})
    before = [token for token in before if token not in asides]
    if object.span.kind == "place" and preposition in ("in", "within"):
        before, path = _shortest_address(parse, before, path)

    said = written(parse, before)
    if preposition:  # It has a capital if it opened the sentence.
        said = said[: -len(preposition)] + preposition
    words = bare = f"{clause.subject.link} {said}".lstrip()
    if lead := clause.subject.lead:
        is_state = parse.lower[clause.verb] in STATES or parse.tags[clause.verb] == "VBG"
        words = f"{written(parse, lead)} {said}"
        bare = f"{parse.lower[lead[0]] if is_state else 'was'} {said}"
    rest = f" {written(parse, after)}".rstrip()
    return Relation(words, bare, preposition, _governor(parse, path), rest)


def _path(parse: Parse, clause: Clause, object: Object) -> list[int]:
    """From what governs the object up to the clause's verb; empty if there is no good way."""
    path = [parse.heads[object.head]]
    if parse.labels[object.head] == "pobj":
        if path[0] != object.slot.start - 1:
            return []
        path = [parse.heads[path[0]]]
    while path[-1] != clause.verb and len(path) < MAX_DEPTH:
        path.append(parse.heads[path[-1]])
    is_reached = path[-1] == clause.verb and clause.reported in (None, *path)
    # In "dozens of Norvia and Helix offices", the parser takes Norvia for the object of "of".
    is_doubtful = object.listed and parse.labels[path[0]] in ("dobj", "pobj")
    return path if is_reached and not is_doubtful else []


def _rest(parse: Parse, clause: Clause, object: Object) -> list[int]:
    after = clause.predicate[clause.predicate.index(object.slot[-1]) + 1 :]
    if not after or parse.labels[object.head] in NOUN_SUBJECTS:
        return after
    word = parse.lower[after[0]]
    is_closed = parse.labels[object.head] == "pobj" and word not in ("of", "to")
    return [] if object.listed or is_closed or word in OPTIONAL else after


def _is_plain(parse: Parse, clause: Clause, before: list[int], after: list[int]) -> bool:
    said = [parse.lower[token] for token in (*before, *after)]
    if clause.verb not in before or clause.reported not in (None, *before, *after[:-2]):
        return False
    if len(after) > (MAX_REPORTED if clause.reported in after else MAX_PHRASE):
        return False
    has_link = bool(clause.subject.link or clause.subject.lead)
    lacks_link = parse.tags[before[0]] == "VBN" and said[0].endswith("n") and not has_link
    is_cut = bool(after) and parse.tags[after[-1]] in ("IN", "TO", "DT", "CC")
    is_cut |= "," in said[len(before) - 2 : len(before)]  # "leads the race, with Norvia close by"
    if lacks_link or is_cut or sum(word in QUOTES for word in said) % 2:
        return False
    is_hedged = clause.reported is None and not HEDGES.isdisjoint(said)
    return (
        NOT_PLAIN.isdisjoint(said)
        and NO_RELATIONS.isdisjoint(said[: len(before)])
        and not is_hedged
    )


def _asides(parse: Parse, clause: Clause, needed: set[int]) -> set[int]:
    """The verb's phrases of time and place that the object has no part in."""
    asides: set[int] = set()
    for child in parse.children[clause.verb]:
        noun = parse.child(child, "pobj") if parse.lower[child] in ("in", "on", "at") else None
        kinds = ("DATE", "TIME") if parse.lower[child] == "on" else ("DATE", "TIME", "GPE")
        if noun is not None and parse.entities[noun] in kinds:
            tokens = descendants(parse, child)
            asides |= tokens if needed.isdisjoint(tokens) else set()
    return asides


def _shortest_address(
    parse: Parse, before: list[int], path: list[int]
) -> tuple[list[int], list[int]]:
    """ "Is a town on the island of Oahu in" says no more of Hawaii than "is a town in"."""
    steps = [t for t in before if parse.labels[t] == "prep" and parse.heads[t] in path]
    places = [token for token in steps if parse.lower[token] in LOCATIVE]
    if not places or parse.heads[places[0]] not in path[-2:]:
        return before, path
    if not all(parse.lower[t] in (*LOCATIVE, "of") for t in steps[steps.index(places[0]) :]):
        return before, path
    shortened = [*before[: before.index(places[0])], before[-1]]
    return shortened, path[path.index(parse.heads[places[0]]) :]


def _governor(parse: Parse, path: list[int]) -> Governor:
    if parse.tags[path[0]].startswith("VB") or parse.labels[path[0]] == "acomp":
        return "verb"
    return "complement" if parse.labels[path[0]] == "attr" and len(path) == 2 else "noun"
