"""Building a split's graphs once, on several cores, under a name that its inputs decide."""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from filelock import FileLock

from dqg.data import ids, rows
from dqg.data.readers import Context, Notice
from dqg.data.sources import Source, Split
from dqg.data.store import GraphStore
from dqg.data.workers import map_chunks, worker_limit
from dqg.errors import DqgError
from dqg.files import remove_scraps, write_text
from dqg.graphs import chains
from dqg.graphs.builder import GraphBuilder
from dqg.graphs.example import Example
from dqg.progress import track

CHUNK = 128  # examples per job for a worker, and per record batch in the file
EXAMPLES_PER_WORKER = 1_000  # Fewer would not repay the seconds that a worker takes to load spaCy.


class Survey(NamedTuple):
    """What reading a split shows, before any graph is built."""

    size: int
    notices: list[str]
    annotation_hash: str


class GraphCache:
    def __init__(
        self, folder: str | Path | None, source: Source, builder: GraphBuilder, narrow: bool = False
    ) -> None:
        """With `narrow`, a long example is stored with only the sentences of its best chain."""
        self.folder = Path(folder or os.environ.get("DQG_CACHE") or "~/.cache/dqg").expanduser()
        self.source, self.builder, self.narrow = source, builder, narrow

    def prepare(self, splits: Iterable[Split]) -> dict[Split, GraphStore]:
        """Open the splits' stores, building those that are missing or damaged."""
        paths = {split: self._path(split) for split in splits}
        # Check every file first: a bad test record should not wait for the training graphs.
        surveys = {split: self._survey(split) for split in paths if not _intact(paths[split])}
        for split, survey in surveys.items():
            path = paths[split]
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not _intact(path):  # Another job may have built it while we waited.
                    self._build(split, path, survey)
        return {split: GraphStore(path) for split, path in paths.items()}

    def _build(self, split: Split, path: Path, survey: Survey) -> None:
        examples = (item for item in self._items(split) if isinstance(item, Example))
        build = partial(_build_chunk, self.builder, self.source.context if self.narrow else None)
        with closing(_build_chunks(build, examples, survey.size)) as built:
            chunks = track(built, f"Building {split} graphs", survey.size, size=len)
            self._keep(path, self._if_unchanged(split, path, chunks), survey)

    def _keep(self, path: Path, chunks: Iterable[pa.RecordBatch], survey: Survey) -> None:
        remove_scraps(self.folder, path.name)
        GraphStore.write(path, chunks, survey.notices, survey.annotation_hash)
        write_text(path.with_suffix(".crc"), _checksum(path))

    def _if_unchanged(
        self, split: Split, path: Path, chunks: Iterable[pa.RecordBatch]
    ) -> Iterator[pa.RecordBatch]:
        """Fail if the data was edited meanwhile, as its graphs would be kept under a wrong name."""
        yield from chunks
        if self._path(split) != path:
            raise DqgError(f"the {split} data or its code changed while it was read; run again")

    def _path(self, split: Split) -> Path:
        code: list[str | Path] = [rows.__file__, ids.__file__, __file__]
        if self.narrow:
            code += sorted(Path(chains.__file__).parent.glob("*.py"))
        key = hashlib.sha256(b"".join(Path(file).read_bytes() for file in code))
        key.update(f"{self.source.fingerprint(split)} {self.builder.fingerprint()}".encode())
        return self.folder / f"{key.hexdigest()[:32]}.arrow"

    def _survey(self, split: Split) -> Survey:
        """Read the split once without parsing. The first bad record is raised."""
        size, notices, digest = 0, [], hashlib.sha256()
        for item in self._items(split):
            if isinstance(item, Notice):
                notices.append(item.message)
            else:
                size += 1
                digest.update(json.dumps(_annotations(item)).encode())
        return Survey(size, notices, digest.hexdigest())

    def _items(self, split: Split) -> Iterator[Example | Notice]:
        """The split, with repeated ids numbered: predictions and analysis are joined by id."""
        unique = ids.UniqueIds()
        for item in self.source.examples(split):
            if isinstance(item, Example) and (id := unique(item.id)) != item.id:
                yield Notice(id, f"the id {item.id!r} is repeated, and becomes {id!r}")
                item = replace(item, id=id)
            yield item


def _annotations(example: Example) -> list[Any]:
    """Runs store a hash of these, so they are spelt out: a new field must not change it."""
    given: list[Any] = [
        (passage.title, passage.roles and [(f.verb, f.arguments) for f in passage.roles])
        for passage in example.passages
    ]
    if graph := example.graph:
        given += [(n.tokens, n.type, n.pos, n.in_answer, n.relevant_released) for n in graph.nodes]
        given += [(edge.source, edge.target, edge.label) for edge in graph.edges]
    return given


def _intact(path: Path) -> bool:
    try:
        return path.with_suffix(".crc").read_bytes() == _checksum(path).encode()
    except FileNotFoundError:
        return False


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def _build_chunks(
    build: Callable[[list[Example]], pa.RecordBatch], examples: Iterator[Example], count: int
) -> Generator[pa.RecordBatch, None, None]:
    chunks = iter(lambda: list(islice(examples, CHUNK)), [])
    workers = min(worker_limit(), count // EXAMPLES_PER_WORKER)
    return map_chunks(build, chunks, workers)


def _build_chunk(
    builder: GraphBuilder, narrowed: Context | None, examples: list[Example]
) -> pa.RecordBatch:
    """`narrowed` is the kind of context that the examples have, if they are to be narrowed."""
    if narrowed:
        examples = chains.narrow(examples, builder.parser, context=narrowed)
    return rows.to_rows(examples, builder.build(examples))
