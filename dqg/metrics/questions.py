"""How close generated questions are to the gold ones, in the scores that the field publishes."""

from collections.abc import Iterable, Sequence

from dqg.graphs.tokenizer import tokenize
from dqg.metrics.bootstrap import Measure
from dqg.metrics.meteor import meteor as measure_meteor
from dqg.metrics.meteor import why_no_meteor
from dqg.metrics.overlap import bleu, rouge_l

TOKENIZER = "spaCy blank English, lower-cased"


def scoring_tokens(text: str, tokenized: bool = False) -> list[str]:
    """The tokens that scores count. Those of `tokenized` text are taken as they are."""
    if tokenized:
        return text.split()
    return [token.lower() for token in tokenize(text)]


def scoring_corpus(texts: Iterable[str], tokenized: bool = False) -> list[list[str]]:
    """What `bleu`, `rouge_l` and `meteor` take, for a caller that wants only one of them."""
    return [scoring_tokens(text, tokenized) for text in texts]


def measure_questions(
    predictions: Sequence[str],
    references: Sequence[str],
    *,
    tokenized: bool = False,
    meteor: bool = True,
) -> dict[str, Measure]:
    """The scores of `score_questions`, in a form that can be resampled."""
    if not predictions or len(predictions) != len(references):
        raise ValueError(
            f"Can't score {len(predictions)} predictions on {len(references)} references"
        )
    predicted, gold = scoring_corpus(predictions, tokenized), scoring_corpus(references, tokenized)
    measures = {**bleu(predicted, gold), "rouge_l": rouge_l(predicted, gold)}
    if meteor and not why_no_meteor():
        measures["meteor"] = measure_meteor(predicted, gold)
    return measures


def score_questions(
    predictions: Sequence[str],
    references: Sequence[str],
    *,
    tokenized: bool = False,
    meteor: bool = True,
) -> dict[str, float]:
    """`bleu1` to `bleu4`, `rouge_l` and, if asked for and installed, `meteor`, from 0 to 100."""
    measures = measure_questions(predictions, references, tokenized=tokenized, meteor=meteor)
    return {name: measure.score for name, measure in measures.items()}
