"""Short runs without a graph, one for each idea that changes training. Test is never read."""

import json
import random
from pathlib import Path
from typing import Any

import pandas as pd

from dqg.data.readers import parse_example
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.metrics.questions import score_questions
from experiments.pretrained.runs import read_lines, train, write_lines

SIZES = {"train": 1600, "valid": 400}
END_OF_PLAN = "=>"
COMMON = (
    *("backbone=bart", "backbone.dropout=0", "model=no_graph", "analysis=off", "test=false"),
    *("trainer.max_epochs=1", "trainer.limit_val_batches=0", "optimizer.warmup_steps=10"),
)
MARKS = "backbone.word_features=[answer,answer_sentence,bridge]"
PILOTS = {
    "plain": ("task=generation",),
    "marks": ("task=generation", MARKS),
    "selector_bias": ("task=joint", MARKS, "backbone.selector_bias=true"),
    "plan": ("task=generation", MARKS, "search.max_length=140"),
}


def run_pilots(data: Path, output: Path) -> pd.DataFrame:
    subsets = {
        split: random.Random(0).sample(read_lines(data / f"{split}.jsonl"), size)
        for split, size in SIZES.items()
    }
    files = {split: write_lines(output / f"{split}.jsonl", rows) for split, rows in subsets.items()}
    table = []
    for name, overrides in PILOTS.items():
        own = dict(files)
        if name == "plan":
            own["train"] = write_lines(output / "planned.jsonl", with_plans(subsets["train"]))
        train(output / name, own, *COMMON, *overrides)
        lines = read_lines(output / name / "predictions.jsonl")
        questions = [line["prediction"].rpartition(END_OF_PLAN)[2].strip() for line in lines]
        scores = score_questions(questions, [line["question"] for line in lines], meteor=False)
        loss = json.loads((output / name / "metrics.json").read_bytes())["val/loss_nll"]
        # The plan's model expects a plan, which the valid questions lack: its loss says nothing.
        table.append({"pilot": name, "loss": None if name == "plan" else loss, **scores})
    return pd.DataFrame(table)


def with_plans(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The records, with the phrases that each question uses written before it."""
    examples = [
        parse_example(each["context"], each["answer"], each["question"]) for each in records
    ]
    planned = []
    for record, graph in zip(records, DependencyGraphBuilder().build(examples), strict=True):
        plan = "; ".join(graph.text(node) for node in graph.nodes if node.relevant)
        planned.append(record | {"question": f"{plan} {END_OF_PLAN} {record['question']}"})
    return planned
