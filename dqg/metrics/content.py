"""What questions say, whatever the gold ones are: checks on the copying that BLEU rewards."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from dqg.graphs.labels import content_stems, is_yes_or_no
from dqg.graphs.tokenizer import tokenize
from dqg.graphs.words import plain_text
from dqg.metrics.bootstrap import Measure
from dqg.metrics.questions import scoring_corpus

ARTICLES = {"a", "an", "the"}
# Not the tokeniser's words: it splits "Jr." and "U.S." by their case and by what follows them.
WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+")
WHOLE_FLOAT = re.compile(r"-?\d+\.0")  # how pandas writes 1990 in a column that has a gap


def score_content(
    predictions: Sequence[str], answers: Sequence[str], contexts: Sequence[Sequence[str]]
) -> dict[str, float]:
    """`gives_answer`, `multi_passage`, `distinct1` and `distinct2`, from 0 to 100.

    A context is a list of passages. A score that applies to none of the examples is left out.
    """
    shares = measure_content(predictions, answers, contexts)
    return {name: share.score for name, share in shares.items()} | distinct_ngrams(predictions)


def measure_content(
    questions: Sequence[str], answers: Sequence[str], contexts: Sequence[Sequence[str]]
) -> dict[str, Measure]:
    """The two shares of `score_content`, in a form that can be resampled."""
    shares = {
        "gives_answer": Measure.mean(
            [names_answer(*pair) for pair in zip(questions, answers, strict=True)],
            among=[is_span(answer) for answer in answers],
        ),
        "multi_passage": Measure.mean(
            [passages_used(*pair) >= 2 for pair in zip(questions, contexts, strict=True)],
            among=[sum(bool(text.strip()) for text in context) >= 2 for context in contexts],
        ),
    }
    return {name: share for name, share in shares.items() if not math.isnan(share.score)}


def is_span(answer: str) -> bool:
    """Whether the answer is words that a text could hold, as yes and no are not."""
    words = _words(answer)
    return bool(words) and not is_yes_or_no(words)


def names_answer(question: str, answer: str) -> bool:
    """Whether the question holds the whole answer, less a leading article."""
    words = _words(answer)
    if len(words) > 1 and words[0] in ARTICLES:
        words = words[1:]
    asked = f" {' '.join(_words(question))} "
    if WHOLE_FLOAT.fullmatch(answer) and f" {words[0].removesuffix('.0')} " in asked:
        return True
    return f" {' '.join(words)} " in asked


def passages_used(question: str, passages: Sequence[str]) -> int:
    """How many passages give the question a content word that no other passage has."""
    asked = content_stems(tokenize(plain_text(question)))
    shared = [asked & content_stems(tokenize(plain_text(text))) for text in passages]
    sources = Counter(stem for stems in shared for stem in stems)
    return sum(any(sources[stem] == 1 for stem in stems) for stems in shared)


def distinct_ngrams(questions: Sequence[str], tokenized: bool = False) -> dict[str, float]:
    """Different n-grams as a share of all n-grams in the corpus (Li et al. 2016)."""
    corpus = scoring_corpus(questions, tokenized)
    scores = {}
    for n in (1, 2):
        ngrams = Counter(
            tuple(tokens[start : start + n])
            for tokens in corpus
            for start in range(len(tokens) - n + 1)
        )
        if ngrams:
            scores[f"distinct{n}"] = 100 * len(ngrams) / ngrams.total()
    return scores


def _words(text: str) -> list[str]:
    return WORD.findall(plain_text(text).casefold())
