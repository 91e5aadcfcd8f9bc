"""What a pronoun can stand for: a name, and the pronouns that agree with it."""

import html
import re
from dataclasses import dataclass
from typing import NamedTuple

from dqg.graphs.labels import is_content_word
from dqg.graphs.parse import Parse
from dqg.graphs.tokenizer import blank_english, clean, is_punctuation
from dqg.graphs.wordlist import words_of

PERSON = frozenset({"he", "she"})
THING = frozenset({"it"})
GROUP = frozenset({"it", "they"})
UNKNOWN = PERSON | GROUP

MEN = words_of("man boy father son brother husband king prince duke lord monk businessman")
WOMEN = words_of("""
    woman girl mother daughter sister wife queen princess duchess actress businesswoman soprano
""")
PEOPLE = words_of("""
    actor architect athlete author candidate chef child coach composer critic diplomat director
    emperor engineer entrepreneur executive filmmaker footballer founder governor judge lawyer
    leader manager minister officer painter person philosopher photographer player playwright poet
    president priest producer professor rapper scholar senator singer soldier songwriter wrestler
    writer
""")
PERSON_ENDINGS = ("ist", "ian")
GROUPS = words_of("band club company couple duo family group orchestra party team trio quartet")
THINGS = words_of("""
    airport album book building city comedy county documentary drama episode film game genus
    magazine movie musical newspaper novel opera play river school series show single sitcom song
    species station town university village
""")
BRACKETED_SUFFIX = re.compile(r"(?<=\S)\s\(([^()]*)\)$")
PLACES_AND_TIMES = words_of("GPE LOC FAC DATE EVENT")
NAME_PARTS = words_of("det amod compound nmod nummod poss case quantmod")
MAX_NAME = 16  # tokens; it keeps the text linear in size, however many pronouns there are


class Word(NamedTuple):
    text: str
    space: bool  # white space follows it
    tag: str
    entity: str


@dataclass(slots=True, eq=False)
class Referent:
    name: list[Word]
    pronouns: frozenset[str]  # of "he", "she", "it" and "they", those that may stand for it

    def content(self) -> set[str]:
        return {word.text.lower() for word in self.name if is_content_word(word.text)}

    def narrow(self, pronouns: frozenset[str]) -> None:
        """Take in new evidence, unless it contradicts the old."""
        self.pronouns = self.pronouns & pronouns or self.pronouns


def title_referent(title: str, parse: Parse) -> Referent | None:
    """What a passage is about: its title, less a bracketed suffix such as "(1956 film)"."""
    title = clean(html.unescape(title))
    suffix = BRACKETED_SUFFIX.search(title)
    tokens = blank_english().make_doc(title[: suffix.start()] if suffix else title)
    if all(is_punctuation(token.text) for token in tokens):
        return None
    # Words that the passage has too are annotated as it has them.
    seen = {word: at for at, word in reversed(list(enumerate(parse.words)))}
    name = [
        Word(token.text, bool(token.whitespace_), parse.tags[at], parse.entities[at])
        if (at := seen.get(token.text)) is not None
        else Word(token.text, bool(token.whitespace_), _guess_tag(token.text), "O")
        for token in tokens[: 2 * MAX_NAME]
    ]
    kind = suffix[1].lower().rpartition(" ")[2] if suffix else ""
    ends_hyphenated = len(name) > 1 and name[-2].text == "-"  # "Ban Ki-moon"
    is_no_person = name[-1].text.islower() and not ends_hyphenated  # "2009 Browns season"
    return Referent(name, noun_pronouns(kind) or (GROUP if is_no_person else UNKNOWN))


def _guess_tag(word: str) -> str:
    if is_punctuation(word):
        return "HYPH" if word == "-" else ","
    if word.isdigit():
        return "CD"
    if is_content_word(word):
        return "NN" if word.islower() else "NNP"
    return {"the": "DT", "a": "DT", "an": "DT", "and": "CC", "'s": "POS"}.get(word.lower(), "IN")


def noun_pronouns(noun: str) -> frozenset[str] | None:
    """The pronouns that agree with a common noun, where the noun settles it."""
    if noun in MEN or noun in WOMEN:
        return frozenset({"he" if noun in MEN else "she"})
    if noun in PEOPLE or (noun.endswith(PERSON_ENDINGS) and len(noun) > 5):
        return PERSON
    if noun in GROUPS:
        return GROUP
    return THING if noun in THINGS else None


def phrase_referent(parse: Parse, head: int) -> Referent:
    """The noun phrase that a token heads, without brackets, appositions and clauses."""
    return Referent(words_at(parse, _name_span(parse, head)), _agreement(parse, head))


def words_at(parse: Parse, tokens: range) -> list[Word]:
    return [Word(parse.words[t], parse.spaces[t], parse.tags[t], parse.entities[t]) for t in tokens]


def _name_span(parse: Parse, head: int) -> range:
    members = [head]
    for token in members:
        for child in parse.children[token]:
            if abs(child - head) < MAX_NAME // 2 and _belongs_to_name(parse, child):
                members.append(child)
    start, end = min(members), max(members)
    # What lies between the members belongs to the name, unless it is an aside.
    asides = [token for token in range(start, end) if parse.words[token] in ("(", ")", ",", ";")]
    start = max([start, *(token + 1 for token in asides if token < head)])
    end = min([end, *(token - 1 for token in asides if token > head)])
    if parse.words[head][0].isupper():  # "American rapper Eminem" is "Eminem"
        start = max([start, *(t + 1 for t in range(start, head) if _describes(parse, t))])
    if sum(parse.words[token] == '"' for token in range(start, end)) % 2:
        start = max((t + 1 for t in range(start, head) if parse.words[t] == '"'), default=start)
    return range(start, end + 1)


def _describes(parse: Parse, token: int) -> bool:
    word = parse.words[token]
    is_noun = parse.tags[token] == "NN" or noun_pronouns(word) is not None
    return is_noun and word.islower() and parse.spaces[token]


def _belongs_to_name(parse: Parse, token: int) -> bool:
    label, head = parse.labels[token], parse.heads[token]
    if label in NAME_PARTS:
        return parse.tags[token] not in ("PRP$", "WP$") and (token <= head + 1 or label == "case")
    if label == "prep":  # "University of Oslo"
        noun = parse.child(token, "pobj")
        named = noun is not None and (parse.words[head][0] + parse.words[noun][0]).isupper()
        return named and token == head + 1
    if label == "conj":  # "Brooks & Dunn" is one name, but two people's names are not
        return parse.words[token][0].isupper() and parse.entities[head] != "PERSON"
    return label == "pobj"


def _agreement(parse: Parse, head: int) -> frozenset[str]:
    tag = parse.tags[head]
    if tag in ("NN", "NNS") or not parse.words[head][0].isupper():
        return frozenset({"they"}) if tag == "NNS" else noun_pronouns(parse.lower[head]) or THING
    for child in parse.children[head]:  # "the band Poison", "singer Ellie Goulding"
        if child < head and (described := noun_pronouns(parse.words[child])):
            return described
    if parse.entities[head] == "PERSON":
        return PERSON
    if tag == "NNPS" or parse.child(head, "det") is not None:
        return GROUP
    return THING if parse.entities[head] in PLACES_AND_TIMES else UNKNOWN
