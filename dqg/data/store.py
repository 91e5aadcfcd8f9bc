"""One split's graphs on disk: a memory-mapped Arrow file."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dqg.data.rows import SCHEMA, lengths
from dqg.files import replacing


class GraphStore:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        self._chunks = self.table.to_batches()
        self._starts = np.cumsum([0, *map(len, self._chunks)])

    @staticmethod
    def write(
        path: Path,
        chunks: Iterable[pa.RecordBatch],
        notices: Sequence[str] = (),
        annotation_hash: str = "",
    ) -> None:
        metadata = {"notices": json.dumps(notices), "annotation_hash": annotation_hash}
        schema = SCHEMA.with_metadata(metadata)
        with replacing(path) as scratch, pa.ipc.new_file(str(scratch), schema) as writer:
            for chunk in chunks:
                writer.write_batch(chunk)

    def __len__(self) -> int:
        return len(self.table)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return GraphStore, (self.path,)  # Loader processes map the file themselves.

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return iter(self._chunks)

    def take(self, indices: Sequence[int] | np.ndarray) -> pa.RecordBatch:
        # Table.take would first copy the whole file into one chunk.
        chunks = np.searchsorted(self._starts, indices, side="right") - 1
        offsets = np.asarray(indices) - self._starts[chunks]
        return pa.concat_batches(
            [self._chunks[c].slice(offset, 1) for c, offset in zip(chunks, offsets, strict=True)]
        )

    def lengths(self, column: str) -> np.ndarray:
        return lengths(self.table[column])

    @property
    def notices(self) -> list[str]:
        """The flaws of the split's records, one message each."""
        return json.loads(self.table.schema.metadata[b"notices"])

    @property
    def annotation_hash(self) -> str:
        """Of what the file gave besides the text: titles, roles and its own graphs."""
        return self.table.schema.metadata[b"annotation_hash"].decode()

    def content_hash(self) -> str:
        """Of the examples' ids and text, whatever file and graph they came with."""
        digest = hashlib.sha256()
        for rows in self:
            digest.update(json.dumps(rows.select(["id", "seed", "question"]).to_pydict()).encode())
        return digest.hexdigest()

    def shared_with(self, other: "GraphStore") -> list[str]:
        """The ids of our examples that `other` has too: the same answer, with the same
        passages or the same question."""
        shared = pc.or_(
            pc.is_in(self.table["seed"], other.table["seed"]),
            pc.is_in(_question_key(self.table), _question_key(other.table)),
        )
        return self.table["id"].filter(shared).to_pylist()


def _question_key(table: pa.Table) -> pa.ChunkedArray:
    return pc.utf8_lower(pc.binary_join_element_wise(table["question"], table["answer"], "\n"))
