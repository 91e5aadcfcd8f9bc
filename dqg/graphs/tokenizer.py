"""The scoring tokeniser, and the cleaning that every text gets before it is tokenised."""

import re
import sys
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language

# Control and format characters (soft hyphens, zero-width spaces) and halves of surrogate pairs.
INVISIBLE = frozenset({"Cc", "Cf", "Cs"})
# spaCy's tokeniser takes quadratic time in the length of a run without white space.
OVERLONG_RUN = re.compile(r"(?<!\S)\S{201,}")
PIECE = re.compile(r".{1,200}")


def tokenize(text: str) -> list[str]:
    """The words of spaCy's blank English tokeniser, in the source's case, none of them blank."""
    composed = unicodedata.normalize("NFC", text)
    return [token.text for token in blank_english().make_doc(clean(composed))]


def clean(text: str) -> str:
    """The visible characters of a text, with one space for each run of white space."""
    if not text.isprintable():
        text = "".join(char for char in text if char.isspace() or is_visible(char))
    text = OVERLONG_RUN.sub(lambda run: " ".join(PIECE.findall(run[0])), text)
    return " ".join(text.split())


def is_visible(char: str) -> bool:
    return not char.isspace() and unicodedata.category(char) not in INVISIBLE


def is_punctuation(word: str) -> bool:
    """It has no letter or digit."""
    return not word.isalnum() and not any(map(str.isalnum, word))


@cache
def blank_english() -> "Language":
    import spacy  # takes seconds, which commands that never tokenise should not pay

    # An empty vocabulary computes no features for new words, which are slow and never read.
    pipeline = spacy.blank("en", vocab=spacy.Vocab())
    pipeline.max_length = sys.maxsize  # the readers set the limit on size
    return pipeline
