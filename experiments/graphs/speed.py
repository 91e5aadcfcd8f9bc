"""A builder's rate beside the bare parser's, and its time as passages grow. Uses one process.

OMP_NUM_THREADS=1 python -m experiments.graphs.speed DATA [--graph srl]
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import harmonic_mean

import typer
from spacy.language import Language

from dqg.graphs.example import Example, Passage
from dqg.graphs.kinds import make_builder
from dqg.graphs.pipeline import BATCH_SIZE, load_pipeline
from experiments.graphs.hotpot import read_split

EXAMPLES = 3000
ROUNDS = 15  # the two take turns, so that a change in the machine's load falls on both


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def bare_parse(pipeline: Language, examples: list[Example]) -> None:
    texts = [passage.text for example in examples for passage in example.passages]
    list(pipeline.pipe(texts, batch_size=BATCH_SIZE))


def joined(examples: list[Example], factor: int) -> list[Example]:
    """The same text, with that of each `factor` examples in one passage."""
    groups = [examples[start : start + factor] for start in range(0, len(examples), factor)]
    texts = [" ".join(p.text for example in group for p in example.passages) for group in groups]
    return [
        replace(group[0], passages=(Passage(text),))
        for group, text in zip(groups, texts, strict=True)
    ]


def main(data: Path, graph: str = "dp") -> None:
    builder, examples = make_builder(graph), read_split(data, "train")[:EXAMPLES]
    # The bare parser is a copy of its own, so that neither fills spaCy's word caches for the other.
    pipeline = load_pipeline.__wrapped__(builder.parser, builder.needs_lemmas)
    builder.build(examples[:10])
    bare_parse(pipeline, examples[:10])
    bare, full = [], []
    for number in range(ROUNDS):
        part = examples[number::ROUNDS]
        full.append(len(part) / seconds(partial(builder.build, part)))
        bare.append(len(part) / seconds(partial(bare_parse, pipeline, part)))
    parser_rate, builder_rate = harmonic_mean(bare), harmonic_mean(full)
    print(f"examples per second: parser {parser_rate:.0f}, builder {builder_rate:.0f}")
    print(f"builder / parser: {builder_rate / parser_rate:.0%}")
    for factor in (1, 10, 50):
        taken = seconds(partial(builder.build, joined(examples[:500], factor)))
        print(f"the text of 500 examples, {factor} to a passage: {taken:.1f} s")


if __name__ == "__main__":
    typer.run(main)
