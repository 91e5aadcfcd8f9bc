"""Examples and their graphs as Arrow rows: the one form that the cache holds and batches read."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dqg.graphs.example import Example, Excerpt, Passage
from dqg.graphs.graph import Edge, Node, SemanticGraph

_WORDS, _NUMBERS, _FLAGS = pa.list_(pa.string()), pa.list_(pa.int32()), pa.list_(pa.bool_())
_PASSAGE = pa.struct({"title": pa.string(), "text": pa.string()})
_EXCERPT = pa.struct(
    {"passage": pa.int32(), "start": pa.int32(), "end": pa.int32(), "text": pa.string()}
)
_EDGE = pa.struct({"source": pa.int32(), "target": pa.int32(), "label": pa.string()})
_NODE = pa.struct(
    {
        "tokens": _NUMBERS,
        "type": pa.string(),
        "pos": pa.string(),
        "in_answer": pa.bool_(),
        "relevant": pa.bool_(),
        "relevant_released": pa.bool_(),
    }
)
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "context": pa.list_(_PASSAGE),  # in the file's order; `order` gives the model's
        "given": _WORDS,  # per passage, its text as it was given, if that is not its `text`
        "read": pa.list_(_EXCERPT),  # the sentences that the graph is of, or null for all
        "answer": pa.string(),
        "question": pa.string(),
        "columns": pa.string(),  # the record's other columns, as a JSON object
        "seed": pa.int64(),  # a hash of the answer and of the passages as they are read
        "file_seed": pa.int64(),  # the same in the file's order, which no model may depend on
        "own_graph": pa.bool_(),  # the file brought the graph
        # The fields of SemanticGraph:
        "tokens": _WORDS,
        "spaces": _FLAGS,
        "tags": _WORDS,
        "entities": _WORDS,
        "sentences": _NUMBERS,
        "passages": _NUMBERS,
        "answer_mask": _FLAGS,
        "nodes": pa.list_(_NODE),
        "edges": pa.list_(_EDGE),
        "answer_tokens": _WORDS,
        "question_tokens": _WORDS,
        "pronouns": pa.int32(),
        "pronouns_resolved": pa.int32(),
        "title_mask": _FLAGS,
        "order": _NUMBERS,
    }
)


def to_rows(examples: Sequence[Example], graphs: Sequence[SemanticGraph]) -> pa.RecordBatch:
    records = [
        {
            "id": example.id,
            "context": [
                (passage.title, passage.text) for passage in example.whole or example.passages
            ],
            "given": [
                p.given if p.given != p.text else None for p in example.whole or example.passages
            ],
            "read": example.read,
            "answer": example.answer,
            "question": example.question,
            "columns": json.dumps(example.columns, ensure_ascii=False),
            "seed": content_seed(example, None if example.graph else graph.order),
            "file_seed": content_seed(replace(example, passages=example.whole or example.passages)),
            "own_graph": example.graph is not None,
            **_as_dict(graph),
            "order": _order_in_context(example, graph),
            "nodes": [_as_dict(node) for node in graph.nodes],
            "edges": [(edge.source, edge.target, edge.label) for edge in graph.edges],
        }
        for example, graph in zip(examples, graphs, strict=True)
    ]
    return pa.RecordBatch.from_pylist(records, schema=SCHEMA)


def _order_in_context(example: Example, graph: SemanticGraph) -> list[int]:
    """A row keeps the whole context, so the passages that narrowing left out are counted too."""
    kept = sorted({excerpt.passage for excerpt in example.read or ()})
    return [kept[at] for at in graph.order] if kept else graph.order


def texts_read(rows: pa.RecordBatch) -> list[list[str]]:
    """For each example, the text of each passage that the model reads, without its title."""
    found = []
    for row in rows.select(["context", "read"]).to_pylist():
        groups = groupby(row["read"] or (), lambda excerpt: excerpt["passage"])
        parts = [" ".join(excerpt["text"] for excerpt in group) for _, group in groups]
        found.append(parts or [passage["text"] for passage in row["context"]])
    return found


def to_graphs(rows: pa.RecordBatch) -> list[SemanticGraph]:
    records = rows.select([field.name for field in fields(SemanticGraph)]).to_pylist()
    for record in records:
        record["nodes"] = [Node(**node) for node in record["nodes"]]
        record["edges"] = [Edge(**edge) for edge in record["edges"]]
    return [SemanticGraph(**record) for record in records]


def to_examples(rows: pa.RecordBatch) -> list[Example]:
    """With their whole text and what was `read` of it, but no roles, graphs or other columns."""
    examples = []
    for row in rows.select(["id", "context", "given", "read", "answer", "question"]).to_pylist():
        pairs = zip(row["context"], row["given"], strict=True)
        passages = tuple(Passage(**passage, given=given) for passage, given in pairs)
        read = row["read"] and tuple(Excerpt(**excerpt) for excerpt in row["read"])
        examples.append(Example(row["id"], passages, row["answer"], row["question"], read=read))
    return examples


def content_seed(example: Example, order: Sequence[int] | None = None) -> int:
    """A hash of the answer and the passages, taken in `order` or else in the file's.

    It seeds model inputs, so the question stays out. Stored runs hold hashes of it, so its
    value in the file's order must never change.
    """
    texts = [passage.text for passage in example.passages]
    content = json.dumps([[texts[at] for at in order] if order else texts, example.answer])
    return int.from_bytes(hashlib.blake2b(content.encode(), digest_size=7).digest())


def flat(lists: pa.Array) -> np.ndarray:
    """The numbers or flags of all lists, end to end."""
    return lists.flatten().to_numpy(zero_copy_only=False, writable=True)


def lengths(lists: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.list_value_length(lists)).astype(np.int64)


def _as_dict(record: Any) -> dict[str, Any]:
    # dataclasses.asdict deep-copies each token, which costs more than the graph rules.
    return {field.name: getattr(record, field.name) for field in fields(record)}
