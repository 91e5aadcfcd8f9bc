"""From raw text to the graph cache, beside the bare parser on as many cores."""

from functools import partial
from itertools import islice
from tempfile import mkdtemp

from dqg.data.cache import CHUNK, EXAMPLES_PER_WORKER, GraphCache
from dqg.data.sources import Files
from dqg.data.workers import map_chunks, worker_limit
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
    workers = max(1, min(worker_limit(), len(examples) // EXAMPLES_PER_WORKER))  # as in the cache

    def build() -> None:
        GraphCache(mkdtemp(dir=work.scratch), source, builder).prepare(["test"])

    def parse() -> None:
        list(map_chunks(partial(_parse, builder), chunks, workers))

    # On both sides, loading the parser would pull the ratio towards 1.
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
