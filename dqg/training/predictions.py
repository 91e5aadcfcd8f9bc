"""What the model makes of each example, as a line of `predictions.jsonl`."""

import json
from typing import Any

from torch import Tensor

from dqg.api import Model
from dqg.data.batch import Batch
from dqg.metrics.prediction import OWN_KEYS
from dqg.model.backbone import Memory
from dqg.model.questions import as_questions

Line = dict[str, Any]


def predict(
    model: Model, batch: Batch, selection: Tensor | None, memory: Memory | None
) -> list[Line]:
    """From the selector's logits and the decoder's memory, where the task has them."""
    lines = batch.rows.select(["id", "context", "answer", "question"]).to_pylist()
    for line, read in zip(lines, batch.rows["read"].to_pylist(), strict=True):
        if read:  # The context is part of a long input, and this says where it stood.
            line["read"] = read
    if memory:
        search = model.settings.search
        found = model.network.backbone.generate(memory, search)
        questions = as_questions(found, batch, model.vocabulary, search)
        for line, best in zip(lines, questions, strict=True):
            # Weights that are no longer finite give no question at all.
            text, score = (best[0].text, best[0].score) if best else ("", None)
            line.update(prediction=text, score=score)
    if selection is not None:
        per_example = selection.sigmoid().split(batch.graphs.ptr.diff().tolist())
        for line, probabilities in zip(lines, per_example, strict=True):
            line["selection"] = [round(p, 4) for p in probabilities.tolist()]
    for line, columns in zip(lines, batch.rows["columns"].to_pylist(), strict=True):
        for name, value in json.loads(columns).items():
            while name in OWN_KEYS or name in line:
                name = f"data_{name}"
            line[name] = value
    return lines
