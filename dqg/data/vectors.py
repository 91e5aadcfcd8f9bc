"""Pretrained word vectors, from a GloVe or word2vec text file or from a spaCy pipeline."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dqg.data.readers.opening import open_text
from dqg.errors import DqgError


def load_vectors(source: str, words: Sequence[str], size: int) -> dict[int, np.ndarray]:
    """The vectors that `source` has for these lower-cased words, by the word's position.

    A word's first lower-case entry wins; failing that, its first in any other letter case.
    """
    positions = {word: position for position, word in enumerate(words)}
    read = _from_text if Path(source).expanduser().is_file() else _from_pipeline
    exact: dict[int, np.ndarray] = {}
    other_case: dict[int, np.ndarray] = {}
    for word, vector in read(source, positions, size):
        # Files list common words first, so a later entry is a rarer form of the word.
        (exact if word in positions else other_case).setdefault(positions[word.lower()], vector)
    if not (exact or other_case):
        raise DqgError(f"vectors={source} has none of the training split's words")
    return other_case | exact


def _from_text(source: str, wanted: dict[str, int], size: int) -> Iterator[tuple[str, np.ndarray]]:
    checked = False
    with open_text(Path(source).expanduser()) as lines:
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            if not checked:
                fields = line.split()
                if len(fields) == 2 and "".join(fields).isdigit():
                    continue  # word2vec's header: the number of words and their size
                _check_size(f"{source}, line {number}", len(fields) - 1, size)
                checked = True
            # Some words of GloVe's files are blank, and some contain spaces.
            if not line[0].isspace() and line.split(maxsplit=1)[0].lower() in wanted:
                word, *numbers = line.rsplit(maxsplit=size)
                if word.lower() in wanted:
                    yield word, _parse(f"{source}, line {number}", numbers, size)


def _parse(where: str, numbers: list[str], size: int) -> np.ndarray:
    try:
        vector = np.array(numbers, dtype=np.float32)
    except ValueError as error:
        raise DqgError(f"{where}: {error}") from error
    if len(vector) != size or not np.isfinite(vector).all():
        raise DqgError(f"{where}: expected a word and {size} finite numbers")
    return vector


def _from_pipeline(
    source: str, wanted: dict[str, int], size: int
) -> Iterator[tuple[str, np.ndarray]]:
    import spacy

    try:
        vocab = spacy.load(source, exclude=["tok2vec", "tagger", "parser", "senter", "ner"]).vocab
    except (OSError, AttributeError, TypeError) as error:  # the last two: some other package
        fix = f": run `python -m spacy download {source}`" if source.isidentifier() else ""
        raise DqgError(
            f"vectors={source} is neither a file nor an installed spaCy pipeline{fix}; "
            "vectors=null trains without"
        ) from error
    if not vocab.vectors.size:
        raise DqgError(f"vectors={source} has no word vectors; en_core_web_md and _lg have")
    _check_size(source, vocab.vectors_length, size)
    for word in wanted:
        for spelling in (word, word.title(), word.upper()):
            if spelling.lower() in wanted and vocab.has_vector(spelling):
                yield spelling, np.asarray(vocab.get_vector(spelling))
                break


def _check_size(where: str, found: int, size: int) -> None:
    if found != size:
        raise DqgError(
            f"{where}: the vectors have {found} numbers, but backbone.embedding_size is {size}"
        )
