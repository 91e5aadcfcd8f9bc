"""Answering each record of a file with one JSON line, in order and in constant memory."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import typer

from dqg.data.readers import BadRecord, Notice, ReadOptions, read_examples
from dqg.errors import DqgError
from dqg.graphs.example import Example
from dqg.progress import track

log = logging.getLogger(__name__)

CHUNK_RECORDS = 256
CHUNK_CHARACTERS = 200_000

Line = dict[str, Any]


def stream(
    file: Path, options: ReadOptions, answer: Callable[[list[Example]], Iterable[Line]]
) -> None:
    """Print a line for each record. Exit with status 1 if any had to be an `error` line."""
    records = failed = incomplete = 0
    for chunk in track(_chunks(read_examples(file, options)), file.name, size=len):
        lines = iter(answer([item for item in chunk if isinstance(item, Example)]))
        for item in chunk:
            if isinstance(item, Notice):
                incomplete += 1
                log.warning(item.message)
                continue
            records += 1
            line = {"error": item.message} if isinstance(item, BadRecord) else next(lines)
            failed += "error" in line
            print(json.dumps({"id": item.id, **line}, ensure_ascii=False))
        sys.stdout.flush()
    log.info(f"{records:,} records: {failed:,} could not be used, {incomplete:,} are incomplete")
    if failed:
        raise typer.Exit(1)


def _chunks(
    items: Iterable[Example | BadRecord | Notice],
) -> Iterator[list[Example | BadRecord | Notice]]:
    chunk, characters = [], 0
    try:
        for item in items:
            chunk.append(item)
            if isinstance(item, Example):
                characters += sum(len(passage.text) for passage in item.passages)
            if len(chunk) == CHUNK_RECORDS or characters > CHUNK_CHARACTERS:
                yield chunk
                chunk, characters = [], 0
    except DqgError:
        yield chunk  # The records before a fault in the file still get their lines.
        raise
    yield chunk
