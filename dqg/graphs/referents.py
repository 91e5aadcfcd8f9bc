"""What a pronoun can stand for: a name, and the pronouns that agree with it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dqg.graphs.labels import is_content_word
from dqg.graphs.parse import NOUN_SUBJECTS, Parse
from dqg.graphs.tokenizer import is_punctuation
from dqg.graphs.wordlist import words_of

PERSON = frozenset({"he", "she"})
THING = frozenset({"it"})
PLURAL = frozenset({"they"})
GROUP = THING | PLURAL
UNKNOWN = PERSON | THING  # "they" needs a sign of a plural or a group

MEN = words_of("""
    man boy father son brother husband uncle nephew grandfather grandson boyfriend king prince duke
    earl baron lord sir mr monk pope businessman
""")
WOMEN = words_of("""
    woman girl mother daughter sister wife widow aunt niece grandmother granddaughter girlfriend
    queen princess duchess countess baroness empress lady dame mrs ms miss actress businesswoman
    soprano
""")
PEOPLE = words_of("""
    actor architect athlete author boxer candidate captain chef child coach composer cousin critic
    dancer designer diplomat director doctor driver drummer editor emperor engineer entrepreneur
    executive filmmaker footballer founder friend governor judge lawyer leader manager minister
    officer painter person philosopher photographer player playwright poet president priest
    producer professor quarterback rapper scholar screenwriter senator singer soldier songwriter
    student teacher wrestler writer
""")
PERSON_ENDINGS = ("ist", "ian")
ABSTRACT_ENDINGS = ("ism", "ology", "tion", "ics", "ity", "ment", "ship")
GROUPS = words_of("""
    army association band club company corporation council couple duo family fc f.c group inc
    orchestra party quartet records society team trio union
""")
THINGS = words_of("""
    academy act airport album award awards battle book bridge building castle center centre
    championship church city college comedy county creek cup district documentary drama election
    episode festival film game genus hospital hotel house institute island islands lake league
    magazine mill mountain movie museum musical newspaper novel opera park play prize railway river
    road school season series show single sitcom song soundtrack species stadium station street
    theatre tour town university valley village war
""")
NAME_PARTICLES = words_of("al bin da de del della der di du el la le van von y -")
QUOTES = words_of('" “ ” ``') | {"''"}
NOT_PEOPLE = words_of("GPE LOC FAC EVENT WORK_OF_ART LAW")
NAME_PARTS = words_of("det amod compound nmod nummod poss case quantmod")
MAX_NAME = 16  # tokens; it keeps the text linear in size, however many pronouns there are


class Word(NamedTuple):
    text: str
    space: bool  # white space follows it
    tag: str
    entity: str

    def is_in_nodes(self) -> bool:
        """Of punctuation, a name's node keeps only hyphens and apostrophes."""
        return self.tag in ("HYPH", "POS") or not is_punctuation(self.text)


@dataclass(slots=True, eq=False)
class Referent:
    name: list[Word]  # empty if the text has no words that could take a pronoun's place
    pronouns: frozenset[str]  # of "he", "she", "it" and "they", those that may stand for it
    token: int | None = None  # the head of its first mention; None if only the title names it
    nouns: set[str] = field(default_factory=set)  # what it is said to be, such as "film"

    def content(self) -> list[str]:
        """The name's lower-cased content words, with such first names as Will and Per."""
        words = [word.text for word in self.name]
        kept = [w for w in words if is_content_word(w) or (w.istitle() and w not in ("The", "A"))]
        return [word.lower() for word in kept]

    def narrow(self, pronouns: frozenset[str]) -> None:
        """Take in new evidence, unless it contradicts the old."""
        self.pronouns = self.pronouns & pronouns or self.pronouns


def is_personal_name(name: list[Word]) -> bool:
    """It has the look of a person's name."""
    words = [word.text for word in name]
    words = [w for at, w in enumerate(words) if not at or words[at - 1] != "-"]  # "Ki-moon"
    if "of" in words[1:] and noun_pronouns(words[0].lower()) not in (THING, GROUP):
        words = words[: words.index("of")]  # "Anne of Cleves"
    return 0 < len(words) <= 5 and all(
        word in NAME_PARTICLES
        or (
            word[0].isupper()
            and (is_content_word(word) or (word != "The" and len(words) > 1))
            and not word.endswith(ABSTRACT_ENDINGS)
            and noun_pronouns(word.lower()) not in (THING, GROUP)
        )
        for word in words
    )


