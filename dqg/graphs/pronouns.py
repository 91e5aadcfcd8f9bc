"""Third-person pronouns, resolved by rules that suit encyclopaedia text.

A passage has a topic: its title, or without one the name that its opening sentence is about. A
pronoun stands for the topic if the two agree, and otherwise for the nearest subject that does.
"""

from collections import deque
from collections.abc import Iterator
from itertools import groupby

from dqg.graphs.parsing import Parse
from dqg.graphs.referents import (
    GROUP,
    PERSON,
    UNKNOWN,
    Referent,
    Word,
    defined_pronouns,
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
SUBJECTS = ("nsubj", "nsubjpass")
# "It is said that", "it seems that", "it is hard to"
REPORTING = words_of("""
    agreed alleged announced appeared appears argued assumed believed claimed confirmed decided
    discovered estimated expected found hoped known noted reported revealed rumored rumoured said
    seemed seems speculated stated suggested thought turned turns
""")
WEATHER = words_of("rain rains rained raining snow snows snowed snowing")
EVALUATIONS = words_of("""
    clear common customary difficult easy hard illegal important impossible necessary possible
    uncertain unclear unknown unusual
""")
MEMORY = 8  # how many subjects, and how many people, a pronoun can look back on


def resolve_pronouns(parse: Parse, title: str | None) -> dict[int, list[Word]]:
    """For each third-person pronoun that refers, the words to put in its place; [] if unknown."""
    pronouns = {token for token, word in enumerate(parse.lower) if word in NOMINATIVE}
    pronouns = {token for token in pronouns if _refers(parse, token)}
    if not pronouns:
        return {}
    discourse = _Discourse(parse, title_referent(title, parse) if title else None)
    for _, sentence in groupby(range(max(pronouns) + 1), parse.sentences.__getitem__):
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
        self.people: deque[int] = deque(maxlen=MEMORY)
        self.main_subjects = {
            parse.sentences[token]: subject
            for token, head in enumerate(parse.heads)
            if head == token and (subject := parse.child(token, *SUBJECTS)) is not None
        }

    def read(self, sentence: list[int], pronouns: set[int]) -> None:
        parse = self.parse
        # The main subject comes first, since "In his youth, Grieg ..." points ahead to it.
        main = self.main_subjects.get(parse.sentences[sentence[0]])
        for token in sentence if main is None else [main, *(t for t in sentence if t != main)]:
            is_subject = parse.labels[token] in SUBJECTS
            if token in pronouns:
                referent = self._antecedent(token, is_main=token == main)
            elif is_subject:
                referent = self._subject(token, is_main=token == main)
            else:
                if parse.entities[token] == "PERSON" and parse.labels[token] != "compound":
                    self.people.appendleft(token)
                continue
            if referent is not None:
                self.referents[token] = referent
                if is_subject:
                    self.subjects.appendleft(token)

    def _antecedent(self, pronoun: int, is_main: bool) -> Referent | None:
        parse = self.parse
        kind = NOMINATIVE[parse.lower[pronoun]]
        excluded = self._own_subject(pronoun)
        for referent in self._candidates(pronoun, kind):
            if kind in referent.pronouns and referent is not excluded:
                if is_main:
                    referent.narrow(frozenset({kind}) if kind in PERSON else GROUP)
                return referent
        return None

    def _candidates(self, pronoun: int, kind: str) -> Iterator[Referent]:
        parse = self.parse
        if kind not in PERSON:  # a sentence has many things in it, but seldom many people
            for subject in self.subjects:
                if parse.sentences[subject] == parse.sentences[pronoun]:
                    yield self.referents[subject]
        if self.topic is not None:
            yield self.topic
        yield from (self.referents[subject] for subject in self.subjects)
        if kind in PERSON:
            yield from (self._mention(person) for person in self.people)

    def _own_subject(self, pronoun: int) -> Referent | None:
        """In "Grieg met him", "him" is anyone but Grieg."""
        if self.parse.labels[pronoun] not in ("dobj", "dative"):
            return None
        subject = self.parse.child(self.parse.heads[pronoun], *SUBJECTS)
        return None if subject is None else self.referents.get(subject)

    def _subject(self, token: int, is_main: bool) -> Referent | None:
        parse = self.parse
        if parse.tags[token] in ("WP", "WDT"):
            return self._relative(token)
        if not parse.tags[token].startswith("NN") and not parse.words[token][0].isdigit():
            return None
        referent = self._mention(token)
        if not is_main:
            return referent
        defined = defined_pronouns(parse, token)
        is_name = any(word.text[0].isupper() for word in referent.name if word.tag != "DT")
        if self.has_title:
            if self.topic and defined and is_name and parse.sentences[token] == 0:
                referent = self.topic  # "Eric Blair ... was a novelist", titled "George Orwell"
        elif is_name and (self.topic is None or (defined and self._opens_passage(token))):
            referent.pronouns = UNKNOWN if defined else referent.pronouns
            self.topic = referent
        if defined and referent is self.topic:
            referent.narrow(defined)
        return referent

    def _opens_passage(self, subject: int) -> bool:
        """ "X is a Y" starts a new passage, which untitled text does not always mark."""
        predicate = self.parse.child(self.parse.heads[subject], "attr")
        return predicate is not None and self.parse.child(predicate, "det") is not None

    def _relative(self, token: int) -> Referent | None:
        """What "who" or "that" stands for. In "X is a poet who", that is X."""
        parse = self.parse
        verb = parse.heads[token]
        if parse.labels[verb] != "relcl":
            return None
        noun = first = parse.heads[verb]
        for _ in range(MEMORY):
            first = parse.heads[first] if parse.labels[first] == "conj" else first
        subject = parse.child(parse.heads[first], *SUBJECTS)
        if parse.labels[first] == "attr" and subject is not None:
            return self.referents.get(subject)
        if not parse.tags[noun].startswith("NN"):
            return None
        referent = self.referents.get(noun) or self._mention(noun)
        if parse.lower[token] == "who" and parse.tags[noun] != "NNS" and referent is not self.topic:
            referent.pronouns = referent.pronouns & PERSON or PERSON
        return referent

    def _mention(self, token: int) -> Referent:
        """The topic, if the phrase is its name, part of that, or "the film"; else the phrase."""
        referent = phrase_referent(self.parse, token)
        if self.topic is None:
            return referent
        words, topic = referent.content(), self.topic.content()
        is_named = bool(words) and (words <= topic or (len(topic) > 1 and topic <= words))
        is_described = (
            [word.text.lower() for word in referent.name[:-1]] in (["the"], ["this"])
            and self.parse.tags[token] == "NN"
            and self.parse.child(token, "prep", "appos") is None
            and token == self.main_subjects.get(self.parse.sentences[token])
            and bool(referent.pronouns & self.topic.pronouns)
        )
        return self.topic if is_named or is_described else referent


def _refers(parse: Parse, token: int) -> bool:
    """It is neither part of a name, as in "Let It Be", nor an empty "it"."""
    word = parse.words[token]
    opens_sentence = token == 0 or parse.sentences[token - 1] != parse.sentences[token]
    if not word.islower() and not (
        word.istitle() and (opens_sentence or parse.words[token - 1] == ".")
    ):
        return False
    return parse.lower[token] != "it" or not _is_pleonastic(parse, token)


def _is_pleonastic(parse: Parse, token: int) -> bool:
    head = parse.heads[token]
    if parse.lower[head] in WEATHER:
        return True
    adjective = parse.child(head, "acomp")
    word = parse.lower[head if adjective is None else adjective]
    for holder in [head] if adjective is None else [head, adjective]:
        for clause in parse.children[holder]:
            label = parse.labels[clause]
            if clause > head and label in ("ccomp", "xcomp", "advcl"):
                finite = label == "ccomp" and parse.child(clause, *SUBJECTS) is not None
                if word in EVALUATIONS or (finite and (word in REPORTING or adjective is not None)):
                    return True
    return False


def _in_place_of(parse: Parse, pronoun: int, referent: Referent | None) -> list[Word]:
    if referent is None:
        return []
    words = list(referent.name)
    if words[0].tag == "DT" and referent.name[-1].text.islower():  # "the mill", but "The Times"
        text = words[0].text
        words[0] = words[0]._replace(
            text=text.title() if parse.words[pronoun].istitle() else text.lower()
        )
    if parse.lower[pronoun] in POSSESSIVES or parse.tags[pronoun] == "PRP$":
        words[-1] = words[-1]._replace(space=False)
        words.append(Word("'s", space=True, tag="POS", entity="O"))
    words[-1] = words[-1]._replace(space=parse.spaces[pronoun])
    return words
