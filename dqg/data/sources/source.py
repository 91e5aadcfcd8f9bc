"""What every source does once it has said which files it has."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from dqg.data.readers import BadRecord, Context, Notice, ReadOptions, files_read, read_examples
from dqg.data.sources.splitting import Split, SplitBy, assign_splits, ticket
from dqg.errors import DqgError
from dqg.graphs.example import Example

PACKAGE = Path(__file__).parents[2]
# SG-DQG's graphs are labelled as they are read, so the graph code counts too.
READING_CODE = ("data/readers/*.py", "data/sources/*.*", "graphs/*.py")


class Source(BaseModel):
    """A data set in up to three splits. No split touches the files of another."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    context: Context = "supporting"
    skip_unanswerable: bool = False

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as failure:
            error = failure.errors()[0]
            name = ".".join(map(str, ["data", *error["loc"]]))
            if error["type"] == "extra_forbidden":
                known = ", ".join(type(self).model_fields)
                raise DqgError(f"{name} is not a setting; this source has {known}") from None
            raise DqgError(f"{name}={error['input']!r}: {error['msg']}") from None

    @abstractmethod
    def has(self, split: Split) -> bool: ...

    def is_drawn(self, split: Split) -> bool:
        """Whether the split is held out of the training files, having none of its own."""
        return split in self._held_out()

    def fingerprint(self, split: Split) -> str:
        """A hash of all that decides the split's examples: content, settings and code."""
        origin = self._origin(split)
        options = self._options()
        settings = (options.context, sorted(options.renamed.items()), self._skips(split))
        digest = hashlib.sha256(repr((settings, self._selection(split))).encode())
        data = [file for path in self._paths(origin) for file in files_read(path)]
        code = [file for pattern in READING_CODE for file in sorted(PACKAGE.glob(pattern))]
        for path in data + code:
            try:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise DqgError(f"{path}: {error.strerror}") from error
        return digest.hexdigest()

    def examples(self, split: Split) -> Iterator[Example | Notice]:
        """The split's examples, each with its question. The first bad record is raised."""
        kept = 0
        for item in self._items(split):
            if not isinstance(item, BadRecord):
                kept += isinstance(item, Example)
                yield item
            elif not item.unanswerable:
                raise DqgError(item.message)
            elif self._skips(split):
                yield Notice(item.id, f"{item.message}; left out of {split}")
            else:
                raise DqgError(
                    f"{item.message}; nothing is left out of {split} "
                    "unless you set data.skip_unanswerable=true"
                )
        if not kept:
            raise DqgError(f"the {split} split has no usable example")

    @abstractmethod
    def _paths(self, split: Split) -> list[Path]:
        """The files of a split that has its own."""

    def _options(self) -> ReadOptions:
        return ReadOptions(self.context)

    def _skips(self, split: Split) -> bool:
        """Whether unanswerable records are left out of the split."""
        return split == "train" or self.skip_unanswerable

    def _held_out(self) -> dict[Split, float]:
        """The splits that are drawn from the training files, with their shares."""
        return {}

    def _draw_settings(self) -> tuple[int, SplitBy]:
        """The seed of the draw, and what keeps records together in it."""
        return 0, "passage"

    def _selection(self, split: Split) -> object:
        """The settings that say which of its files' records belong to the split."""
        has_draw = self._origin(split) == "train" and self._held_out()
        return (split, self._held_out(), self._draw_settings()) if has_draw else None

    def _origin(self, split: Split) -> Split:
        if not self.has(split):
            raise DqgError(f"there is no {split} split; set data.{split} to a file")
        return "train" if self.is_drawn(split) else split

    def _read(self, split: Split, options: ReadOptions) -> Iterator[Example | BadRecord | Notice]:
        for path in self._paths(split):
            yield from read_examples(path, options, need_question=True)

    def _items(self, split: Split) -> Iterator[Example | BadRecord | Notice]:
        origin = self._origin(split)
        items = self._read(origin, self._options())
        if origin != "train" or not self._held_out():
            yield from items
            return
        position = 0
        for item in items:
            if self._assignment[position] == split:
                yield item
            position += not isinstance(item, Notice)

    @cached_property
    def _assignment(self) -> list[Split]:
        """The split of each record in the training files."""
        # Both readings count, whatever `context` is. Otherwise, scoring a run with another
        # `context` would move its training examples into the test split.
        supported = map(_refuse_malformed, self._records("supporting"))
        pairs = zip(supported, self._records("paragraphs"), strict=True)
        seed, split_by = self._draw_settings()
        return assign_splits([ticket(*pair, seed) for pair in pairs], self._held_out(), split_by)

    def _records(self, context: Context) -> Iterator[Example | BadRecord]:
        items = self._read("train", replace(self._options(), context=context))
        return (item for item in items if not isinstance(item, Notice))


def _refuse_malformed(item: Example | BadRecord) -> Example | BadRecord:
    if isinstance(item, BadRecord) and not item.unanswerable:
        raise DqgError(item.message)
    return item
