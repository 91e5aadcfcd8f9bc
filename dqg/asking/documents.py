"""The documents of a folder, or of a data file."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from dqg.asking.formats import READERS, Content, from_text
from dqg.asking.summary import Summary
from dqg.data.readers import BadRecord, ReadOptions, read_examples
from dqg.errors import DqgError
from dqg.graphs.example import Example

log = logging.getLogger(__name__)

KINDS = ".txt, .md, .html or .pdf"
WORD = re.compile(r"[^\W_]+")


class Document(NamedTuple):
    source: str  # its file, relative to the folder
    content: Content
    record: str | None = None  # in a data file, the id of the first record that has it


def read_documents(
    path: Path, summary: Summary, columns: Mapping[str, str] | None = None
) -> Iterator[Document]:
    """The documents in the order of their names. One that can't be read is named and left out."""
    if not path.exists():
        raise DqgError(f"{path}: there is no such folder or file")
    is_saved_dataset = any((path / name).is_file() for name in ("state.json", "dataset_dict.json"))
    if path.suffix.lower() in READERS and path.is_file():
        raise DqgError(f"{path}: questions join two documents, so give the folder that holds them")
    if path.is_file() or (is_saved_dataset and any(path.glob("**/*.arrow"))):
        documents = _from_data_file(path, summary, columns or {})
    elif columns:
        raise DqgError("--column is for a data file, not a folder")
    else:
        documents = _from_folder(path, summary)
    # Reading the first at once refuses a useless path before any model is loaded.
    if (first := next(documents, None)) is None:
        raise DqgError(f"{path}: none of its documents could be read")
    return chain([first], documents)


def _from_folder(folder: Path, summary: Summary) -> Iterator[Document]:
    for path in _files(folder, summary):
        if (read := READERS.get(path.suffix.lower())) is None:
            summary.other_files[path.suffix.lower() or "no suffix"] += 1
            continue
        try:
            content = read(path).normalised()
        except DqgError as error:
            _leave_out(str(error), summary)
            continue
        source = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        summary.documents += 1
        yield Document(source, content._replace(title=content.title or _title(path, content)))
    if not (summary.documents or summary.unreadable):
        raise DqgError(f"{folder} has no {KINDS} file; a data file is given by its own name")


def _files(folder: Path, summary: Summary) -> Iterator[Path]:
    """All but hidden files, and those in hidden folders such as .git."""
    walk = os.walk(folder, onerror=lambda e: _leave_out(f"{e.filename}: {e.strerror}", summary))
    for parent, folders, names in walk:
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _title(path: Path, content: Content) -> str:
    """A file's name serves as its title if the text has it as a name: "ada_reed", not "notes"."""
    words = WORD.findall(path.stem)
    said = re.search(rf"\b{r'[ -]'.join(words)}\b", content.prose, re.IGNORECASE)
    return said[0] if said and len(words) > 1 and said[0][0].isupper() else ""


def _from_data_file(path: Path, summary: Summary, columns: Mapping[str, str]) -> Iterator[Document]:
    """Each different passage is a document."""
    options = ReadOptions("paragraphs", columns, needed=("context",))
    seen = set()
    for item in read_examples(path, options, need_answer=False):
        if isinstance(item, BadRecord):
            _leave_out(item.message, summary)
        elif isinstance(item, Example):
            for passage in item.passages:
                if passage.text and passage.text not in seen:
                    seen.add(passage.text)
                    summary.documents += 1
                    content = from_text(passage.given or passage.text, passage.title or "")
                    yield Document(path.name, content.normalised(), item.id)


def _leave_out(message: str, summary: Summary) -> None:
    log.warning(f"Left out: {message}")
    summary.unreadable.append(message)
