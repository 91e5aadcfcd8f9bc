"""Trying the settings that only reorder a search's beams, from one search of valid."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

import dqg
from dqg.config.decoding import SearchSettings
from dqg.data.readers import parse_example
from dqg.metrics.questions import score_questions
from dqg.model.questions import merit
from dqg.training.data import PRETRAINED_SCORING_BATCH_SIZE
from experiments.pretrained.runs import read_lines, write_lines

GRID = {
    "length_penalty": (0.0, 0.5, 0.75, 1.0, 1.5),
    "answer_penalty": (0.0, 1.0),
    "passages_bonus": (0.0, 0.1, 1.0),
}


def tune_decoding(run: Path, valid: Path, folder: Path) -> pd.DataFrame:
    """The scores of each setting. The best one's predictions are left in the folder."""
    model, beams = dqg.load(run), folder / "beams.jsonl"
    if not beams.exists():
        model.settings = model.settings.model_copy(
            update={"batch_size": PRETRAINED_SCORING_BATCH_SIZE}
        )
        write_lines(beams, _with_beams(model, read_lines(valid)))
    lines, table, choices = read_lines(beams), [], []
    gold = [line["question"] for line in lines]
    for values in product(*GRID.values()):
        changes = dict(zip(GRID, values, strict=True))
        search = model.settings.search.model_copy(update=changes)
        choices.append([_choose(line, search) for line in lines])
        table.append(changes | score_questions(choices[-1], gold, meteor=False))
    scores = pd.DataFrame(table)
    best = zip(lines, choices[scores["bleu4"].idxmax()], strict=True)
    write_lines(folder / "predictions.jsonl", [line | {"prediction": text} for line, text in best])
    return scores


def _with_beams(model: Any, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each beam as its text, its length with the end token, and its summed log probability."""
    examples = [parse_example(record["context"], record["answer"]) for record in records]
    search = model.settings.search
    found, power = model.questions_for(examples, search.beams), search.length_penalty
    return [
        record
        | {"context": [{"text": passage.text} for passage in example.passages]}
        | {"beams": [(q.text, len(q.ids) + 1, q.score * (len(q.ids) + 1) ** power) for q in beams]}
        for record, example, beams in zip(records, examples, found, strict=True)
    ]


def _choose(line: dict[str, Any], search: SearchSettings) -> str:
    example = line["answer"], [passage["text"] for passage in line["context"]]
    return max(
        (merit(text, total / length**search.length_penalty, *example, search), text)
        for text, length, total in line["beams"]
    )[1]
