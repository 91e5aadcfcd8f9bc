"""Choosing the examples on which the model did worst and best, as the report orders them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dqg.analysis.study import Study
from dqg.data.gold_labels import LABEL_FIELDS
from dqg.metrics.overlap import rouge_l
from dqg.metrics.questions import scoring_corpus

Line = dict[str, Any]  # of predictions.jsonl


def worst_and_best(study: Study, lines: Iterable[Line]) -> dict[str, str]:
    """By id, "worst" or "best": by ROUGE-L, or by selection F1 if the model asks no questions."""
    places = {id: place for place, id in enumerate(study.rows["id"].to_pylist())}
    known = [line for line in lines if line["id"] in places]
    if not known or not (count := study.settings.extreme_examples):
        return {}
    if study.frozen.network.generates:
        texts = ([line[key] for line in known] for key in ("prediction", "question"))
        measure = rouge_l(*map(scoring_corpus, texts))
        scores = [measure.formula(statistics) for statistics in measure.statistics]
    else:
        label = LABEL_FIELDS[study.frozen.collate.labels]
        nodes = (study.rows["nodes"][places[line["id"]]].values for line in known)
        gold = (np.asarray(each.field(label)) for each in nodes)
        scores = list(map(_f1, (np.array(line["selection"]) > 0.5 for line in known), gold))
    ranked = [
        known[at]["id"] for at in np.argsort(scores, kind="stable") if np.isfinite(scores[at])
    ]
    return dict.fromkeys(ranked[::-1][:count], "best") | dict.fromkeys(ranked[:count], "worst")


def _f1(selected: np.ndarray, relevant: np.ndarray) -> float:
    total = selected.sum() + relevant.sum()
    return 2 * (selected & relevant).sum() / total if total else np.nan
