"""What a document says of the people and things that it names, as subject, relation and object."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from dqg.asking import appositions
from dqg.asking.clauses import Clause, find_clauses
from dqg.asking.entities import KIND_NOUNS, Entities, Entity, value
from dqg.asking.formats import Content
from dqg.asking.names import Span, find_spans, written
from dqg.asking.objects import find_objects, short_phrase
from dqg.asking.relations import Relation, find_relation
from dqg.graphs.markup import visible_before
from dqg.graphs.parse import Parse
from dqg.graphs.pronouns import resolve_pronouns
from dqg.graphs.titles import read_title

MAX_SENTENCE = 90  # tokens; longer ones are mostly lists and tables
MAX_LOOK_BACK = 2  # sentences from "she" or "the bank" to the name that it stands for


class Fact(NamedTuple):
    document: int
    start: int  # the offsets of the sentences that state it
    end: int
    subject: Entity
    relation: Relation
    object: Entity | None = None  # None for an office or a trade: "is the wheat exporter"
    address: str = ""  # the object with its region, as in "Oslo, Norway"
    phrase: str = ""  # that with the words that it needs in a sentence
    listed: bool = False  # the object is one of several
    # If only the title names the subject: where a sentence shortly before does too, and how.
    named_before: tuple[int, Entity] | None = None


class ParagraphReader:
    """`entities` has met the document's earlier paragraphs."""

    def __init__(
        self, document: int, content: Content, entities: Entities, place: range, parse: Parse
    ) -> None:
        self.document, self.entities, self.parse = document, entities, parse
        runs = groupby(range(len(parse)), parse.sentences.__getitem__)
        self.sentences = [list(run) for _, run in runs]
        self.offsets = sentence_offsets(content, place, parse, self.sentences)
        title = read_title(content.title, parse)
        referents = resolve_pronouns(parse, title.referent() if title else None)
        # From a pronoun to its antecedent's head, which is None for the title.
        self.antecedents = {token: each.token for token, each in referents.items() if each}
        self.named: dict[int, Entity] = {}  # by each token of a mention
        self.topic_named: tuple[int, Entity] | None = None  # the latest such sentence, and how

    def facts(self) -> Iterator[Fact]:
        for number, sentence in enumerate(self.sentences):
            if len(sentence) > MAX_SENTENCE:
                continue
            spans = find_spans(self.parse, sentence, self.entities.title_words)
            for span, previous in zip(spans, [None, *spans], strict=False):
                entity = self._meet(number, span)
                if entity.key:
                    yield from self._beside(number, span, previous, entity)
            opens = spans and spans[0].is_marked and spans[0].tokens[0] <= sentence[0] + 1
            for clause in find_clauses(
                self.parse, sentence, spans[0].tokens if opens else range(0)
            ):
                yield from self._stated(number, clause, spans)

    def _meet(self, number: int, span: Span) -> Entity:
        entity = self.entities.meet(self.parse, span)
        self.named.update(dict.fromkeys(span.tokens, entity))
        self.entities.note_noun(entity, appositions.kind_noun(self.parse, span))
        is_first = self.topic_named is None or self.topic_named[0] < number
        if is_first and self.entities.is_topic(entity):
            self.topic_named = number, entity
        return entity

    def _beside(
        self, number: int, span: Span, previous: Span | None, entity: Entity
    ) -> Iterator[Fact]:
        parse, place = self.parse, (self.document, *self.offsets[number])
        if entity.kind == "thing" and (trade := appositions.trade(parse, span)):
            yield Fact(*place, entity, Relation(f"is {trade}"))
        if entity.kind != "person":
            return
        if office := appositions.office(parse, span):
            yield Fact(*place, entity, Relation(f"is {office}"))
        if date := appositions.birth_date(parse, span, self.sentences[number]):
            preposition = "on" if len(date.split()) == 3 else "in"
            words = f"was born {preposition}"
            yield Fact(*place, entity, Relation(words, words, preposition), value(date), date, date)
        if previous and (post := appositions.post(parse, previous, span)):
            words, employer = f"is the {post} of", self.named[previous.tokens[0]]
            relation = Relation(words, words, "of", "complement")
            yield Fact(*place, entity, relation, employer, employer.text, employer.phrase)

    def _stated(self, number: int, clause: Clause, spans: list[Span]) -> Iterator[Fact]:
        parse, entities = self.parse, self.entities
        head = self.antecedents.get(clause.subject.head, clause.subject.head)
        subject = entities.topic if head is None else self._subject(head, clause, spans)
        if subject is None or subject.kind in ("date", "amount"):
            return
        # The sentence that names the subject, and the name that it gives.
        is_topic = head is None or entities.is_topic(subject)
        naming = (
            self.topic_named if is_topic else (min(number, parse.sentences[head or 0]), subject)
        )
        near = naming if naming and number - naming[0] <= MAX_LOOK_BACK else None
        if is_topic and entities.title:
            first, named_before = number, near and (self.offsets[near[0]][0], near[1])
        elif near:
            (first, subject), named_before = near, None
        else:
            return
        self._note_definition(clause.verb, subject)
        place = self.document, self.offsets[first][0], self.offsets[number][1]
        for found in find_objects(parse, clause, spans):
            is_name = found.span.kind != "phrase"
            object = (
                self.named[found.span.tokens[0]] if is_name else entities.meet(parse, found.span)
            )
            relation = find_relation(parse, clause, found)
            if relation and not (object.key and object.key == subject.key):
                phrase = written(parse, (t for t in found.phrase if t in clause.predicate))
                texts = written(parse, found.address), phrase
                yield Fact(*place, subject, relation, object, *texts, found.listed, named_before)

    def _subject(self, head: int, clause: Clause, spans: list[Span]) -> Entity | None:
        parse, named, entity = self.parse, self.named, self.named.get(head)
        partner, name = parse.child(head, "conj"), parse.child(head, "appos")
        if entity and partner is not None and named.get(partner) != entity:
            return None  # "Reed and Hale founded it" is true of neither alone.
        if self._means_topic(head):
            return self.entities.topic
        if (
            name in named
            and named[name].kind == "person"
            and appositions.is_office(parse.lower[head])
        ):
            return named[name]  # "the minister, Ada Reed,"
        if entity:  # "the Bank of a small town" is more than its name
            others = (child for child in parse.children[head] if named.get(child) != entity)
            has_more = any(parse.labels[child] in ("prep", "poss") for child in others)
            return None if has_more and entity.kind != "person" else entity
        phrase = short_phrase(parse, head, spans) if head == parse.subject(clause.verb) else None
        return self.entities.meet(parse, phrase) if phrase else None

    def _means_topic(self, head: int) -> bool:
        """By its name, by a first name, or by the noun that defined it: "the film"."""
        parse, entities, entity = self.parse, self.entities, self.named.get(head)
        if entities.topic is None:
            return False
        if entity and entities.is_topic(entity):
            return True
        if entities.topic.kind == "person":
            return entity is not None and not entity.key and entity.text in entities.title_words
        is_definite = parse.children[head] == [head - 1] and parse.lower[head - 1] == "the"
        return is_definite and entities.calls_topic(parse.words[head])

    def _note_definition(self, verb: int, subject: Entity) -> None:
        """From "Norvia is a savings bank"."""
        parse, noun = self.parse, self.parse.child(verb, "attr")
        if noun is None or not parse.tags[noun].startswith("NN"):
            return
        word = parse.words[noun]
        if is_topic := self.entities.is_topic(subject):
            compounds = {parse.words[child] for child in parse.children[noun]}
            self.entities.topic_nouns |= {word, *compounds & KIND_NOUNS}
        if is_topic or word in KIND_NOUNS:
            self.entities.note_noun(subject, word)


def sentence_offsets(
    content: Content, place: range, parse: Parse, sentences: list[list[int]]
) -> list[tuple[int, int]]:
    """Where each sentence of a paragraph is in its document, with the markup at its ends."""
    text, prose = (each[place.start : place.stop] for each in (content.text, content.prose))
    seen = visible_before(prose)
    before = list(accumulate(map(len, parse.words), initial=0))
    offsets = []
    for sentence in sentences:
        first = bisect_right(seen, before[sentence[0]]) - 1
        last = bisect_left(seen, before[sentence[-1] + 1])
        while first > 0 and text[first - 1] != prose[first - 1]:
            first -= 1
        while last < len(text) and text[last] != prose[last]:
            last += 1
        offsets.append((place.start + first, place.start + last))
    return offsets
