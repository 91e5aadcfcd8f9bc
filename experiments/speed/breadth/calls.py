"""Each Python call. Calls on one example get another one each time, and include its parsing."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import dqg
from experiments.speed.breadth.inputs import FEW, WORDS, Inputs, read_long, read_records
from experiments.speed.clock import seconds
from experiments.speed.results import Row, at_most

ONE_QUESTION_MS = 150
SINGLE_CALLS = 30

Pair = tuple[Any, str]  # a context and an answer


def time_calls(inputs: Inputs, run: Path) -> list[Row]:
    first, *pairs = [(record["context"], record["answer"]) for record in read_records(inputs.many)]
    long = read_long(inputs.long)
    loading = seconds(partial(dqg.load, run))
    model, full = dqg.load(run), dqg.load(run, edges="full")
    whole = dqg.load(run, long_input="whole")
    passages = {words: read_long(inputs.passages(words)) for words in WORDS}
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
        *(
            _each(f"explain, {words} words", whole.explain, pair)
            for words, pair in passages.items()
        ),
        _each("what_if", partial(model.what_if, mask="tag"), pairs[:3]),
        _each("what_would_change", model.what_would_change, pairs[:3]),
        Row(f"study.probe, {min(5 * FEW, len(answers))} examples", seconds(study.probe), "s"),
    ]


def time_asking_calls(inputs: Inputs, run: Path) -> list[Row]:
    """With a T5 or BART that follows plans."""
    first, *pairs = [(record["context"], record["answer"]) for record in read_records(inputs.few)]
    model, rows = dqg.load(run), []
    for model.fast in (False, True):
        model.generate(*first)  # It loads the parser, or rounds the weights.
        for name, options in (
            ("", {}),
            (" through", {"through": 0}),
            (" 3 distinct", {"distinct": 3}),
        ):
            call = partial(model.generate, **options)
            rows.append(_each(f"generate{name} with it, fast={model.fast}", call, pairs[:3]))
    return rows


def _each(name: str, call: Callable[[Any, str], object], pairs: Sequence[Pair]) -> Row:
    """The median call."""
    start = time.process_time()
    times = [1000 * seconds(partial(call, *pair)) for pair in pairs]
    used = 1000 * (time.process_time() - start) / len(times)
    details = {"slowest": max(times), "calls": len(times), "mean_cpu_ms": used}
    return Row(name, float(np.median(times)), "ms", details=details)
