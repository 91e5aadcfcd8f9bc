"""What the measurements share: the reader, and tables of scores with intervals."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from dqg.cli.score import QA_MODEL
from dqg.graphs.example import Example
from dqg.metrics.answering import Answerer, SpanAnswerer, measure_answering
from dqg.metrics.bootstrap import Measure, interval, resample_counts
from dqg.metrics.content import measure_content
from dqg.model.pretrained.loading import speed_up


@cache
def reader() -> Answerer:
    answerer = SpanAnswerer(QA_MODEL)
    speed_up(answerer.model)
    return cache(answerer)  # Systems often ask the same question.


def measure_answers(questions: Sequence[str], examples: Sequence[Example]) -> dict[str, Measure]:
    """`qa_em`, `qa_f1`, `gives_answer` and `multi_passage`."""
    answers = [example.answer for example in examples]
    contexts = [[passage.text for passage in example.passages] for example in examples]
    recovered = measure_answering(questions, answers, contexts, reader())
    return recovered | measure_content(questions, answers, contexts)


def score_table(
    systems: dict[str, dict[str, Measure]], metrics: Sequence[str], pairs: Sequence[tuple[str, str]]
) -> pd.DataFrame:
    """Each system's scores and each pair's differences, with 95% intervals over the examples."""
    rows = []
    for metric in metrics:
        measures = {name: own[metric] for name, own in systems.items()}
        counts = resample_counts(len(next(iter(measures.values())).statistics))
        for name, measure in measures.items():
            low, high = map(float, interval(measure.resampled(counts)))
            rows.append((name, metric, measure.score, low, high))
        for one, other in pairs:
            found = measures[one].compare(measures[other], counts)
            rows.append((f"{one} - {other}", metric, found.difference, found.low, found.high))
    return pd.DataFrame(rows, columns=["system", "metric", "score", "low", "high"])


def show(name: str, table: pd.DataFrame, output: Path) -> None:
    table.to_csv(output / f"{name}.csv", index=False)
    print(name, table.to_string(index=False, float_format="{:.2f}".format), sep="\n")
