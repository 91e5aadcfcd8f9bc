"""The recipe without a graph, with the parsed one and with a shuffled one: paired scores."""

from functools import cache
from pathlib import Path

import pandas as pd

from dqg.data.predictions import read_predictions
from dqg.metrics.answering import SpanAnswerer, measure_answering
from dqg.metrics.bootstrap import Measure, interval, resample_counts
from dqg.metrics.prediction import Prediction, align
from dqg.metrics.questions import measure_questions
from dqg.model.pretrained.loading import speed_up

QA_MODEL = "distilbert/distilbert-base-cased-distilled-squad"
METRICS = ("bleu4", "rouge_l", "qa_em", "qa_f1")
PAIRS = (("parsed", "no_graph"), ("parsed", "shuffled"), ("shuffled", "no_graph"))


def compare(files: dict[str, Path]) -> pd.DataFrame:
    """Each system's scores and each pair's differences, with 95% intervals over the examples."""
    answerer = SpanAnswerer(QA_MODEL)
    speed_up(answerer.model)
    answer = cache(answerer)  # Systems often ask the same question.

    def measure(system: list[Prediction]) -> dict[str, Measure]:
        questions, references, answers, contexts = zip(
            *((p.text, p.reference, p.answer, p.passages) for p in system), strict=True
        )
        overlap = measure_questions(questions, references, meteor=False)
        return overlap | measure_answering(questions, answers, contexts, answer)

    systems = {name: read_predictions(path, None)[0] for name, path in files.items()}
    first = systems["no_graph"]
    measures = {name: measure(align(system, first)) for name, system in systems.items()}
    counts, rows = resample_counts(len(first)), []
    for metric in METRICS:
        for name, own in measures.items():
            low, high = map(float, interval(own[metric].resampled(counts)))
            rows.append((name, metric, own[metric].score, low, high))
        for one, other in PAIRS:
            found = measures[one][metric].compare(measures[other][metric], counts)
            rows.append((f"{one} - {other}", metric, found.difference, found.low, found.high))
    return pd.DataFrame(rows, columns=["system", "metric", "score", "low", "high"])
