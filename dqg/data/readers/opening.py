"""Opening a file, gzipped or not, and taking bounded lines from it."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from dqg.data.readers.limits import RECORD_CHARACTERS
from dqg.errors import DqgError

GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        if path.exists() and not path.is_file():
            raise DqgError(f"{path}: expected a file, not a folder or a pipe")
        with path.open("rb") as file:
            zipped = file.peek().startswith(GZIP_MAGIC)
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if zipped else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DqgError(f"{path}: the gzip file is damaged or cut short ({error})") from error
    except OSError as error:
        raise DqgError(f"{path}: {error.strerror or error}") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    # A byte that is not UTF-8 is carried as a surrogate, so that its line and field can be named.
    with (
        open_bytes(path) as file,
        io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape") as text,
    ):
        yield text


def bounded_lines(file: TextIO) -> Iterator[str]:
    """Each line. One over the record limit is cut just past it, for the caller to refuse."""
    while line := file.readline(RECORD_CHARACTERS + 1):
        yield line
        while line and not line.endswith("\n"):
            line = file.readline(RECORD_CHARACTERS)
