"""The words that a model reads, found the same way in passages, titles, answers and questions.

They are spaCy's tokens of the text without its markup, split further where spaCy leaves two things
in one token. Scores use spaCy's tokens as they are (`tokenizer.tokenize`).
"""

import re
import unicodedata
from typing import TYPE_CHECKING

from dqg.graphs.markup import without_markup
from dqg.graphs.tokenizer import blank_english, clean

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

FOOTNOTE = r"\[(?:\d{1,3}|[a-z]|(?:note|nb|n) \d{1,3}|citation needed)\]"
# Raised digits after a word or a number. After a short unit, as in "km²", they are part of it.
RAISED = (
    r"(?=[⁻⁰¹²³⁴-⁹])(?:(?<=[.,;)\d])|(?<=[^\W\d]{2})(?<!\b(?:[kcm]m|ft|mi|in|yd|mc)))⁻?[⁰¹²³⁴-⁹]+"
)
MARK = re.compile(f"{FOOTNOTE}|{RAISED}")  # as in "Oslo.[2]" and "Oslo.²"
# Such a mark, or a dash between words or numbers.
SEAM = re.compile(rf"({MARK.pattern}|(?<=\w)[‐-―−](?=\w)|(?<=\d)[‐-―−])")


def plain_text(text: str) -> str:
    """The text without its markup and, unless they are all that it has, its footnote marks."""
    shown = without_markup(text)
    return MARK.sub(" ", shown).strip() or shown


def read_words(text: str) -> list[str]:
    """The words of an answer or a question, which are not parsed."""
    return [token.text for token in make_doc(unicodedata.normalize("NFC", text), blank_english())]


def make_doc(text: str, pipeline: "Language") -> "Doc":
    pieces = SEAM.split(clean(without_markup(text)))
    if len(pieces) == 1:
        return pipeline.make_doc(pieces[0])
    words: list[str] = []
    spaces: list[bool] = []
    for piece in filter(None, pieces):
        if piece.startswith(" "):
            spaces[-1] = True
        doc = pipeline.make_doc(piece.lstrip(" "))
        words += [token.text for token in doc]
        spaces += [bool(token.whitespace_) for token in doc]
    return type(doc)(pipeline.vocab, words, spaces)
