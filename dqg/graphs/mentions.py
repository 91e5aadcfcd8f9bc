"""The people and things that a passage mentions, and which of its phrases mention the same one."""

from collections import defaultdict

from dqg.graphs.definitions import read_definition
from dqg.graphs.parse import NOUN_SUBJECTS, Parse
from dqg.graphs.referents import (
    MAX_NAME,
    PERSON,
    PLURAL,
    THING,
    Referent,
    common_noun_pronouns,
    is_personal_name,
    phrase_referent,
    words_at,
)
from dqg.graphs.wordlist import words_of

NOUN_ROLES = words_of("dobj dative pobj poss conj appos attr oprd ROOT").union(NOUN_SUBJECTS)
NOT_REFERENTS = words_of("DATE TIME CARDINAL ORDINAL MONEY PERCENT QUANTITY")
MAX_CLIMB = 12  # steps up the tree; it keeps the time linear, however deep the tree is
MAX_NAMESAKES = 8  # how many earlier names with the same word a new name is compared with


class Mentions:
    """Read a sentence at a time, since a pronoun can settle what later phrases may stand for."""

    def __init__(self, parse: Parse, title: Referent | None) -> None:
        self.parse = parse
        self.title = title
        self.topic = title  # without a title, what the latest "X is a Y" defines
        self.referents: dict[int, Referent] = {}  # by the head of the phrase that mentions them
        self.subject_of: dict[int, int] = {}  # for a definition's verb, the head of its name
        self.defined: set[int] = set()  # those heads
        self._named: dict[str, list[Referent]] = defaultdict(list)  # by each word of the name
        if title:
            self._remember(title)

    def read(self, sentence: list[int]) -> None:
        parse, start = self.parse, sentence[0]
        if definition := read_definition(parse, sentence):
            defined, start = definition
            assert defined.token is not None
            self.subject_of[start] = defined.token
            self.defined.add(defined.token)
            self.referents[defined.token] = referent = self._known(defined, opens=sentence[0] == 0)
            if referent is self.title and defined.pronouns.isdisjoint(referent.pronouns):
                referent.pronouns = defined.pronouns  # the text knows better than the title's look
            if self.title is None or (sentence[0] == 0 and self.title.token is None):
                self.topic = referent
        for token in range(start, sentence[-1] + 1):
            if token not in self.referents and self._is_mention(token):
                self.referents[token] = self._mention(token)

    def subject(self, verb: int) -> int | None:
        return self.subject_of.get(verb, self.parse.subject(verb))

    def described(self, noun: int) -> int:
        """The phrase that a noun only describes, as "poet" does X in "X is a poet"; else itself."""
        parse, first = self.parse, noun
        for _ in range(MAX_CLIMB):  # from "editor" back to "poet" in "a poet and editor"
            first = parse.heads[first] if parse.labels[first] == "conj" else first
        if (
            parse.labels[first] == "attr"
            and (subject := self.subject(parse.heads[first])) is not None
        ):
            return subject
        head = parse.heads[noun]
        is_two_names = parse.words[noun][0].isupper() and parse.words[head][0].isupper()
        return head if parse.labels[noun] == "appos" and not is_two_names else noun

    def _is_mention(self, token: int) -> bool:
        parse = self.parse
        return (
            parse.tags[token].startswith("NN")
            and parse.labels[token] in NOUN_ROLES
            and parse.entities[token] not in NOT_REFERENTS
            and self.described(token) == token
        )

    def _mention(self, token: int) -> Referent:
        parse = self.parse
        if parse.labels[token] in NOUN_SUBJECTS and (last := self._last_conjunct(token)) != token:
            first = phrase_referent(parse, token)
            span = range(token + 1 - len(first.name), last + 1)
            is_plain = first.name and len(span) <= MAX_NAME and parse.tags[last] == "NNP"
            is_plain = is_plain and parse.words[span[0]] == first.name[0].text
            is_plain = is_plain and not {"(", "PRP$"} & {
                *parse.words[token:last],
                *parse.tags[token:last],
            }
            return Referent(words_at(parse, span) if is_plain else [], PLURAL, token)
        referent = phrase_referent(parse, token)
        if not parse.words[token][0].isupper():
            name = parse.child(token, "appos")
            if name is not None and parse.tags[name] == "NNP":  # "her aunt, Mary Paine"
                named = phrase_referent(parse, name)
                named.pronouns = common_noun_pronouns(parse.lower[token]) or named.pronouns
                return self._known(named)
            is_definite = [word.text.lower() for word in referent.name[:-1]] in (["the"], ["this"])
            if is_definite and self.topic and parse.lower[token] in self.topic.nouns:
                return self.topic  # "the film"
            return referent
        return self._known(referent)

    def _last_conjunct(self, token: int) -> int:
        for _ in range(MAX_CLIMB):
            following = self.parse.child(token, "conj")
            if following is None or self.parse.words[following - 1] == "&":
                break
            token = following
        return token

    def _known(self, new: Referent, opens: bool = False) -> Referent:
        """The earlier referent that a name stands for, or else the new one."""
        words = new.content()
        namesakes = dict.fromkeys(r for word in words for r in self._named[word][-MAX_NAMESAKES:])
        same = [old for old in namesakes if _is_same(old, new)]
        if opens and self.title in namesakes and not same:  # "Benjamin Hale is" under "Ben Hale"
            is_alias = self.title.content()[-1] == words[-1] or set(self.title.content()) <= set(
                words
            )
            same = [self.title] if is_alias else []
        if len(same) != 1:
            self._remember(new)
            return new
        old = same[0]
        old.token = new.token if old.token is None else old.token
        old.nouns |= new.nouns
        # The entity recogniser is too often wrong for a bare name to rule anything out.
        if new.nouns or new.pronouns < PERSON:
            old.narrow(new.pronouns)
        return old

    def _remember(self, referent: Referent) -> None:
        for word in set(referent.content()):
            self._named[word].append(referent)


def _is_same(old: Referent, new: Referent) -> bool:
    """The names are equal, or one is a person's first name or surname, or lacks a middle name."""
    short, long = sorted((old, new), key=lambda referent: len(referent.content()))
    few, many = short.content(), long.content()
    if old.pronouns < PERSON and new.pronouns < PERSON and old.pronouns != new.pronouns:
        return False
    if few == many:
        return True
    is_part = set(few) <= set(many) and (few[-1] == many[-1] or few == many[:1])
    return is_part and is_personal_name(long.name) and not long.pronouns <= THING | PLURAL