def noun_pronouns(noun: str) -> frozenset[str] | None:
    """The pronouns that agree with a common noun, where the noun settles it."""
    noun = noun.removesuffix(".")
    if noun in MEN or noun in WOMEN:
        return frozenset({"he" if noun in MEN else "she"})
    if noun in PEOPLE:
        return PERSON
    if noun in GROUPS:
        return GROUP
    return THING if noun in THINGS else None


def common_noun_pronouns(noun: str) -> frozenset[str] | None:
    """The same for a word that is known to be no name, so that its ending can be trusted."""
    is_person = noun.endswith(PERSON_ENDINGS) and len(noun) > 5
    return noun_pronouns(noun) or (PERSON if is_person else None)


def phrase_referent(parse: Parse, head: int) -> Referent:
    """The noun phrase that a token heads, without brackets, appositions and clauses."""
    span = _name_span(parse, head)
    name = words_at(parse, span)
    return Referent(
        name if _can_be_repeated(parse, span, head) else [], _agreement(parse, head), head
    )


def _can_be_repeated(parse: Parse, span: range, head: int) -> bool:
    """A name or "the mill" means the same a second time, but "a mill" or "his mill" does not."""
    if any(parse.labels[child] == "poss" and child not in span for child in parse.children[head]):
        return False
    if parse.words[head][0].isupper() and parse.tags[head].startswith("NNP"):
        return parse.lower[span[0]] not in ("a", "an")
    return parse.lower[span[0]] in ("the", "this", "these") and parse.child(head, "prep") is None


def words_at(parse: Parse, tokens: range) -> list[Word]:
    columns = parse.words, parse.spaces, parse.tags, parse.entities
    return list(map(Word, *(column[tokens.start : tokens.stop] for column in columns)))


def _name_span(parse: Parse, head: int) -> range:
    members = [head]
    for token in members:
        for child in parse.children[token]:
            if abs(child - head) < MAX_NAME // 2 and _belongs_to_name(parse, child):
                members.append(child)
    start, end = min(members), max(members)
    if start and parse.words[start - 1].istitle() and parse.labels[start - 1] == "prep":
        start -= not parse.children[
            start - 1
        ]  # a first name that the parser took for a preposition
    if parse.tags[end] == "POS" and end > head:
        end -= 1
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
    is_noun = parse.tags[token] == "NN" or common_noun_pronouns(word) is not None
    return is_noun and word.islower() and parse.spaces[token]


def _belongs_to_name(parse: Parse, token: int) -> bool:
    label, head = parse.labels[token], parse.heads[token]
    if label in NAME_PARTS:
        return parse.tags[token] not in ("PRP$", "WP$") and (token <= head + 1 or label == "case")
    if label == "prep":  # "University of Oslo"
        noun = parse.child(token, "pobj")
        named = noun is not None and (parse.words[head][0] + parse.words[noun][0]).isupper()
        return named and token == head + 1
    if label == "conj":  # "Brooks & Dunn" is one name
        return parse.words[token - 1] == "&"
    return label == "pobj"


def _agreement(parse: Parse, head: int) -> frozenset[str]:
    tag, word = parse.tags[head], parse.lower[head]
    if not parse.words[head][0].isupper() or (tag in ("NN", "NNS") and parse.entities[head] == "O"):
        return PLURAL if tag == "NNS" else common_noun_pronouns(word) or THING
    if head + 1 < len(parse) and parse.words[head + 1] in QUOTES and not parse.spaces[head]:
        return THING
    is_person = parse.entities[head] == "PERSON"
    for child in parse.children[head]:  # "the band Poison", "Mrs. Okell"
        described = noun_pronouns(parse.lower[child]) if child < head else None
        if described and (parse.words[child].islower() or (is_person and described <= PERSON)):
            return described
    if is_person:
        return PERSON
    if described := noun_pronouns(word):
        return described
    if parse.child(head, "det") is not None:
        return GROUP if word.endswith("s") else THING
    # The entity recogniser takes many surnames for places, but a place is seldom a subject.
    # After a place and a comma, as in "Pune, India", the parser may still take it for one.
    is_region = head > 1 and parse.words[head - 1] == "," and parse.entities[head - 2] == "GPE"
    is_subject = parse.labels[head] in NOUN_SUBJECTS and not is_region
    is_thing = parse.entities[head] in NOT_PEOPLE and not is_subject
    return THING if is_thing else UNKNOWN
