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
SAMPLE_CHARACTERS = 1 << 14
STRAY_BYTE = re.compile("[\udc80-\udcff]")  # what surrogateescape makes of one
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
def open_text(path: Path, newline: str | None = None) -> Iterator[TextIO]:
    """A file in UTF-8, UTF-16 or cp1252, decoded as it is read. `newline` is as in `open`."""
    with open_bytes(path) as file:
        status = path.stat()
        encoding = _encoding(path, (status.st_ino, status.st_size, status.st_ctime_ns))
        try:
            # A stray byte is carried as a surrogate, so that its line and field can be named.
            with io.TextIOWrapper(file, encoding, "surrogateescape", newline) as text:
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
    """Remembered until `version` changes."""
    sample, line, characters, strays = _survey(path)
    encoding = chardet.detect(
        sample, include_encodings=ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )["encoding"]
    if encoding is None:
        raise DqgError(f"{path}: not text in UTF-8, UTF-16 or cp1252; {ADVICE}")
    # Damaged UTF-8 is usually valid cp1252, so every detector takes it for that. In real cp1252,
    # bytes form a UTF-8 character only by chance: a few in a small file, under 5% in a large one.
    if encoding != "cp1252" or strays > characters * min(characters, 20):
        return encoding
    if characters > strays:
        return "utf-8"  # Each stray byte is then refused with its record.
    raise DqgError(f"{path}, line {line}: a stray byte in UTF-8 text; mend it and {ADVICE}")


def _survey(path: Path) -> tuple[bytes, int, int, int]:
    """The file read as UTF-8: a sample, the first stray byte's line, and how many characters
    beyond ASCII and how many stray bytes it has.

    The sample is the first line that is not ASCII, and the first that is not UTF-8.
    """
    sample, line, characters, strays = "", 1, 0, 0
    with open_bytes(path) as file, io.TextIOWrapper(file, "utf-8", "surrogateescape") as text:
        while piece := text.readline(SAMPLE_CHARACTERS):
            if not piece.isascii():
                found = len(STRAY_BYTE.findall(piece))
                if not sample or (found and not strays):
                    # The spaces keep a line that begins "ID3" from passing for binary data, and a
                    # stray byte at its end from passing for a character that was cut in two.
                    sample += " " * piece[0].isascii() + piece + " "
                characters += len(piece) - len(piece.encode("ascii", "ignore")) - found
                strays += found
            line += not strays and piece.endswith("\n")
    return sample.encode("utf-8", "surrogateescape"), line, characters, strays
