"""Building a split's graphs once, on all cores, under a name that its inputs decide."""

import hashlib
import json
import multiprocessing
import os
import threading
import zlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from filelock import FileLock

from dqg.data import rows
from dqg.data.readers import Notice
from dqg.data.sources import Source, Split
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.files import remove_scraps, write_text
from dqg.graphs.builder import GraphBuilder
from dqg.graphs.example import Example
from dqg.progress import track

CHUNK = 128  # examples per job for a worker, and per record batch in the file


class Survey(NamedTuple):
    """What reading a split shows, before any graph is built."""

    size: int
    notices: list[str]
    annotation_hash: str


class GraphCache:
    def __init__(self, folder: str | Path | None, source: Source, builder: GraphBuilder) -> None:
        self.folder = Path(folder or os.environ.get("DQG_CACHE") or "~/.cache/dqg").expanduser()
        self.source, self.builder = source, builder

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
                    examples = (item for item in self._items(split) if isinstance(item, Example))
                    chunks = _build(self.builder, examples, survey.size)
                    chunks = track(chunks, f"Building {split} graphs", survey.size, size=len)
                    self._keep(path, self._if_unchanged(split, path, chunks), survey)
        return {split: GraphStore(path) for split, path in paths.items()}

    def _keep(self, path: Path, chunks: Iterable[pa.RecordBatch], survey: Survey) -> None:
        remove_scraps(self.folder, path.name)
        GraphStore.write(path, chunks, survey.notices, survey.annotation_hash)
        write_text(path.with_suffix(".crc"), _checksum(path))

    def _if_unchanged(
        self, split: Split, path: Path, chunks: Iterable[pa.RecordBatch]
    ) -> Iterator[pa.RecordBatch]:
        """Otherwise a file's new content would stand under its old content's name for ever."""
        yield from chunks
        if self._path(split) != path:
            raise DqgError(f"the {split} data or its code changed while it was read; run again")

    def _path(self, split: Split) -> Path:
        key = hashlib.sha256(Path(rows.__file__).read_bytes() + Path(__file__).read_bytes())
        key.update(f"{self.source.fingerprint(split)} {self.builder.fingerprint()}".encode())
        return self.folder / f"{key.hexdigest()[:32]}.arrow"

    def _survey(self, split: Split) -> Survey:
        """A bad record is raised."""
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
        uses: Counter[str] = Counter()
        for item in self.source.examples(split):
            if isinstance(item, Example):
                own_id = item.id
                while uses[item.id]:
                    uses[own_id] += 1
                    item = replace(item, id=f"{own_id}#{uses[own_id]}")
                uses[item.id] = 1
                if item.id != own_id:
                    yield Notice(item.id, f"the id {own_id!r} is repeated, and becomes {item.id!r}")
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


def _build(
    builder: GraphBuilder, examples: Iterator[Example], count: int
) -> Iterator[pa.RecordBatch]:
    chunks = iter(lambda: list(islice(examples, CHUNK)), [])
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, count // (2 * CHUNK))  # A worker must repay loading its parser.
    if workers < 2:
        yield from (_build_chunk(builder, chunk) for chunk in chunks)
        return
    with ProcessPoolExecutor(workers, initializer=_end_with_parent) as pool:
        # Executor.map would read the whole input at once.
        pending: deque[Future[pa.RecordBatch]] = deque()
        for chunk in chunks:
            pending.append(pool.submit(_build_chunk, builder, chunk))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        yield from (job.result() for job in pending)


def _end_with_parent() -> None:
    """A worker inherits the cache's lock, and would hold it for ever after its parent is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _build_chunk(builder: GraphBuilder, examples: list[Example]) -> pa.RecordBatch:
    return rows.to_rows(examples, builder.build(examples))
