"""Opening a file, gzipped or not, decoding it, and taking bounded lines from it."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import chardet

from dqg.data.readers.limits import RECORD_CHARACTERS
from dqg.errors import DqgError

GZIP_MAGIC = b"\x1f\x8b"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
SAMPLE_BYTES = 1 << 16
# UTF-8's common characters. Read as cp1252 they are "Ã©" or "â€™", which nobody writes.
UTF8_CHARACTER = re.compile(rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe1-\xe7\xef\xf0][\x80-\xbf]{2}")
ADVICE = "save it in UTF-8"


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
    """A file in UTF-8, UTF-16 or cp1252, decoded as it is read."""
    with open_bytes(path) as file:
        status = path.stat()
        encoding = _encoding(path, (status.st_ino, status.st_size, status.st_ctime_ns))
        try:
            # A stray byte is carried as a surrogate, so that its line and field can be named.
            with io.TextIOWrapper(file, encoding, errors="surrogateescape") as text:
                yield text
        except UnicodeDecodeError as error:
            raise DqgError(f"{path}: the {encoding} text is damaged ({error.reason})") from error


def bounded_lines(file: TextIO) -> Iterator[str]:
    """Each line. One over the record limit is cut just past it, for the caller to refuse."""
    while line := file.readline(RECORD_CHARACTERS + 1):
        yield line
        while line and not line.endswith("\n"):
            line = file.readline(RECORD_CHARACTERS)


@lru_cache
def _encoding(path: Path, version: tuple[int, ...]) -> str:
    """Chosen by the first line that is not ASCII, and remembered until `version` changes."""
    with open_bytes(path) as file:
        line, sample = 1, b""
        for piece in _pieces(file):
            if not piece.isascii():
                # The space keeps a line that begins "ID3" or "OTTO" from passing for binary data,
                # and three more bytes complete a character that the piece's end cuts in two.
                sample = b" " * piece[:1].isascii() + piece + file.read(3)
                break
            line += piece.endswith(b"\n")
        encoding = chardet.detect(
            sample, include_encodings=ENCODINGS, no_match_encoding="utf-8", compat_names=False
        )["encoding"]
        if encoding is None:
            raise DqgError(f"{path}: not text in UTF-8, UTF-16 or cp1252; {ADVICE}")
        # Damaged UTF-8 is usually valid cp1252, so every detector takes it for that.
        if encoding == "cp1252" and _has_utf8(file):
            raise DqgError(f"{path}, line {line}: a stray byte in UTF-8 text; mend it and {ADVICE}")
    return encoding


def _has_utf8(file: BinaryIO) -> bool:
    file.seek(0)
    return any(map(UTF8_CHARACTER.search, _pieces(file)))


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.readline(SAMPLE_BYTES), b"")
