"""Third-person pronouns, resolved only where the text settles what they stand for.

Each person or thing that agrees with a pronoun is scored by how prominent its mentions are, in the
manner of Lappin and Leass (1994). The pronoun is resolved if one of them leads by a clear margin.
"""

from collections import deque
from collections.abc import Iterator
from itertools import groupby

from dqg.graphs.mentions import MAX_CLIMB, Mentions
from dqg.graphs.parse import NOUN_SUBJECTS, Parse
from dqg.graphs.pleonastic import refers
from dqg.graphs.referents import PERSON, QUOTES, UNKNOWN, Referent, Word
from dqg.graphs.wordlist import words_of

NOMINATIVE = {
    **dict.fromkeys(["he", "him", "his"], "he"),
    **dict.fromkeys(["she", "her", "hers"], "she"),
    **dict.fromkeys(["it", "its"], "it"),
    **dict.fromkeys(["they", "them", "their", "theirs"], "they"),
}
POSSESSIVES = words_of("his hers its their theirs")
MEMORY = 24  # how many mentions a pronoun can look back on

# What a mention scores, by where it stands in relation to the pronoun.
SCORES = {
    "own subject": 100,  # of the nearest clause around the pronoun: "Grieg sold his house"
    "outer subject": 70,  # of a clause around that one
    "later subject": 80,  # "In his youth, Grieg ..."
    "partner": 120,  # "Grieg and his wife"
    "holder": 80,  # the noun that the pronoun's phrase hangs from: "Grieg, known for his songs"
    "subject": 60,  # any other earlier in the sentence
    "other": 55,
    "main subject before": 70,  # in the sentence before
    "subject before": 50,
    "other before": 30,
    "unmentioned title": 50,
    "topic": 15,  # added for what the passage is about
    "each further sentence": -15,
    "doubtful": -20,  # added for what may be no person, or no plural, unless it is a subject
    "least": 30,  # the winner needs this score,
    "margin": 25,  # and this lead,
    "margin for things": 45,  # or this one if it is neither a person nor the topic
}


def resolve_pronouns(parse: Parse, title: Referent | None) -> dict[int, Referent | None]:
    """What each third-person pronoun that refers stands for; None if that is not settled."""
    pronouns = {t for t, word in enumerate(parse.lower) if word in NOMINATIVE and refers(parse, t)}
    if not pronouns:
        return {}
    discourse = _Discourse(parse, title, pronouns)
    for _, tokens in groupby(range(len(parse)), parse.sentences.__getitem__):
        if (sentence := list(tokens))[0] <= discourse.last_pronoun:
            discourse.read(sentence)
    found = {token: discourse.mentions.referents.get(token) for token in sorted(pronouns)}
    return {token: each if each and each.name else None for token, each in found.items()}


def words_in_place(parse: Parse, pronoun: int, referent: Referent) -> list[Word]:
    """The referent's name, in the pronoun's grammatical case."""
    words = list(referent.name)
    if words[0].tag == "DT" and words[-1].text.islower():  # "the mill", but "The Times"
        recase = str.title if parse.words[pronoun].istitle() else str.lower
        words[0] = words[0]._replace(text=recase(words[0].text))
    if _is_possessive(parse, pronoun) and words[-1].text not in ("'s", "’s", "'", "’"):
        words[-1] = words[-1]._replace(space=False)
        is_plural = words[-1].tag in ("NNS", "NNPS") and words[-1].text.endswith("s")
        words.append(Word("'" if is_plural else "'s", space=True, tag="POS", entity="O"))
    words[-1] = words[-1]._replace(space=parse.spaces[pronoun])
    return words


def _is_possessive(parse: Parse, pronoun: int) -> bool:
    return parse.lower[pronoun] in POSSESSIVES or parse.tags[pronoun] == "PRP$"


