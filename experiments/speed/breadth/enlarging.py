"""A training split of any size, with its graphs already in the cache, and no parsing."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dqg.data.cache import GraphCache, Survey
from dqg.data.sources import Files
from dqg.data.store import GraphStore
from dqg.graphs.builder import GraphBuilder

WORD_COLUMNS = ("tokens", "answer_tokens", "question_tokens")


class EnlargedCache(GraphCache):
    """Its rows are not the parses of its file, so keep it apart from the real cache."""

    def __init__(self, folder: Path, file: Path, builder: GraphBuilder) -> None:
        super().__init__(folder, Files(train=file, valid=file), builder)
        self.file = file

    def fill(self, original: GraphStore, size: int) -> None:
        # A warm start only hashes the file, but that takes longer for a larger one.
        with self.file.open("w", encoding="utf-8") as lines:
            for rows in varied(original, size):
                records = rows.select(["id", "context", "answer", "question"]).to_pylist()
                lines.writelines(json.dumps(record) + "\n" for record in records)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._keep(
            self._path("train"), varied(original, size), Survey(size, [], annotation_hash="")
        )


def varied(original: GraphStore, size: int) -> Iterator[pa.RecordBatch]:
    """Copies of the rows. Each copy has names of its own, so that the words grow in number."""
    for copy in count():
        for rows in original:
            yield _renamed(rows[:size], copy) if copy else rows[:size]
            size -= len(rows)
            if size <= 0:
                return


def _renamed(rows: pa.RecordBatch, copy: int) -> pa.RecordBatch:
    columns = dict(zip(rows.schema.names, rows.columns, strict=True))
    columns["id"] = pc.binary_join_element_wise(rows["id"], str(copy), "-")
    columns["seed"] = pc.add(rows["seed"], copy)
    for name in WORD_COLUMNS:
        words = pc.replace_substring_regex(rows[name].values, r"^(\p{Lu}.*)$", rf"\1x{copy}")
        columns[name] = pa.ListArray.from_arrays(rows[name].offsets, words)
    return pa.RecordBatch.from_pydict(columns, schema=rows.schema)
