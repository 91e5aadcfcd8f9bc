"""One split's graphs on disk: a memory-mapped Arrow file."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from dqg.data.rows import SCHEMA, lengths
from dqg.files import replacing


class GraphStore:
    def __init__(self, path: Path, left_out: Sequence[int] = ()) -> None:
        """`left_out` are the positions in the file of examples that this store doesn't have."""
        self.path, self.left_out = path, sorted(left_out)
        self._whole = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        # As slices, because a filter would copy the whole file into memory.
        gaps = pairwise([-1, *self.left_out, len(self._whole)])
        self.table = pa.concat_tables([self._whole[gap + 1 : end] for gap, end in gaps])
        self._chunks = [chunk for chunk in self.table.to_batches() if len(chunk)]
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

    def __reduce__(self) -> tuple[type, tuple[Path, list[int]]]:
        return GraphStore, (self.path, self.left_out)  # Loader processes map the file themselves.

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return iter(self._chunks)

    def without(self, positions: np.ndarray) -> "GraphStore":
        in_file = np.delete(np.arange(len(self._whole)), self.left_out)[positions]
        return GraphStore(self.path, [*self.left_out, *in_file.tolist()])

    @property
    def left_out_ids(self) -> list[str]:
        return [self._whole["id"][position].as_py() for position in self.left_out]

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
        columns = (self.table[name].to_pylist() for name in ("id", "file_seed", "question"))
        return content_hash(zip(*columns, strict=True))


def content_hash(examples: Iterable[tuple[str, int, str | None]]) -> str:
    """From each example's id, `content_seed` and question. Runs store it, so it must not change."""
    digest, rows = hashlib.sha256(), iter(examples)
    while chunk := list(islice(rows, 128)):
        columns = zip(("id", "seed", "question"), zip(*chunk, strict=True), strict=True)
        digest.update(json.dumps(dict(columns)).encode())
    return digest.hexdigest()
