"""The names, dates and amounts in a paragraph: what can be a bridge, a clue or an answer."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Literal, NamedTuple

from dqg.graphs.definitions import read_definition
from dqg.graphs.labels import content_stems, is_content_word
from dqg.graphs.parse import Parse
from dqg.graphs.referents import MAX_NAME, NAME_PARTICLES, QUOTES, UNKNOWN, noun_pronouns
from dqg.graphs.wordlist import words_of

Kind = Literal["person", "place", "thing", "date", "amount", "phrase"]
NAMED: tuple[Kind, ...] = ("person", "place", "thing")

KINDS: dict[str, Kind] = {"PERSON": "person", "GPE": "place", "LOC": "place"}
AMOUNTS = words_of("CARDINAL MONEY PERCENT QUANTITY")
NO_NAMES = words_of("NORP LANGUAGE DATE TIME ORDINAL") | AMOUNTS
HONORIFICS = words_of("mr mrs ms miss dr sir senator president minister general prof professor")
# A date that means the same in another document, as "last week" and "Monday" don't.
FIXED_DATE = re.compile(
    r"(?:\d{1,2}(?:st|nd|rd|th)? )?(?:[A-Z][a-z]+\.? (?:\d{1,2}(?:st|nd|rd|th)?,? )?)?[12]\d{3}"
    r"|[A-Z][a-z]+\.? \d{1,2}|\d{1,2} [A-Z][a-z]+"
)


class Span(NamedTuple):
    tokens: range
    kind: Kind
    is_marked: bool = False  # quotation marks or a definition show that it is a name


def written(parse: Parse, tokens: Iterable[int]) -> str:
    """The tokens' words, spaced as in the text."""
    text, previous = "", None
    for token in tokens:
        if previous is not None:
            is_moved = token != previous + 1 and parse.words[token].isalnum()
            text += " " * (parse.spaces[token - 1] or is_moved)
        text, previous = text + parse.words[token], token
    return unicodedata.normalize("NFC", text)


def key_of(name: str) -> str:
    """The same for the spellings of a name that differ in case, punctuation or a leading "the"."""
    words = re.findall(r"\w+", unicodedata.normalize("NFC", name).casefold().replace(".", ""))
    return " ".join(words[words[:1] == ["the"] :])


def stems(text: str) -> frozenset[str]:
    """Of the text's content words."""
    return frozenset(content_stems(re.findall(r"\w+", text)))


def head_of(parse: Parse, tokens: range) -> int:
    """The last of the tokens that hangs from none of the others."""
    return next(t for t in reversed(tokens) if parse.heads[t] not in tokens or parse.heads[t] == t)


def find_spans(parse: Parse, sentence: list[int], title: list[str]) -> list[Span]:
    """They don't overlap. A quoted or defined name is whole whatever its words: "Under Siege"."""
    spans: list[Span] = []
    taken: set[int] = set()
    finders = (_defined, partial(_titled, title=title), _quoted, _values, _capitalised)
    for span in (span for find in finders for span in find(parse, sentence)):
        if 0 < len(span.tokens) <= MAX_NAME and taken.isdisjoint(span.tokens):
            spans.append(span)
            taken.update(span.tokens)
    return sorted(spans, key=lambda span: span.tokens.start)


def _defined(parse: Parse, sentence: list[int]) -> Iterator[Span]:
    if definition := read_definition(parse, sentence):
        referent, start = definition.referent, sentence[0] + (parse.words[sentence[0]] in QUOTES)
        tokens = range(start, start + len(referent.name))
        kind = KINDS.get(parse.entities[tokens[-1]], "thing")
        if "it" not in referent.pronouns and "they" not in referent.pronouns:
            yield Span(tokens, "person", True)
        elif any(parse.tags[at].startswith("NNP") for at in tokens) or start > sentence[0]:
            is_no_person = kind == "person" and referent.pronouns != UNKNOWN
            yield Span(tokens, "thing" if is_no_person else kind, True)


