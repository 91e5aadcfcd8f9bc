"""Each Python call. Calls on one example get another one each time, and include its parsing."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import dqg
from dqg.data.readers import ReadOptions, read_examples
from dqg.graphs.example import Example
from experiments.speed.breadth.inputs import FEW, Inputs, read_records
from experiments.speed.clock import seconds
from experiments.speed.results import Row, at_most

ONE_QUESTION_MS = 150
SINGLE_CALLS = 30

Pair = tuple[Any, str]  # a context and an answer


def time_calls(inputs: Inputs, run: Path) -> list[Row]:
    first, *pairs = [(record["context"], record["answer"]) for record in read_records(inputs.many)]
    long = [
        ([{"title": passage.title, "text": passage.text} for passage in item.passages], item.answer)
        for item in read_examples(inputs.long, ReadOptions("paragraphs"))
        if isinstance(item, Example)
    ]
    loading = seconds(partial(dqg.load, run))
    model, full = dqg.load(run), dqg.load(run, edges="full")
    parser_loading = seconds(partial(model.generate, *first))
    one = _each("generate, one question", model.generate, pairs[:SINGLE_CALLS])
    contexts, answers = zip(first, *pairs, strict=True)
    together = seconds(partial(model.generate, contexts, answers))
    study = model.study(inputs.many, probe_examples=5 * FEW, head_examples=FEW)
    return [
        Row("load, with the imports besides torch", loading, "s"),
        Row("load, again", seconds(partial(dqg.load, run)), "s"),
        Row("generate, the first call", parser_loading, "s"),
        at_most(ONE_QUESTION_MS, one.name, one.value, one.unit, **one.details),
        Row(f"generate, {len(answers)} questions", together, "s"),
        _each("generate, ten paragraphs", model.generate, long[:3]),
        _each("generate, edges=full", full.generate, pairs[:FEW]),
        _each("build_graph", dqg.build_graph, pairs[:SINGLE_CALLS]),
        _each("build_graph, ten paragraphs", dqg.build_graph, long[:3]),
        _each("explain", model.explain, pairs[:3]),
        _each("explain, ten paragraphs", model.explain, long[:1]),
        _each("explain, edges=full", full.explain, pairs[:1]),
        Row(f"study.probe, {min(5 * FEW, len(answers))} examples", seconds(study.probe), "s"),
    ]


def _each(name: str, call: Callable[[Any, str], object], pairs: Sequence[Pair]) -> Row:
    """The median call."""
    times = [1000 * seconds(partial(call, *pair)) for pair in pairs]
    details = {"slowest": max(times), "calls": len(times)}
    return Row(name, float(np.median(times)), "ms", details=details)
