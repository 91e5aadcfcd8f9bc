"""A spaCy analysis of one passage as plain lists, which rules read much faster than a Doc."""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING

from dqg.graphs.tokenizer import is_punctuation

if TYPE_CHECKING:
    from spacy.tokens import Doc

NOUN_SUBJECTS = ("nsubj", "nsubjpass")
SUBJECTS = (*NOUN_SUBJECTS, "csubj", "csubjpass")  # a clause too: "Winning it made her famous"
WORDLIKE_SYMBOLS = frozenset("$£€¥%°#")


def texts_of(keys: list[int], doc: "Doc") -> list[str]:
    """The strings behind spaCy's keys. Looking one up is slow, so each is looked up once."""
    strings = doc.vocab.strings
    texts = {key: strings[key] for key in set(keys)}
    return list(map(texts.__getitem__, keys))


@dataclass(slots=True)
class Parse:
    """One passage, with one entry per token in each list."""

    words: list[str]
    spaces: list[bool]  # white space follows it
    tags: list[str]  # Penn tag
    entities: list[str]  # named-entity type, or "O"
    lemmas: list[str]  # blank unless the builder asks for them
    labels: list[str]  # spaCy's dependency label
    heads: list[int]  # a root is its own head
    sentences: list[int]  # sentence number, from 0
    lower: list[str] = field(init=False)
    children: list[list[int]] = field(init=False)  # left to right

    def __post_init__(self) -> None:
        self.lower = list(map(str.lower, self.words))
        self.children = [[] for _ in self.words]
        for token, head in enumerate(self.heads):
            if head != token:
                self.children[head].append(token)

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def from_doc(cls, doc: "Doc") -> "Parse":
        columns = ["ORTH", "TAG", "ENT_TYPE", "LEMMA", "DEP", "SPACY", "HEAD", "SENT_START"]
        table = doc.to_array(columns).reshape(len(doc), len(columns)).T  # type: ignore[arg-type]
        words, tags, entities, lemmas, labels = (texts_of(keys, doc) for keys in table[:5].tolist())
        spaces, head_offsets, starts = table[5:].astype("int64").tolist()
        return cls(
            words=words,
            spaces=list(map(bool, spaces)),
            tags=tags,
            entities=[entity or "O" for entity in entities],
            lemmas=lemmas,
            labels=labels,
            heads=[token + offset for token, offset in enumerate(head_offsets)],
            sentences=[count - 1 for count in accumulate(start == 1 for start in starts)],
        )

    def child(self, token: int, *labels: str) -> int | None:
        """The token's first child with one of these labels."""
        for child in self.children[token]:
            if self.labels[child] in labels:
                return child
        return None

    def subject(self, verb: int) -> int | None:
        """The verb's subject, unless that is a clause."""
        return self.child(verb, *NOUN_SUBJECTS)

    def is_punctuation(self, token: int) -> bool:
        """Symbols that are read as words, and the apostrophe of a possessive, are not."""
        word = self.words[token]
        if not is_punctuation(word) or word in WORDLIKE_SYMBOLS:
            return False
        return not (word in ("'", "’") and self.tags[token] == "POS")

    def is_inner_hyphen(self, token: int) -> bool:
        """It is a hyphen within a word."""
        return (
            self.words[token] == "-"
            and 0 < token < len(self) - 1
            and not (self.spaces[token - 1] or self.spaces[token])
            and self.sentences[token - 1] == self.sentences[token + 1]
        )

    def top_down(self) -> list[int]:
        """Every token, each after its head."""
        order = [token for token, head in enumerate(self.heads) if head == token]
        for token in order:
            order.extend(self.children[token])
        return order
