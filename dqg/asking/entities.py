"""Who and what a document names, whichever form of the name each sentence uses."""

import re
from typing import NamedTuple

from dqg.asking.names import NAMED, Kind, Span, head_of, key_of, written
from dqg.graphs.parse import SUBJECTS, Parse
from dqg.graphs.referents import GROUPS, THINGS
from dqg.graphs.wordlist import words_of
from dqg.graphs.words import read_words

YEAR = re.compile(r"\d{4}")
BRACKETED = re.compile(r"\s*\([^()]*\)$")
# Nouns that say what kind of thing a name stands for.
KIND_NOUNS = (GROUPS | THINGS) - words_of("inc fc f.c records awards islands") | words_of("""
    agency airline bank board brand brewery channel commission committee conference country
    department division firm franchise government kingdom label ministry nation network organisation
    organization program programme project province publisher region ship state studio territory
    tournament yacht
""")
ORGANIZATIONS = GROUPS | words_of("organization organisation agency bank firm government")
PLACE_NOUNS = words_of("country state city town village county district province region island")
# Every country has its own, so a name made only of these words may mean another in each document.
GENERIC = KIND_NOUNS | words_of("""
    federal national supreme high central royal general of the and house senate congress
    parliament assembly representatives court cabinet opposition police navy air force prime
    minister president governor north south east west northern southern eastern western defence
    defense foreign justice treasury finance interior health education office board test best
    democratic republican labor labour liberal conservative chief executive secretary ceo
""")
SAME_COUNTRY = dict.fromkeys(["us", "usa", "united states of america"], "united states")
SAME_COUNTRY |= {"uk": "united kingdom"}


class Entity(NamedTuple):
    text: str  # as the sentence has it
    key: str  # the same in every document that names it; empty if this one doesn't say who it is
    kind: Kind
    article: str = ""  # "the " if the name takes it

    @property
    def phrase(self) -> str:
        return self.article + self.text


def value(text: str, kind: Kind = "date") -> Entity:
    """What is no name. A date can join documents by its year, and a bare noun such as "insulin"
    can if a document is about it."""
    year = YEAR.search(text) if kind == "date" else None
    is_bare = kind == "phrase" and text.isalpha()
    return Entity(text, year[0] if year else text * is_bare, kind)


class Entities:
    """Meets a document's names in order, since later sentences shorten those of earlier ones."""

    def __init__(self, title: str) -> None:
        self.title = BRACKETED.sub("", title)
        self.title_words = read_words(self.title)
        # What the title names, once the text has named it too. With no title, the first subject.
        self.topic: Entity | None = None
        self.topic_nouns = {word.lower() for word in self.title_words[-1:]}  # as in "the film"
        self.nouns: dict[str, str] = {}  # by key, what the document says it is, such as "bank"
        self._known: dict[str, Entity | None] = {}  # by any form of a name; None if two share it
        self._is_new = True  # It has met no name yet.

    def meet(self, parse: Parse, span: Span) -> Entity:
        text, kind, start = written(parse, span.tokens), span.kind, span.tokens[0]
        if kind not in NAMED:
            return value(text, kind)
        key = SAME_COUNTRY.get(key_of(text), key_of(text)) if kind == "place" else key_of(text)
        has_article = start > 0 and parse.lower[start - 1] == "the"
        if kind == "person" and (has_article or (start > 0 and parse.lower[start - 1] == "in")):
            kind = "thing" if has_article else "place"  # The entity recogniser is wrong.
        entity, words = Entity(text, key, kind, "the " * has_article), key.split()
        if key in self._known:
            known = self._known[key] or entity._replace(key="")
            return entity._replace(key=known.key, kind=known.kind)
        opens, self._is_new = self._is_new and start <= 1, False
        if self.topic is None and self._is_title(words, kind, opens):
            entity = entity._replace(key=key_of(self.title))
            article = "" if self.title.startswith("The ") else entity.article
            self._known[entity.key] = self.topic = entity._replace(text=self.title, article=article)
        elif GENERIC.issuperset(words) or (len(words) == 1 and _is_vague(parse, span, entity)):
            return entity._replace(key="")
        elif opens and not self.title and parse.labels[head_of(parse, span.tokens)] in SUBJECTS:
            self.topic = entity
        self._known[key] = entity
        self._note_short_forms(entity, words, parse.words[span.tokens.stop : span.tokens.stop + 3])
        return entity

    def note_noun(self, entity: Entity, noun: str) -> None:
        if entity.key and noun:
            self.nouns.setdefault(entity.key, noun)

    def _note_short_forms(self, entity: Entity, words: list[str], following: list[str]) -> None:
        if following[::2] == ["(", ")"] and following[1].isupper():  # "World Bank (WB)"
            self._known.setdefault(key_of(following[1]), entity)
        for surname in (words[-1], " ".join(words[-2:])) if entity.kind == "person" else ():
            if (other := self._known.setdefault(surname, entity)) and other.key != entity.key:
                self._known[surname] = None

    def calls_topic(self, noun: str) -> bool:
        """Whether "the bank" or "the city" would be the topic."""
        if self.topic is None or self.topic.kind == "person":
            return False
        is_defined = self.topic.key in self.nouns
        if self.topic.kind == "place":
            return noun in self.topic_nouns or (is_defined and noun in ("city", "town"))
        return noun in self.topic_nouns or (not is_defined and noun in ("company", "firm"))

    def is_topic(self, entity: Entity) -> bool:
        return self.topic is not None and entity.key == self.topic.key

    def _is_title(self, words: list[str], kind: Kind, opens: bool) -> bool:
        """The text may open with a fuller name: "Benjamin Hale" under the title "Ben Hale"."""
        title = key_of(self.title).split()
        if not (title and words):
            return False
        is_fuller = set(title) <= set(words) or (kind == "person" and title[-1] == words[-1])
        return words == title or (opens and is_fuller)


def _is_vague(parse: Parse, span: Span, entity: Entity) -> bool:
    """A bare surname, or one word that may have its capital only because it opens a sentence."""
    token = span.tokens[0]
    return entity.kind == "person" or (parse.entities[token] == "O" and not span.is_marked)
