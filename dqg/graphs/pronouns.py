"""Third-person pronouns, resolved by rules that suit encyclopaedia text.

A passage has a topic: its title, or without one the name that its opening sentence is about. A
pronoun stands for the topic if the two agree, and otherwise for the nearest subject that does.
"""

from collections import deque
from collections.abc import Iterator
from itertools import groupby

from dqg.graphs.definitions import defined_referent
from dqg.graphs.parse import NOUN_SUBJECTS, Parse
from dqg.graphs.pleonastic import refers
from dqg.graphs.referents import (
    GROUP,
    PERSON,
    PLACES_AND_TIMES,
    UNKNOWN,
    Referent,
    Word,
    phrase_referent,
    title_referent,
)
from dqg.graphs.wordlist import words_of

NOMINATIVE = {
    **dict.fromkeys(["he", "him", "his"], "he"),
    **dict.fromkeys(["she", "her", "hers"], "she"),
    **dict.fromkeys(["it", "its"], "it"),
    **dict.fromkeys(["they", "them", "their", "theirs"], "they"),
}
POSSESSIVES = words_of("his hers its their theirs")
NAMES_AND_PLURALS = words_of("NNP NNPS NNS")
NOUN_HEADS = words_of("pobj dobj poss appos")
MEMORY = 8  # how many subjects, and how many other nouns, a pronoun can look back on
MAX_CLIMB = 8  # steps up the tree; it keeps the time linear, however deep the tree is


def resolve_pronouns(parse: Parse, title: str | None) -> dict[int, list[Word]]:
    """For each third-person pronoun that refers, the words to put in its place; [] if unknown."""
    pronouns = {t for t, word in enumerate(parse.lower) if word in NOMINATIVE and refers(parse, t)}
    if not pronouns:
        return {}
    discourse = _Discourse(parse, title_referent(title, parse) if title else None)
    for _, sentence in groupby(range(len(parse)), parse.sentences.__getitem__):
        discourse.read(list(sentence), pronouns)
    return {token: _in_place_of(parse, token, discourse.referents.get(token)) for token in pronouns}


