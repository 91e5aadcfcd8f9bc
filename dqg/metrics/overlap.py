"""BLEU and ROUGE-L on tokens, as pycocoevalcap computes them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sacrebleu.metrics import BLEU

from dqg.metrics.bootstrap import Measure

Tokens = Sequence[str]

ROUGE_BETA = 1.2


def bleu(predictions: Sequence[Tokens], references: Sequence[Tokens]) -> dict[str, Measure]:
    """Corpus BLEU-1 to 4 (Papineni et al. 2002), unsmoothed."""
    # Only its counts are read; without `effective_order` it warns on each sentence.
    counter = BLEU(tokenize="none", effective_order=True)
    sentences = (
        counter.sentence_score(" ".join(prediction), [" ".join(reference)])
        for prediction, reference in zip(predictions, references, strict=True)
    )
    statistics = np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in sentences])
    return {f"bleu{n}": Measure(statistics, partial(_corpus_bleu, order=n)) for n in (1, 2, 3, 4)}


def _corpus_bleu(sums: np.ndarray, order: int) -> float:
    sums = sums.astype(int)
    length, reference_length = sums[:2]
    matches, ngrams = sums[2:].reshape(2, -1)[:, :order].tolist()
    score = BLEU.compute_bleu(
        matches, ngrams, length, reference_length, smooth_method="none", max_ngram_order=order
    ).score
    return min(score, 100.0)  # Its logarithms put a perfect score just over.


def rouge_l(predictions: Sequence[Tokens], references: Sequence[Tokens]) -> Measure:
    """The mean F-measure of the longest common subsequence (Lin 2004)."""
    pairs = zip(predictions, references, strict=True)
    return Measure.mean([_subsequence_f(prediction, reference) for prediction, reference in pairs])


def _subsequence_f(prediction: Tokens, reference: Tokens) -> float:
    common = _longest_common_subsequence(prediction, reference)
    if not common:
        return 0.0
    return (1 + ROUGE_BETA**2) * common / (len(prediction) + ROUGE_BETA**2 * len(reference))


def _longest_common_subsequence(first: Tokens, second: Tokens) -> int:
    above = [0] * (len(second) + 1)
    for token in first:
        row = [0]
        for column, other in enumerate(second):
            row.append(above[column] + 1 if token == other else max(row[-1], above[column + 1]))
        above = row
    return above[-1]
