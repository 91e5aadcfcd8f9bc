"""Scores on slices of the examples, which show where a system fails."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dqg.metrics.bootstrap import RESAMPLES, Measure, simultaneous_intervals, weightings
from dqg.metrics.content import measure_content
from dqg.metrics.prediction import OWN_KEYS, Prediction
from dqg.metrics.questions import measure_questions
from dqg.metrics.selection import METRIC_KEYS, scores_of_probabilities
from dqg.metrics.slicing import (
    DERIVED,
    Slices,
    column_values,
    data_columns,
    groups_examples,
    slice_by,
)

# From a slice's positions and its `weightings` to each score and the score's resamples.
SliceScorer = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]

RUN_SLICES = 20  # the most slices of one column in a run's table
RUN_SCORES = ("bleu4", "rouge_l", "gives_answer", "multi_passage")
RUN_SELECTION = ("average_precision", "f1")


def score_slices(
    slices: Slices, scorer: SliceScorer, resamples: int = RESAMPLES, seed: int = 0
) -> pd.DataFrame:
    """A row per slice and metric that applies to it. A metric's 95% intervals hold for all
    slices at once. Each slice is resampled by itself, so that it keeps its size."""
    rows, drawn = [], []
    for number, (name, examples) in enumerate(slices.items()):
        counts = weightings(len(examples), resamples, seed + number)
        for metric, values in scorer(examples, counts).items():
            if not np.isnan(values[0]):
                rows.append((name, len(examples), metric, values[0]))
                padding = (0, 1 + resamples - len(values))  # One example has no resamples.
                drawn.append(np.pad(values, padding, constant_values=np.nan))
    table = pd.DataFrame(rows, columns=["value", "examples", "metric", "score"])
    ends = np.full((2, len(table)), np.nan)
    for places in table.groupby("metric").indices.values():
        sizes = table["examples"].to_numpy()[places]
        ends[:, places] = simultaneous_intervals([drawn[at] for at in places], sizes)
    return table.assign(score_low=ends[0], score_high=ends[1])


def resample_measures(
    measures: Mapping[str, Measure], examples: np.ndarray, counts: np.ndarray
) -> dict[str, np.ndarray]:
    """With its first argument given, a `SliceScorer`."""
    return {name: each.among(examples).resampled(counts.T) for name, each in measures.items()}


def within_scale(table: pd.DataFrame) -> pd.DataFrame:
    """With the intervals cut to the scores' range, 0 to 100."""
    return table.assign(**{end: table[end].clip(0, 100) for end in ("score_low", "score_high")})


def slice_table(
    lines: Sequence[Mapping[str, Any]], relevant: Sequence[Sequence[int]] | None = None
) -> pd.DataFrame:
    """A run's main scores by every column, from the lines of its `predictions.jsonl`.

    `relevant` has each line's gold node labels, and adds selection scores. The columns are `by`,
    `value`, `examples`, `metric`, `score`, `score_low` and `score_high`.
    """
    system = [_prediction(line) for line in lines]
    scorers: list[SliceScorer] = []
    if "prediction" in lines[0]:
        questions, gold, answers, contexts = zip(
            *((each.text, each.reference, each.answer, each.passages) for each in system),
            strict=True,
        )
        measures = measure_questions(questions, gold, meteor=False)
        measures |= measure_content(questions, answers, contexts)
        chosen = {name: measures[name] for name in RUN_SCORES if name in measures}
        scorers.append(partial(resample_measures, chosen))
    if relevant is not None and "selection" in lines[0]:
        scorers.append(partial(_selection, [line["selection"] for line in lines], relevant))

    def scorer(examples: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        return {name: found for each in scorers for name, found in each(examples, counts).items()}

    tables = {}
    for column in dict.fromkeys([*DERIVED, *data_columns(system)]):
        values = column_values(system, column)
        if column in DERIVED or groups_examples(values, RUN_SLICES):
            tables[column] = score_slices(slice_by(values, RUN_SLICES), scorer)
    table = pd.concat(tables, names=["by"]).reset_index("by").reset_index(drop=True)
    return within_scale(table)


def _prediction(line: Mapping[str, Any]) -> Prediction:
    passages = tuple(passage["text"] for passage in line["context"])
    columns = {key.lower(): value for key, value in line.items() if key not in OWN_KEYS}
    text = line.get("prediction", "")
    return Prediction(text, line["question"], line["id"], line["answer"], passages, columns)


def _selection(
    probabilities: Sequence[Sequence[float]],
    relevant: Sequence[Sequence[int]],
    examples: np.ndarray,
    counts: np.ndarray,
) -> dict[str, np.ndarray]:
    scores = scores_of_probabilities(
        [probabilities[at] for at in examples], [relevant[at] for at in examples], counts
    )
    return {METRIC_KEYS[name]: scores[METRIC_KEYS[name]] for name in RUN_SELECTION}
