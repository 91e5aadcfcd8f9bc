"""All documents, with their facts filed under the names and years in them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import tee
from typing import NamedTuple

from dqg.asking.documents import Document
from dqg.asking.entities import Entities, Entity
from dqg.asking.facts import Fact, ParagraphReader
from dqg.asking.names import Kind, stems
from dqg.graphs.pipeline import parse_texts
from dqg.graphs.tokenizer import clean
from dqg.graphs.words import plain_text

MAX_PARAGRAPH = 3_000  # characters that are parsed at once; it bounds the parser's memory
LAST_BREAK = re.compile(r".*[.!?][\"”’)]?\s|.*\s", re.DOTALL)  # after a sentence, or else a word


class Mention(NamedTuple):
    """The subject or the object of a fact."""

    fact: Fact
    is_subject: bool

    @property
    def entity(self) -> Entity:
        entity = self.fact.subject if self.is_subject else self.fact.object
        assert entity
        return entity

    @property
    def other(self) -> Entity | None:
        return self.fact.object if self.is_subject else self.fact.subject

    def spelt_out(self) -> "Mention":
        """With a passage that reaches back to its subject's name, where it would need its title."""
        if not self.fact.named_before:
            return self
        start, subject = self.fact.named_before
        return self._replace(fact=self.fact._replace(start=start, subject=subject))


class Corpus:
    def __init__(self, documents: Iterable[Document], parser: str) -> None:
        self.documents: list[Document] = []
        self.entities: list[Entities] = []  # by document
        self.mentions: dict[str, list[Mention]] = defaultdict(list)  # by their entity's key
        self.words, self.kind = cache(self._words), cache(self._kind)
        paragraphs, ahead = tee(self._paragraphs(documents))
        texts = (self.documents[at].content.prose[place.start : place.stop] for at, place in ahead)
        for (at, place), parse in zip(paragraphs, parse_texts(texts, parser), strict=True):
            content, entities = self.documents[at].content, self.entities[at]
            for fact in ParagraphReader(at, content, entities, place, parse).facts():
                for is_subject, entity in ((True, fact.subject), (False, fact.object)):
                    if entity and entity.key:
                        self.mentions[entity.key].append(Mention(fact, is_subject))

    def _paragraphs(self, documents: Iterable[Document]) -> Iterator[tuple[int, range]]:
        for number, document in enumerate(documents):
            self.documents.append(document)
            self.entities.append(Entities(document.content.title))
            for start, end in document.content.paragraphs:
                while end - start > MAX_PARAGRAPH:
                    cut = LAST_BREAK.match(document.content.prose, start, start + MAX_PARAGRAPH)
                    stop = cut.end() if cut else start + MAX_PARAGRAPH
                    yield number, range(start, stop)
                    start = stop
                yield number, range(start, end)

    def _words(self, document: int) -> frozenset[str]:
        return stems(self.documents[document].content.prose)

    def title(self, fact: Fact) -> str:
        return self.documents[fact.document].content.title

    def is_topic(self, mention: Mention) -> bool:
        """Whether its document is about it."""
        return self.entities[mention.fact.document].is_topic(mention.entity)

    def prose(self, fact: Fact) -> str:
        """A fact's passage without its markup, and after its title unless it says that itself."""
        text = clean(plain_text(self.documents[fact.document].content.prose[fact.start : fact.end]))
        if self.entities[fact.document].title not in text:
            text = f"{self.title(fact)}: {text}"
        return unicodedata.normalize("NFC", text)

    def _kind(self, key: str) -> Kind:
        """The entity recogniser errs, so mentions vote. A document about the name knows best."""
        votes: Counter[Kind] = Counter()
        for mention in self.mentions[key]:
            votes[mention.entity.kind] += 100 if self.is_topic(mention) else 1
        return votes.most_common(1)[0][0]
