"""What stands beside a name, outside any clause: an office, a trade or a date of birth."""

import re
from itertools import takewhile

from dqg.asking.entities import KIND_NOUNS, PLACE_NOUNS
from dqg.asking.names import FIXED_DATE, Span, head_of, written
from dqg.graphs.parse import Parse
from dqg.graphs.referents import PERSON, QUOTES, common_noun_pronouns
from dqg.graphs.wordlist import words_of

MAX_OFFICE = 10  # tokens
POSTS = words_of("president chairman chairwoman executive director secretary founder leader coach")
OFFICES = POSTS | words_of("""
    chief spokesman spokeswoman commander commissioner treasurer premier mayor ambassador envoy head
    chancellor analyst economist
""")
BORN = re.compile(rf"[^()]{{0,3}}\([^()]*?\bborn (?:on )?({FIXED_DATE.pattern})\b")
LIVED = re.compile(rf"\((?:[^()]*; )?({FIXED_DATE.pattern}) ?[–—-]")


def is_office(noun: str) -> bool:
    pronouns = common_noun_pronouns(noun)
    return noun in OFFICES or (pronouns is not None and pronouns <= PERSON)


def kind_noun(parse: Parse, span: Span) -> str:
    """What the word before a name says that it is: "the band Poison", "the state of Ohio"."""
    before = span.tokens.start - 1
    if before > 0 and parse.words[before] == "of":
        return parse.words[before - 1] if parse.words[before - 1] in PLACE_NOUNS else ""
    before -= before > 0 and parse.words[before] in QUOTES
    is_kind = before >= 0 and parse.words[before] in KIND_NOUNS and span.kind != "place"
    return parse.words[before] if is_kind and parse.heads[before] in span.tokens else ""


def birth_date(parse: Parse, span: Span, sentence: list[int]) -> str:
    """As in "Ada Reed (born 5 May 1950)", or "Ada Reed (1950-2020) was a banker"."""
    following = written(parse, range(span.tokens.stop, sentence[-1] + 1))
    found = BORN.match(following) or (span.is_marked and LIVED.match(following))
    return found[1] if found else ""


def office(parse: Parse, span: Span) -> str:
    """A person's, if it has a name in it: "the Norwegian prime minister", "Norway's king"."""
    tokens = _office_before(parse, span) or _office_after(parse, span)
    if len(span.tokens) < 2 or not _has_name(parse, tokens):
        return ""
    text = re.sub(r"^(?:an?|[Tt]he) ", "", written(parse, tokens))
    is_owned = any(parse.tags[token] == "POS" for token in tokens)
    return text if is_owned and parse.lower[tokens[0] - 1] != "the" else f"the {text}"


def post(parse: Parse, employer: Span, person: Span) -> str:
    """The "chief executive" in "Norvia chief executive Ada Reed"."""
    between = range(employer.tokens.stop, person.tokens.start)
    tokens = [token for token in between if parse.tags[token] not in ("POS", ",")]
    if employer.kind != "thing" or len(person.tokens) < 2 or not 0 < len(tokens) <= 3:
        return ""
    is_common = all(
        parse.words[t].islower() and parse.tags[t] in ("NN", "JJ", "VBG") for t in tokens
    )
    is_post = is_common and parse.lower[tokens[-1]] in POSTS and parse.words[tokens[0] - 1] != ","
    text = written(parse, tokens)
    return text if is_post and text != "executive" else ""  # A firm has many, and one chief.


def trade(parse: Parse, span: Span) -> str:
    """A thing's: "the wheat exporter" from "wheat exporter Norvia"."""
    tokens = _words_before(parse, span, ("NN", "JJ"))
    if len(tokens) < 2 or parse.tags[tokens[0] - 1] in ("POS", "HYPH", "PRP$", "CD"):
        return ""
    last, noun = tokens[-1], parse.words[tokens[-1]]
    is_doer = noun.islower() and noun.endswith(("er", "or")) and not is_office(noun)
    is_beside = parse.heads[last] in span.tokens or parse.heads[head_of(parse, span.tokens)] == last
    if not (is_beside and (is_doer or noun in KIND_NOUNS)):
        return ""
    text = written(parse, tokens)
    return f"the {text if parse.entities[tokens[0]] != 'O' else text[0].lower() + text[1:]}"


def _words_before(parse: Parse, span: Span, tags: tuple[str, ...]) -> list[int]:
    """The run of words with these tags that ends at the name, or at a comma or "Dr" before it."""
    end = span.tokens.start
    end -= end > 0 and parse.lower[end - 1].rstrip(".") in ("dr", "mr", "sir")
    end -= end > 0 and parse.words[end - 1] == ","

    def belongs(token: int) -> bool:
        is_near = parse.sentences[token] == parse.sentences[span.tokens.start]
        is_time = parse.entities[token] in ("DATE", "TIME")
        return is_near and parse.tags[token].startswith(tags) and not is_time

    return list(takewhile(belongs, reversed(range(end))))[::-1]


def _office_before(parse: Parse, span: Span) -> list[int]:
    """As in "Norvia chief executive Ada Reed"."""
    tokens = _words_before(parse, span, ("NN", "JJ", "POS", "HYPH"))
    if len(tokens) < 2 or not is_office(parse.lower[tokens[-1]]):
        return []
    opener = parse.lower[tokens[0] - 1] if tokens[0] else ""
    is_cut = opener in ("of", "for", "a", "an", "his", "her", "its", "their", "acting")
    is_cut |= opener == "and" and parse.words[tokens[0] - 2].istitle()
    return [] if is_cut or parse.tags[tokens[0]] in ("POS", "HYPH") else tokens


def _office_after(parse: Parse, span: Span) -> list[int]:
    """As in "Ada Reed, chief executive of Norvia,"."""
    noun, comma = parse.child(head_of(parse, span.tokens), "appos"), span.tokens.stop
    if (
        noun is None
        or noun < comma
        or parse.words[comma] != ","
        or not is_office(parse.lower[noun])
    ):
        return []
    for end in range(comma + 1, min(len(parse), comma + MAX_OFFICE + 2)):
        if parse.words[end] in (",", "."):
            return list(range(comma + 1, end)) if noun < end else []
        if parse.tags[end].startswith(("VB", "W", "-", ":")):
            break
    return []


def _has_name(parse: Parse, tokens: list[int]) -> bool:
    """A name, or a title with capitals: "Immigration Minister"."""
    is_title = len(tokens) > 1 and all(parse.tags[token] == "NNP" for token in tokens[-2:])
    return is_title or any(parse.entities[token] in ("ORG", "GPE", "NORP") for token in tokens)
