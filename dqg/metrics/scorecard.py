"""Every score of one system, with intervals, the gold questions' scores and a paired test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dqg.metrics.bootstrap import RESAMPLES, Measure, interval, resample_counts
from dqg.metrics.content import distinct_ngrams, is_span, measure_content
from dqg.metrics.meteor import why_no_meteor
from dqg.metrics.prediction import Prediction, align
from dqg.metrics.questions import TOKENIZER, measure_questions

if TYPE_CHECKING:
    from dqg.metrics.answering import Answerer


@dataclass(frozen=True)
class Scorer:
    tokenized: bool = False
    meteor: bool = True
    answerer: "Answerer | None" = None
    resamples: int = RESAMPLES
    seed: int = 0

    def scorecard(
        self, system: Sequence[Prediction], against: Sequence[Prediction] | None = None
    ) -> dict[str, Any]:
        """What `dqg score` prints. docs/scores.md describes each key."""
        other = None if against is None else align(against, system)
        measures = self._overlap(system) | self._content(system)
        gold = [replace(prediction, text=prediction.reference) for prediction in system]
        counts = resample_counts(len(system), self.resamples, self.seed)
        card = {
            **self._scores(system, measures),
            "examples": len(system),
            "tokenizer": "none" if self.tokenized else TOKENIZER,
            "intervals": {
                name: [float(end) for end in interval(measure.resampled(counts))]
                for name, measure in measures.items()
            },
            "bootstrap": {"resamples": self.resamples, "seed": self.seed},
            "gold": self._scores(gold, self._content(gold)),
        }
        if other is not None:
            card["against"] = self._compare(measures, other, counts)
        return card | {"notes": list(self._notes(system, other))}

    def _overlap(self, system: Sequence[Prediction]) -> dict[str, Measure]:
        questions = [prediction.text for prediction in system]
        references = [prediction.reference for prediction in system]
        return measure_questions(
            questions, references, tokenized=self.tokenized, meteor=self.meteor
        )

    def _content(self, system: Sequence[Prediction]) -> dict[str, Measure]:
        questions = [prediction.text for prediction in system]
        answers = [prediction.answer for prediction in system]
        contexts = [prediction.passages for prediction in system]
        measures = measure_content(questions, answers, contexts)
        if self.answerer:
            from dqg.metrics.answering import measure_answering  # loads torch

            measures |= measure_answering(questions, answers, contexts, self.answerer)
        return measures

    def _scores(
        self, system: Sequence[Prediction], measures: dict[str, Measure]
    ) -> dict[str, float]:
        distinct = distinct_ngrams([prediction.text for prediction in system], self.tokenized)
        return {name: measure.score for name, measure in measures.items()} | distinct

    def _compare(
        self, measures: dict[str, Measure], other: Sequence[Prediction], counts: np.ndarray
    ) -> dict[str, dict[str, float]]:
        return {
            name: {"other": theirs.score, **measures[name].compare(theirs, counts)._asdict()}
            for name, theirs in (self._overlap(other) | self._content(other)).items()
            if name in measures
        }

    def _notes(
        self, system: Sequence[Prediction], other: Sequence[Prediction] | None
    ) -> Iterator[str]:
        """What a reader must know before quoting the scores."""
        if self.meteor and (reason := why_no_meteor()):
            yield reason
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
