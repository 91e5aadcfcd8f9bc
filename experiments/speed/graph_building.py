"""From raw text to the graph cache, beside the bare parser on as many cores."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from tempfile import mkdtemp

from dqg.data.cache import CHUNK, GraphCache
from dqg.data.sources import Files
from dqg.graphs.builder import GraphBuilder
from dqg.graphs.example import Example
from dqg.graphs.kinds import make_builder
from dqg.graphs.pipeline import load_pipeline
from experiments.graphs.speed import bare_parse
from experiments.speed.clock import best_seconds
from experiments.speed.results import Row, at_least
from experiments.speed.workload import Workload

EXAMPLES = 8 * CHUNK
TARGET = 0.8


def time_graph_building(work: Workload) -> Row:
    file = work.scratch / "text.jsonl"
    with work.text_file.open(encoding="utf-8") as lines:
        file.write_text("".join(islice(lines, min(EXAMPLES, 4 * work.examples))), encoding="utf-8")
    source, builder = Files(test=file), make_builder("dp")
    examples = [item for item in source.examples("test") if isinstance(item, Example)]
    chunks = [examples[start : start + CHUNK] for start in range(0, len(examples), CHUNK)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = max(1, min(cores or 1, len(examples) // (2 * CHUNK)))  # as many as the cache takes

    def build() -> None:
        GraphCache(mkdtemp(dir=work.scratch), source, builder).prepare(["test"])

    def parse() -> None:
        if workers == 1:
            _parse(builder, examples)
            return
        with ProcessPoolExecutor(workers) as pool:
            list(pool.map(partial(_parse, builder), chunks))

    # Workers inherit the loaded parser. On both sides, loading it would pull the ratio towards 1.
    builder.build(examples[:10])
    ours, bare = best_seconds(build, parse, repeats=work.repeats)
    return at_least(
        TARGET,
        "graph_building",
        bare / ours,
        "of the bare parser's rate",
        examples_per_second=len(examples) / ours,
        peer_examples_per_second=len(examples) / bare,
        examples=len(examples),
        cores=workers,
    )


def _parse(builder: GraphBuilder, examples: list[Example]) -> None:
    bare_parse(load_pipeline(builder.parser, builder.needs_lemmas), examples)
