"""`graphs.jsonl`: what a report needs of the data, so that a run folder stands alone."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from dqg.config.graph_model import EdgeSetting, LabelSetting
from dqg.data.gold_labels import gold_labels
from dqg.data.rows import to_graphs
from dqg.files import write_text
from dqg.graphs.rewiring import rewire
from dqg.report.tables import read_table
from dqg.runs.names import EXPLANATIONS, GRAPHS


def write_graphs(
    folder: Path, rows: pa.RecordBatch, drawn: int, edges: EdgeSetting, labels: LabelSetting
) -> None:
    """A line per example with its nodes' gold labels. The first `drawn`, and those that the
    folder has explanations of, hold the whole graph."""
    lines = [
        {"id": id, "relevant": list(map(int, flags))}
        for id, flags in zip(rows["id"].to_pylist(), gold_labels(rows, labels), strict=True)
    ]
    targets = folder / EXPLANATIONS / "targets.csv"
    explained = set(read_table(targets, ["id"])["id"]) if targets.is_file() else set()
    whole = [at for at, line in enumerate(lines) if at < drawn or line["id"] in explained]
    for at, drawing in zip(whole, _drawings(rows.take(whole), edges), strict=True):
        lines[at] |= drawing
    compact = (json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in lines)
    write_text(folder / GRAPHS, "".join(f"{line}\n" for line in compact))


def _drawings(rows: pa.RecordBatch, edges: EdgeSetting) -> Iterator[dict[str, Any]]:
    texts = rows.select(["context", "answer", "question"]).to_pylist()
    seeds, excerpts = rows["seed"].to_pylist(), rows["read"].to_pylist()
    for text, graph, seed, excerpt in zip(texts, to_graphs(rows), seeds, excerpts, strict=True):
        # Full and complement graphs have too many edges to draw; their explanations list them.
        read = graph.edges if edges == "parsed" else []
        if edges == "shuffled":
            read = rewire(graph.edges, seed)
        yield text | {
            "words": [
                token + " " * space for token, space in zip(graph.tokens, graph.spaces, strict=True)
            ],
            # In the order of reading; `order` gives each passage's place in `context`.
            "passage_lengths": [graph.passages.count(n) for n in range(len(graph.order))],
            "order": graph.order,
            "narrowed": excerpt is not None,  # The model read only some sentences of `context`.
            "title_words": [at for at, marked in enumerate(graph.title_mask) if marked],
            "answer_words": [at for at, marked in enumerate(graph.answer_mask) if marked],
            "nodes": [[graph.text(node), node.type, node.pos, node.tokens] for node in graph.nodes],
            "edges": [[edge.source, edge.target, edge.label] for edge in read],
        }
