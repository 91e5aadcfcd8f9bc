"""Every score of one system, with intervals, the gold questions' scores and a paired test."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dqg.metrics.bootstrap import MIN_EXAMPLES, RESAMPLES, Measure, interval, resample_counts
from dqg.metrics.content import distinct_ngrams, is_span, measure_content
from dqg.metrics.meteor import why_no_meteor
from dqg.metrics.prediction import Prediction, align
from dqg.metrics.questions import TOKENIZER, measure_questions
from dqg.metrics.slices import resample_measures, score_slices, within_scale
from dqg.metrics.slicing import Slices, column_values, slice_by

if TYPE_CHECKING:
    from dqg.metrics.answering import Answerer

MOST_SLICES = 200


@dataclass(frozen=True)
class Measured:
    """One system's questions, and their scores in a form that can be resampled or sliced."""

    questions: Sequence[str]
    measures: dict[str, Measure]
    tokenized: bool

    def scores(self) -> dict[str, float]:
        """Those that apply to any of the examples."""
        scores = {name: measure.score for name, measure in self.measures.items()}
        defined = {name: score for name, score in scores.items() if not math.isnan(score)}
        return defined | distinct_ngrams(self.questions, self.tokenized)

    def among(self, examples: np.ndarray) -> "Measured":
        measures = {name: measure.among(examples) for name, measure in self.measures.items()}
        return Measured([self.questions[at] for at in examples], measures, self.tokenized)


@dataclass(frozen=True)
class Scorer:
    tokenized: bool = False
    meteor: bool = True
    answerer: "Answerer | None" = None
    resamples: int = RESAMPLES
    seed: int = 0

    def scorecard(
        self,
        system: Sequence[Prediction],
        against: Sequence[Prediction] | None = None,
        by: str | None = None,
    ) -> dict[str, Any]:
        """What `dqg score` prints. docs/scores.md describes each key."""
        other = None if against is None else align(against, system)
        slices = slice_by(column_values(system, by), MOST_SLICES) if by else None
        ours = self._measure(system)
        counts = resample_counts(len(system), self.resamples, self.seed)
        card: dict[str, Any] = {
            **ours.scores(),
            "examples": len(system),
            "tokenizer": "none" if self.tokenized else TOKENIZER,
            "intervals": {
                name: [float(end) for end in interval(measure.resampled(counts))]
                for name, measure in ours.measures.items()
            },
            "bootstrap": {"resamples": self.resamples, "seed": self.seed},
        }
        gold = theirs = None
        if system[0].reference:
            gold = self._measure([replace(p, text=p.reference, reference="") for p in system])
            card["gold"] = gold.scores()
        if other is not None:
            theirs = self._measure(other)
            card["against"] = {
                name: {"other": each.score, **ours.measures[name].compare(each, counts)._asdict()}
                for name, each in theirs.measures.items()
                if name in ours.measures
            }
        if slices:
            card["by"] = self._by_slice(slices, ours, gold, theirs)
        return card | {"notes": list(self._notes(system, other, slices))}

    def _measure(self, system: Sequence[Prediction]) -> Measured:
        questions = [prediction.text for prediction in system]
        references = [prediction.reference for prediction in system]
        overlap = {}
        if all(references):
            overlap = measure_questions(
                questions, references, tokenized=self.tokenized, meteor=self.meteor
            )
        return Measured(questions, overlap | self._content(system), self.tokenized)

    def _content(self, system: Sequence[Prediction]) -> dict[str, Measure]:
        questions = [prediction.text for prediction in system]
        answers = [prediction.answer for prediction in system]
        contexts = [prediction.passages for prediction in system]
        measures = measure_content(questions, answers, contexts)
        if self.answerer:
            from dqg.metrics.answering import measure_answering  # loads torch

            measures |= measure_answering(questions, answers, contexts, self.answerer)
        return measures

    def _by_slice(
        self, slices: Slices, ours: Measured, gold: Measured | None, theirs: Measured | None
    ) -> dict[str, dict[str, Any]]:
        cards: dict[str, dict[str, Any]] = {}
        for value, examples in slices.items():
            scores = ours.among(examples).scores()
            cards[value] = {**scores, "examples": len(examples), "intervals": {}}
            if gold:
                cards[value]["gold"] = gold.among(examples).scores()
        scorer = partial(resample_measures, ours.measures)
        table = within_scale(score_slices(slices, scorer, self.resamples, self.seed))
        for value, _, name, _, *ends in table.dropna().itertuples(index=False):
            cards[value]["intervals"][name] = ends
        if theirs is None:
            return cards

        def differences(examples: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
            own, others = (
                scorer(examples, counts),
                resample_measures(theirs.measures, examples, counts),
            )
            return {name: own[name] - others[name] for name in own if name in others}

        table = score_slices(slices, differences, self.resamples, self.seed)
        for value, _, name, difference, low, high in table.itertuples(index=False):
            found = {"other": cards[value][name] - difference, "difference": difference}
            ends = {} if math.isnan(low) else {"low": low, "high": high}
            cards[value].setdefault("against", {})[name] = found | ends
        return cards

    def _notes(
        self,
        system: Sequence[Prediction],
        other: Sequence[Prediction] | None,
        slices: Slices | None,
    ) -> Iterator[str]:
        """What a reader must know before quoting the scores."""
        if not system[0].reference:
            yield "There are no gold questions, and so no BLEU, ROUGE-L or METEOR"
        elif self.meteor and (reason := why_no_meteor()):
            yield reason
        if small := sum(len(examples) < MIN_EXAMPLES for examples in (slices or {}).values()):
            yield f"Slices of under {MIN_EXAMPLES} examples, with unreliable intervals: {small}"
        if empty := sum(not prediction.text.strip() for prediction in system):
            yield f"Empty predictions, which are scored like any other: {empty:,}"
        answers = [prediction.answer for prediction in system if prediction.answer]
        if left_out := sum(not is_span(answer) for answer in answers):
            yield f"Yes/no answers, which gives_answer, qa_em and qa_f1 leave out: {left_out:,}"
        for owner, predictions in (("The", system), ("The other system's", other or ())):
            for name, texts in (
                ("predictions", [prediction.text for prediction in predictions]),
                ("references", [prediction.reference for prediction in predictions]),
            ):
                if doubt := _doubt_about_tokens(texts, self.tokenized):
                    yield f"{owner} {name} {doubt}"


def _doubt_about_tokens(texts: Sequence[str], tokenized: bool) -> str | None:
    """A wrong `--tokenized` moves every score and raises no error, so look for its signs."""
    questions = [text.rstrip() for text in texts if text.rstrip().endswith("?")]
    split_off = sum(question.endswith(" ?") for question in questions)
    if not tokenized:
        looks_tokenized = split_off > len(questions) / 2
        return "look tokenised: --tokenized takes tokens as they are" if looks_tokenized else None
    if split_off < len(questions) / 2:
        return "look like raw text, which --tokenized splits at spaces only"
    if any(text != text.lower() for text in texts):
        return "have capitals, which --tokenized keeps; published scores are on lower-cased tokens"
    return None
