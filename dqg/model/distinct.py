"""Choosing questions that differ from each other, from the beams of several plans."""

from collections.abc import Sequence
from functools import partial

from dqg.metrics.questions import scoring_tokens
from dqg.model.questions import Question

# What a beam's score loses if all its trigrams are in earlier questions, and for each phrase of its
# plan that it lacks. Both were chosen on the first examples of HotpotQA's valid split.
OVERLAP_PENALTY, MISS_PENALTY = 4.0, 0.5

Trigrams = set[tuple[str, ...]]


def distinct_questions(by_plan: Sequence[list[Question]]) -> list[Question]:
    """One for each plan in turn, unless all of its beams have been asked already."""
    chosen: dict[str, Question] = {}
    written: Trigrams = set()
    for beams in by_plan:
        if new := [question for question in beams if question.text not in chosen]:
            best = max(new, key=partial(_worth, written=written))
            chosen[best.text] = best
            written |= _trigrams(best)
    return list(chosen.values())


def _worth(question: Question, written: Trigrams) -> float:
    own = _trigrams(question)
    overlap = len(own & written) / max(1, len(own))
    return question.score - OVERLAP_PENALTY * overlap - MISS_PENALTY * len(question.missed)


def _trigrams(question: Question) -> Trigrams:
    words = scoring_tokens(question.text)
    return set(zip(words, words[1:], words[2:], strict=False))
