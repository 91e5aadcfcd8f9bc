"""The spaCy pipeline, and its analysis of a passage as plain lists."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from dqg.errors import DqgError
from dqg.graphs.tokenizer import clean

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

BATCH_SIZE = 64
LEMMA_COMPONENTS = ["attribute_ruler", "lemmatizer"]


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
        self.lower = [word.lower() for word in self.words]
        self.children = [[] for _ in self.words]
        for token, head in enumerate(self.heads):
            if head != token:
                self.children[head].append(token)

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def from_doc(cls, doc: "Doc") -> "Parse":
        # One array is several times quicker to read than the document's Token objects.
        columns = ["ORTH", "TAG", "ENT_TYPE", "LEMMA", "DEP", "SPACY", "HEAD", "SENT_START"]
        table = doc.to_array(columns).reshape(len(doc), len(columns)).T  # type: ignore[arg-type]
        strings = doc.vocab.strings
        words, tags, entities, lemmas, labels = (
            [strings[key] for key in column] for column in table[:5].tolist()
        )
        spaces, head_offsets, starts = table[5:].astype("int64").tolist()
        return cls(
            words=words,
            spaces=[bool(space) for space in spaces],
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

    def top_down(self) -> list[int]:
        """Every token, each after its head."""
        order = [token for token, head in enumerate(self.heads) if head == token]
        for token in order:
            order.extend(self.children[token])
        return order


def parse_texts(texts: Iterable[str], parser: str, lemmas: bool = False) -> Iterator[Parse]:
    docs = load_pipeline(parser, lemmas).pipe(map(clean, texts), batch_size=BATCH_SIZE)
    return map(Parse.from_doc, docs)


@cache
def load_pipeline(parser: str, lemmas: bool) -> "Language":
    import spacy  # takes seconds, which a run on cached graphs should not pay

    try:
        pipeline = spacy.load(parser, exclude=["senter", *([] if lemmas else LEMMA_COMPONENTS)])
    except OSError as error:
        raise _missing(parser) from error
    if not {"tagger", "parser"} <= set(pipeline.pipe_names):
        raise DqgError(f"The spaCy pipeline '{parser}' needs a tagger and a dependency parser.")
    pipeline.max_length = sys.maxsize  # the readers set the limit on size
    return pipeline


def parser_version(parser: str) -> str:
    """What identifies a pipeline's weights, found without loading it."""
    folder = Path(parser)
    if (folder / "meta.json").is_file():
        # People retrain into the same folder without changing the version in it.
        files = [folder / "meta.json", *sorted(folder.glob("*/model"))]
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    try:
        return metadata.version(parser)
    except (metadata.PackageNotFoundError, ValueError) as error:
        raise _missing(parser) from error


def _missing(parser: str) -> DqgError:
    name = parser if parser.isidentifier() else "en_core_web_sm"
    return DqgError(
        f"The parser '{parser}' is neither an installed spaCy pipeline nor a pipeline's folder. "
        f"Install one with: python -m spacy download {name}"
    )