class _Discourse:
    """What a reader has met so far in one passage."""

    def __init__(self, parse: Parse, title: Referent | None, pronouns: set[int]) -> None:
        self.parse, self.pronouns, self.last_pronoun = parse, pronouns, max(pronouns)
        self.mentions = Mentions(parse, title)
        self.recent: deque[int] = deque(maxlen=MEMORY)
        if title and title.pronouns == UNKNOWN and self._opens_with_a_person():
            title.pronouns = PERSON

    def read(self, sentence: list[int]) -> None:
        parse, referents = self.parse, self.mentions.referents
        self.mentions.read(sentence)
        is_quoted = False  # a quotation has its own speaker, and a work's name must stay as it is
        for token in sentence:
            is_quoted ^= parse.words[token] in QUOTES
            if token in self.pronouns and not is_quoted:
                kind = frozenset({NOMINATIVE[parse.lower[token]]})
                # An unsettled pronoun is a referent without a name, which later ones can follow.
                referents[token] = self._antecedent(token) or Referent([], kind, token)
                if kind < PERSON or referents[token].pronouns >= PERSON:
                    referents[token].narrow(kind)
            elif parse.tags[token] in ("WP", "WDT", "WP$") and (noun := self._relative(token)):
                referents[token] = noun
            if token in referents:
                self.recent.append(token)

    def _opens_with_a_person(self) -> bool:
        """A "he" or "she" comes before any person's name, so only the title can name them."""
        parse = self.parse
        for token, word in enumerate(parse.lower):
            if token in self.pronouns and NOMINATIVE[word] in PERSON:
                return True
            if parse.tags[token] == "NNP" and parse.entities[token] != "DATE":
                return False
        return False

    def _relative(self, token: int) -> Referent | None:
        """What "who" or "that" stands for. In "X is a poet who", that is X."""
        parse = self.parse
        verb = parse.heads[token]
        if parse.labels[token] not in NOUN_SUBJECTS or parse.labels[verb] != "relcl":
            return None
        referent = self.mentions.referents.get(self.mentions.described(parse.heads[verb]))
        if parse.lower[token] != "who" or (referent and referent.pronouns & {*PERSON, "they"}):
            return referent
        return Referent([], PERSON, token)  # the parser hung the clause from the wrong noun

    def _antecedent(self, pronoun: int) -> Referent | None:
        kind, topic = NOMINATIVE[self.parse.lower[pronoun]], self.mentions.topic
        excluded = self._excluded(pronoun)
        scores: dict[Referent, int] = {}
        for referent, score in self._candidates(pronoun, kind):
            if kind in referent.pronouns and referent not in excluded:
                score += SCORES["topic"] * (referent is topic)
                scores[referent] = max(score, scores.get(referent, score))
        if not scores:
            return None
        best, *rivals = sorted(scores, key=scores.__getitem__, reverse=True)
        margin = SCORES["margin" if kind in PERSON or best is topic else "margin for things"]
        needed = max([SCORES["least"], *(scores[rival] + margin for rival in rivals)])
        may_be_person = best.pronouns == UNKNOWN and best is not topic
        if kind == "it" and may_be_person and not _is_possessive(self.parse, pronoun):
            return None
        if kind in PERSON and self._has_plain_rival(pronoun, kind, best):
            return None
        return best if scores[best] >= needed else None

    def _has_plain_rival(self, pronoun: int, kind: str, best: Referent) -> bool:
        """After "Ada Reed married Tom Hale.", only their first names say who "he" is.

        So a person whose sex the text has not yet shown doesn't win over the main verb's object.
        """
        parse, referents = self.parse, self.mentions.referents
        sentence = parse.sentences[pronoun]
        mentioned = [referents[t] for t in self.recent if parse.sentences[t] == sentence]
        if best.pronouns == {kind} or best in mentioned:
            return False
        for token in self.recent:
            rival, verb = referents[token], parse.heads[token]
            verb = parse.heads[verb] if parse.labels[verb] == "prep" else verb
            is_object = parse.labels[token] in ("dobj", "pobj") and parse.heads[verb] == verb
            is_person = kind in rival.pronouns and rival.pronouns <= PERSON and rival is not best
            if is_object and is_person and parse.sentences[token] == sentence - 1:
                return True
        return False

    def _candidates(self, pronoun: int, kind: str) -> Iterator[tuple[Referent, int]]:
        parse, referents, title = self.parse, self.mentions.referents, self.mentions.title
        is_object = (
            not _is_possessive(parse, pronoun) and parse.labels[pronoun] not in NOUN_SUBJECTS
        )
        if is_object and kind not in PERSON:
            return  # too many nouns agree with "it" and "them" for the grammar to choose one
        for token, place in self._places(pronoun):
            if referent := referents.get(token):
                distance = max(0, parse.sentences[pronoun] - parse.sentences[token] - 1)
                score = SCORES[place] + distance * SCORES["each further sentence"]
                is_doubtful = kind in PERSON and not referent.pronouns <= PERSON
                if parse.lower[pronoun] == "they" and place == "other before":
                    is_doubtful = "it" in referent.pronouns  # "a genus in the family X. They"
                if is_doubtful and "subject" not in place:
                    score += SCORES["doubtful"]
                yield referent, score
        if title and self._may_stand_for_title(pronoun, kind, title):
            yield title, SCORES["unmentioned title"]

    def _may_stand_for_title(self, pronoun: int, kind: str, title: Referent) -> bool:
        if kind in PERSON:  # a title of one word, such as "Calvinism", is seldom a person's name
            return len(title.name) > 1 or title.pronouns <= PERSON or title.token is not None
        parse = self.parse
        phrase = parse.heads[pronoun] if _is_possessive(parse, pronoun) else pronoun
        return parse.labels[phrase] in NOUN_SUBJECTS or not self.recent

    def _places(self, pronoun: int) -> Iterator[tuple[int, str]]:
        """The mentions within a pronoun's reach, each with its key in SCORES."""
        parse = self.parse
        for token in self.recent:
            if self._is_in_opening_phrase(token, pronoun):
                continue
            is_main = token in self.mentions.defined or self._is_main_subject(token)
            role = "subject" if is_main or parse.labels[token] in NOUN_SUBJECTS else "other"
            if parse.sentences[token] == parse.sentences[pronoun]:
                yield token, role
            else:
                yield token, f"main {role} before" if is_main else f"{role} before"
        if pronoun > 1 and parse.lower[pronoun - 1] == "and" and _is_possessive(parse, pronoun):
            yield pronoun - 2, "partner"
        nearest = "own subject"
        for child, head in self._path_to_root(pronoun):
            label = parse.labels[child]
            if head < pronoun and parse.tags[head].startswith("NN"):
                yield self.mentions.described(head), "holder"
            if label == "xcomp" and (doer := parse.child(head, "dobj")) is not None:
                yield doer, nearest  # "asked Grieg to play his songs"
            subject = self.mentions.subject(head)
            if subject is None or subject == child:
                continue
            if subject < pronoun:
                yield subject, nearest
                nearest = "outer subject"
            elif label in ("prep", "advcl"):
                yield subject, "later subject"

    def _is_in_opening_phrase(self, token: int, pronoun: int) -> bool:
        """In "Along with Grieg, he", "he" is not Grieg."""
        parse = self.parse
        if parse.labels[pronoun] not in NOUN_SUBJECTS or parse.labels[token] in (
            "poss",
            *NOUN_SUBJECTS,
        ):
            return False
        if token in self.pronouns or parse.sentences[token] != parse.sentences[pronoun]:
            return False
        for child, head in self._path_to_root(token):
            if head == parse.heads[pronoun]:
                return parse.labels[child] in ("prep", "npadvmod", "advmod") or (
                    parse.labels[child] == "advcl" and parse.subject(child) is None
                )
        return False

    def _is_main_subject(self, token: int) -> bool:
        """It is the subject of its sentence, or that subject's owner: "Grieg's songs are"."""
        parse = self.parse
        token = parse.heads[token] if parse.labels[token] == "poss" else token
        verb = parse.heads[token]
        return parse.labels[token] in NOUN_SUBJECTS and parse.heads[verb] == verb

    def _path_to_root(self, token: int) -> Iterator[tuple[int, int]]:
        """Each step up the tree, as a child and its head."""
        for _ in range(MAX_CLIMB):
            if (head := self.parse.heads[token]) == token:
                return
            yield token, head
            token = head

    def _excluded(self, pronoun: int) -> list[Referent | None]:
        """In "Grieg met him", "him" is not Grieg, and in "fans of their music" they are no fans."""
        parse, referents = self.parse, self.mentions.referents
        is_object = not _is_possessive(parse, pronoun) and parse.lower[pronoun] in ("him", "her")
        excluded = []
        for child, head in self._path_to_root(pronoun):
            subject = self.mentions.subject(head)
            if is_object and subject is not None and subject != child:
                return [referents.get(subject)]
            if not is_object:
                if parse.labels[child] not in ("poss", "pobj", "prep"):
                    break
                if not parse.words[head][0].isupper() or parse.labels[child] == "poss":
                    excluded.append(referents.get(head))
        return excluded
