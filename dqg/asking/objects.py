"""The objects of a clause: the names, values and short phrases that its predicate governs."""

from collections.abc import Iterator
from typing import NamedTuple

from dqg.asking.clauses import Clause, descendants
from dqg.asking.names import NAMED, Span, head_of
from dqg.graphs.labels import is_content_word
from dqg.graphs.mentions import MAX_CLIMB
from dqg.graphs.parse import Parse
from dqg.graphs.referents import QUOTES
from dqg.graphs.wordlist import words_of

MAX_PHRASE = 7  # tokens of an answer that is no name
PHRASE_PREPOSITIONS = words_of("for to with from of by against about into over on")
KINDS_OF_PLACE = words_of("city state town province island village county country countries")
# Such a word leans on an earlier sentence, or says that something is not so.
NOT_PLAIN = words_of("""
    not n't n’t never no i we you our my your this these those he she it they him them here same
    other another
""")
VAGUE = NOT_PLAIN | words_of("""
    similar further more some any several many most first second third latest few
""")
NO_PHRASE_TAGS = ("PRP", "W", "VB", ",", "-", "`", "'")


class Object(NamedTuple):
    span: Span
    head: int  # what the verb or the preposition governs: "city" in "in the city of Oslo"
    slot: range  # from after the verb or the preposition to the end of the object
    address: range  # the span, and the places around a place: "Oslo, Norway"
    phrase: range  # that with the words that it needs in a sentence: "the 1994 Olympics"
    listed: bool  # it is one of several, as in "Oslo and Bergen"


def find_objects(parse: Parse, clause: Clause, spans: list[Span]) -> Iterator[Object]:
    inside = set(clause.predicate)
    names = [span for span in spans if inside.issuperset(span.tokens)]
    said_of = None if clause.reported is None else parse.subject(clause.reported)
    heads = inside.intersection([*_nouns(parse, clause), said_of])
    phrases = filter(None, (short_phrase(parse, head, names) for head in sorted(heads)))
    for span in [*names, *(phrase for phrase in phrases if inside.issuperset(phrase.tokens))]:
        address = _address(parse, span, names)
        own = head_of(parse, address)
        head = _governed(parse, span, own)
        is_governed = parse.labels[head] in ("dobj", "pobj", "oprd") or head == said_of
        if not is_governed or head not in inside:
            continue
        start = min(descendants(parse, head) & inside)
        end = address.stop + (address.stop in inside and parse.words[address.stop] in QUOTES)
        if not _is_whole(parse, span, start, end if end in inside else None):
            continue
        children = (child for token in {head, *address} for child in parse.children[token])
        listed = any(parse.labels[child] == "conj" and child not in address for child in children)
        opener = parse.lower[address.start - 1]
        first = address.start - (opener == "the" or opener in QUOTES)
        if head == own and span.kind not in ("place", "person"):
            first = min(start, address.start)
        yield Object(span, head, range(start, end), address, range(first, end), listed)


def short_phrase(parse: Parse, head: int, spans: list[Span]) -> Span | None:
    """A common noun's phrase, if it is short and says something: "eight new ships", "insulin"."""
    is_common = parse.tags[head] in ("NN", "NNS") and parse.words[head].islower()
    if not is_common or parse.entities[head] != "O" or any(head in span.tokens for span in spans):
        return None
    tokens = sorted(descendants(parse, head))
    goes_on = {"of", "and", ","}.intersection(parse.lower[head + 1 : head + 2])
    if len(tokens) > MAX_PHRASE and not goes_on:
        tokens = tokens[: tokens.index(head) + 1]
    whole = range(tokens[0], tokens[-1] + 1)
    is_bare = tokens == [head] and parse.tags[head] == "NN"
    says_more = is_bare or sum(is_content_word(parse.words[token]) for token in tokens) > 1
    is_vague = any(
        parse.tags[t].startswith(NO_PHRASE_TAGS) or parse.lower[t] in VAGUE for t in tokens
    )
    is_short = len(tokens) == len(whole) <= MAX_PHRASE
    return Span(whole, "phrase") if says_more and is_short and not is_vague else None


def _nouns(parse: Parse, clause: Clause) -> Iterator[int | None]:
    """What the main verb governs, directly or by a preposition, and so does "buy" in "to buy"."""
    main = clause.verb if clause.reported is None else clause.reported
    for verb in (main, *(t for t in parse.children[main] if parse.labels[t] == "xcomp")):
        yield parse.child(verb, "dobj")
        for child in parse.children[verb]:
            if parse.lower[child] in PHRASE_PREPOSITIONS:
                yield parse.child(child, "pobj")


def _address(parse: Parse, span: Span, spans: list[Span]) -> range:
    start, stop = span.tokens.start, span.tokens.stop
    for other in spans if span.kind in NAMED else ():
        if other.kind == "place" and other.tokens.start == stop + 1 and parse.words[stop] == ",":
            stop = other.tokens.stop
    for other in reversed(spans) if span.kind == "place" else ():
        if other.kind in NAMED and other.tokens.stop == start - 1 and parse.words[start - 1] == ",":
            start = other.tokens.start
    has_and = {"and", "or"}.intersection(parse.lower[stop : stop + 2])
    is_list = has_and and {"NNP", "CC", "DT"}.intersection(parse.tags[stop + 1 : stop + 2])
    return span.tokens if is_list else range(start, stop)


def _governed(parse: Parse, span: Span, head: int) -> int:
    """The first of a list, or the noun that brings in a name: "the band, Poison"."""
    for _ in range(MAX_CLIMB):
        above = parse.heads[head]
        is_brought_in = parse.labels[head] == "appos" and parse.words[above].islower()
        if parse.labels[head] == "conj" or (is_brought_in and span.kind in NAMED):
            head = above
    is_place_of = span.kind == "place" and parse.lower[parse.heads[head]] == "of"
    noun = parse.heads[parse.heads[head]]
    return noun if is_place_of and parse.lower[noun] in KINDS_OF_PLACE else head


def _is_whole(parse: Parse, span: Span, start: int, following: int | None) -> bool:
    """It is not just a part of its phrase, as "Oslo" is of "Oslo's port", or one end of a range."""
    if span.kind == "date" and parse.lower[start - 1] in ("from", "to"):
        return False
    if following is None:
        return True
    is_share = span.kind == "amount" and parse.lower[following] == "of"
    return not is_share and not parse.tags[following].startswith(("NN", "POS", "HYPH", "CD"))