def _titled(parse: Parse, sentence: list[int], title: list[str]) -> Iterator[Span]:
    """The document's title, where a sentence opens with it."""
    for start in sentence[:2] if title else ():
        tokens = range(start, start + len(title))
        is_whole = tokens.stop < sentence[-1] and not parse.words[tokens.stop][0].isupper()
        if is_whole and parse.words[start : tokens.stop] == title:
            yield Span(tokens, KINDS.get(parse.entities[tokens[-1]], "thing"), True)


def _quoted(parse: Parse, sentence: list[int]) -> Iterator[Span]:
    marks = [token for token in sentence if parse.words[token] in QUOTES]
    for opening, closing in zip(marks[::2], marks[1::2], strict=False):
        tokens = range(opening + 1, closing - (parse.words[closing - 1] in (",", ".")))
        content = [parse.words[at] for at in tokens if is_content_word(parse.words[at])]
        if content and not any(map(str.islower, content)):
            yield Span(tokens, "thing", True)


def _values(parse: Parse, sentence: list[int]) -> Iterator[Span]:
    for entity, run in groupby(sentence, parse.entities.__getitem__):
        first, *rest = run
        tokens = range(first, first + 1 + len(rest))
        if entity == "DATE" and FIXED_DATE.fullmatch(written(parse, tokens)):
            yield Span(tokens, "date")
        is_in_name = first > 0 and parse.words[first - 1][0].isupper()  # "Apollo 11"
        if entity in AMOUNTS and parse.lower[first] not in ("one", "half") and not is_in_name:
            has_sign = first > 0 and parse.tags[first - 1] == "$"
            yield Span(range(first - has_sign, tokens.stop), "amount")


def _capitalised(parse: Parse, sentence: list[int]) -> Iterator[Span]:
    """Runs of capitalised words. The entity recogniser often stops short of a name's ends."""
    capitals = {token for token in sentence if _is_capital(parse, token, sentence[0])}
    inner = {token for token in sentence[1:-1] if _is_inside_name(parse, token, capitals)}
    for is_name, run in groupby(sentence, (capitals | inner).__contains__):
        tokens = list(run)
        is_noun = parse.tags[tokens[-1]].startswith(("NN", "CD"))
        if is_name and is_noun and parse.entities[tokens[-1]] not in NO_NAMES:
            yield _without_office(parse, range(tokens[0], tokens[-1] + 1))


def _is_capital(parse: Parse, token: int, first: int) -> bool:
    opens = token == first or parse.words[token - 1] in QUOTES
    is_name = parse.tags[token].startswith("NNP") or not opens
    is_time = parse.entities[token] in ("DATE", "TIME")
    return parse.words[token][0].isupper() and is_name and not is_time


def _is_inside_name(parse: Parse, token: int, capitals: set[int]) -> bool:
    """As are the 11 of "Apollo 11", the "of" of "Bank of Norway" and the "van" of "van Gogh"."""
    word, (before, entity, after) = parse.words[token], parse.entities[token - 1 : token + 2]
    if word.isdigit() and not parse.tags[token + 1].startswith("N") and entity != "DATE":
        return token - 1 in capitals
    if entity not in (*NO_NAMES, "O") and before == entity:
        return word.isdigit() or (after == entity and word not in (",", "("))
    if word == "-":
        return parse.is_inner_hyphen(token) and {token - 1, token + 1} <= capitals
    if word == "&" or (word == "of" and before != "PERSON"):
        return {token - 1, token + 1} <= capitals
    return word in NAME_PARTICLES and token + 1 in capitals


def _without_office(parse: Parse, tokens: range) -> Span:
    """A person's name is what follows "Mr" or "Chief Executive"."""
    kind = KINDS.get(parse.entities[tokens[-1]], "thing")
    titles = [token for token in tokens[:-1] if parse.lower[token].rstrip(".") in HONORIFICS]
    if titles and "of" not in parse.words[titles[-1] : tokens.stop]:
        return Span(range(titles[-1] + 1, tokens.stop), "person")
    if kind == "person" and noun_pronouns(parse.lower[tokens[-1]]):
        return Span(tokens, "thing")  # "Hume Highway"
    others = [token for token in tokens[:-2] if parse.entities[token] != "PERSON"]
    return Span(range(others[-1] + 1, tokens.stop) if others and kind == "person" else tokens, kind)