class _Discourse:
    """What a reader has met so far in one passage."""

    def __init__(self, parse: Parse, topic: Referent | None) -> None:
        self.parse = parse
        self.topic = topic
        self.has_title = topic is not None
        self.referents: dict[int, Referent] = {}  # by the token that mentions them
        self.subjects: deque[int] = deque(maxlen=MEMORY)  # the nearest first
        self.others: deque[int] = deque(maxlen=MEMORY)  # names and plurals that are not subjects
        self.main: int | None = None  # the subject of this sentence's main clause

    def read(self, sentence: list[int], pronouns: set[int]) -> None:
        parse = self.parse
        root = next((token for token in sentence if parse.heads[token] == token), sentence[0])
        self.main = main = parse.subject(root)
        self._read_definition(sentence)
        # The main subject comes first, since "In his youth, Grieg ..." points ahead to it.
        for token in sentence if main is None else [main, *(t for t in sentence if t != main)]:
            is_subject = parse.labels[token] in NOUN_SUBJECTS
            if token in pronouns:
                referent = self._antecedent(token)
            elif is_subject:
                referent = self.referents.get(token) or self._subject(token)
            else:
                if parse.tags[token] in NAMES_AND_PLURALS and parse.labels[token] in NOUN_HEADS:
                    self.others.appendleft(token)
                continue
            if referent is not None:
                self.referents[token] = referent
                if is_subject:
                    self.subjects.appendleft(token)

    def _read_definition(self, sentence: list[int]) -> None:
        """A sentence "X is a Y" tells what the topic is. Without titles, it sets the topic."""
        defined = defined_referent(self.parse, sentence)
        if defined is None:
            return
        if self.topic is None or not (self.has_title or self._names_topic(defined)):
            self.topic = defined  # untitled text may hold several passages in one
        elif sentence[0] == 0 or self._names_topic(defined):
            self.topic.narrow(defined.pronouns)
        else:
            return
        if self.main is not None:
            self.referents[self.main] = self.topic

    def _antecedent(self, pronoun: int) -> Referent | None:
        kind = NOMINATIVE[self.parse.lower[pronoun]]
        excluded = self._own_subject(pronoun)
        is_main = pronoun == self.main
        if self.topic is None and self.main in (pronoun, self.parse.heads[pronoun]):
            opens_sentence = self.parse.words[pronoun].istitle()
            if opens_sentence or not self.subjects:
                # The topic goes unnamed. To know that keeps its pronouns from other people.
                self.topic = Referent([], frozenset({kind}))
        for referent in self._candidates(pronoun, kind):
            if kind in referent.pronouns and referent is not excluded:
                if is_main:
                    referent.narrow(frozenset({kind}) if kind in PERSON else GROUP)
                return referent
        return None

    def _candidates(self, pronoun: int, kind: str) -> Iterator[Referent]:
        """Possible antecedents, the likeliest first."""
        parse = self.parse
        around = _enclosing_nouns(parse, pronoun)  # "its purpose" is not the purpose's
        subjects = [subject for subject in self.subjects if subject not in around]
        if kind not in PERSON:  # a sentence has many things in it, but seldom many people
            possessed = parse.heads[pronoun]
            if parse.labels[pronoun] == "poss" and parse.labels[possessed] == "conj":
                first = parse.heads[possessed]  # "the league and its successor"
                if parse.tags[first].startswith("NNP") and parse.lower[pronoun - 1] == "and":
                    yield self._mention(first)
            for subject in subjects:
                if parse.sentences[subject] == parse.sentences[pronoun]:
                    yield self.referents[subject]
        if self.topic is not None:
            yield self.topic
        yield from (self.referents[subject] for subject in subjects)
        if kind != "it":  # too many nouns agree with "it" for the nearest to be a good guess
            others = [phrase_referent(parse, noun) for noun in self.others if noun not in around]
            yield from (other for other in others if other.pronouns != UNKNOWN)
            if self.topic is not None:  # the entity recogniser misses many people
                yield from others

    def _own_subject(self, pronoun: int) -> Referent | None:
        """In "Grieg met him", "him" is anyone but Grieg."""
        if self.parse.labels[pronoun] not in ("dobj", "dative"):
            return None
        subject = self.parse.subject(self.parse.heads[pronoun])
        return None if subject is None else self.referents.get(subject)

    def _subject(self, token: int) -> Referent | None:
        parse = self.parse
        if parse.tags[token] in ("WP", "WDT"):
            return self._relative(token)
        if not parse.tags[token].startswith("NN"):
            return None
        referent = self._mention(token)
        is_name = parse.tags[token].startswith("NNP") and parse.child(token, "poss") is None
        if self.topic is None and token == self.main and is_name:
            self.topic = referent
        return referent

    def _relative(self, token: int) -> Referent | None:
        """What "who" or "that" stands for. In "X is a poet who", that is X."""
        parse = self.parse
        verb = parse.heads[token]
        if parse.labels[verb] != "relcl":
            return None
        noun = first = parse.heads[verb]
        for _ in range(MAX_CLIMB):  # from "editor" back to "poet" in "a poet and editor who"
            first = parse.heads[first] if parse.labels[first] == "conj" else first
        subject = parse.subject(parse.heads[first])
        if parse.labels[first] == "attr" and subject is not None:
            return self.referents.get(subject)
        if not parse.tags[noun].startswith("NN") or parse.entities[noun] in PLACES_AND_TIMES:
            return None  # a clause on a place or a date is most often attached wrongly
        referent = self.referents.get(noun) or self._mention(noun)
        if parse.lower[token] == "who" and parse.tags[noun] != "NNS" and referent is not self.topic:
            referent.pronouns = referent.pronouns & PERSON or PERSON
        return referent

    def _mention(self, token: int) -> Referent:
        """The topic, if the phrase is its name, part of that, or "the film"; else the phrase."""
        referent = phrase_referent(self.parse, token)
        if self.topic is None:
            return referent
        is_described = (
            [word.text.lower() for word in referent.name[:-1]] in (["the"], ["this"])
            and self.parse.tags[token] == "NN"
            and self.parse.child(token, "prep", "appos") is None
            and token == self.main
            and bool(referent.pronouns & self.topic.pronouns)
        )
        is_topic = self._names_topic(referent) or (is_described and bool(self.topic.name))
        return self.topic if is_topic else referent

    def _names_topic(self, referent: Referent) -> bool:
        words, topic = referent.content(), self.topic.content() if self.topic else set()
        return bool(words) and (words <= topic or (len(topic) > 1 and topic <= words))


def _enclosing_nouns(parse: Parse, pronoun: int) -> list[int]:
    """The heads of the phrases that hold it: "fans" and "music" in "fans of their music"."""
    chain = [pronoun]
    while len(chain) < MAX_CLIMB and parse.labels[chain[-1]] in ("poss", "pobj", "prep"):
        chain.append(parse.heads[chain[-1]])
    return chain[1:]


def _in_place_of(parse: Parse, pronoun: int, referent: Referent | None) -> list[Word]:
    if referent is None or not referent.name:
        return []
    words = list(referent.name)
    if words[0].tag == "DT" and referent.name[-1].text.islower():  # "the mill", but "The Times"
        recase = str.title if parse.words[pronoun].istitle() else str.lower
        words[0] = words[0]._replace(text=recase(words[0].text))
    if parse.lower[pronoun] in POSSESSIVES or parse.tags[pronoun] == "PRP$":
        words[-1] = words[-1]._replace(space=False)
        is_plural = words[-1].tag in ("NNS", "NNPS") and words[-1].text.endswith("s")
        words.append(Word("'" if is_plural else "'s", space=True, tag="POS", entity="O"))
    words[-1] = words[-1]._replace(space=parse.spaces[pronoun])
    return words
