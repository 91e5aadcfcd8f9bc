"""Loading and running the spaCy pipeline."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from itertools import islice, tee
from pathlib import Path
from typing import TYPE_CHECKING

from dqg.errors import DqgError
from dqg.graphs.asides import join_asides, split_asides
from dqg.graphs.parse import Parse
from dqg.graphs.words import make_doc

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

BATCH_SIZE = 128
LEMMA_COMPONENTS = ["attribute_ruler", "lemmatizer"]


def parse_texts(texts: Iterable[str], parser: str, lemmas: bool = False) -> Iterator[Parse]:
    pipeline = load_pipeline(parser, lemmas)
    return parse_docs((make_doc(text, pipeline) for text in texts), pipeline)


def parse_docs(docs: Iterable["Doc"], pipeline: "Language") -> Iterator[Parse]:
    """Parse tokenised passages, each bracketed aside apart from the sentence that it interrupts."""
    passages, ahead = tee(map(split_asides, docs))
    parsed = pipeline.pipe(
        (doc for passage in ahead for doc in passage.docs), batch_size=BATCH_SIZE
    )
    for passage in passages:
        yield join_asides(passage, list(map(Parse.from_doc, islice(parsed, len(passage.docs)))))


@cache
def load_pipeline(parser: str, lemmas: bool) -> "Language":
    import spacy  # takes seconds, which a run on cached graphs should not pay

    try:
        pipeline = spacy.load(parser, exclude=["senter", *([] if lemmas else LEMMA_COMPONENTS)])
    except (OSError, AttributeError, TypeError) as error:  # the last two: some other package
        raise _missing(parser) from error
    if not {"tagger", "parser"} <= set(pipeline.pipe_names):
        raise DqgError(f"The spaCy pipeline '{parser}' needs a tagger and a dependency parser.")
    pipeline.max_length = sys.maxsize  # the readers set the limit on size
    return pipeline


def parser_version(parser: str) -> str:
    """What identifies a pipeline's weights and rules, found without loading it."""
    folder = Path(parser)
    if (folder / "meta.json").is_file():
        return _folder_hash(folder)  # People save over a folder without changing its version.
    try:
        return metadata.version(parser)
    except (metadata.PackageNotFoundError, ValueError) as error:
        raise _missing(parser) from error


def _folder_hash(folder: Path) -> str:
    """Of all files but hidden ones, such as git's, which change while the pipeline does not."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _missing(parser: str) -> DqgError:
    name = parser if parser.isidentifier() else "en_core_web_sm"
    return DqgError(
        f"The parser '{parser}' is neither an installed spaCy pipeline nor a pipeline's folder. "
        f"Install one with: python -m spacy download {name}"
    )
