"""The recipe without a graph, with the parsed one and with a shuffled one: paired scores."""

from pathlib import Path

import pandas as pd

from dqg.data.predictions import read_predictions
from dqg.metrics.answering import measure_answering
from dqg.metrics.bootstrap import Measure
from dqg.metrics.prediction import Prediction, align
from dqg.metrics.questions import measure_questions
from experiments.pretrained.scores import reader, score_table

METRICS = ("bleu4", "rouge_l", "qa_em", "qa_f1")
PAIRS = (("parsed", "no_graph"), ("parsed", "shuffled"), ("shuffled", "no_graph"))


def compare(files: dict[str, Path]) -> pd.DataFrame:
    systems = {name: read_predictions(path, None)[0] for name, path in files.items()}
    first = systems["no_graph"]
    measures = {name: _measure(align(system, first)) for name, system in systems.items()}
    return score_table(measures, METRICS, PAIRS)


def _measure(system: list[Prediction]) -> dict[str, Measure]:
    questions, references, answers, contexts = zip(
        *((p.text, p.reference, p.answer, p.passages) for p in system), strict=True
    )
    overlap = measure_questions(questions, references, meteor=False)
    return overlap | measure_answering(questions, answers, contexts, reader())
