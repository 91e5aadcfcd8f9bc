"""The choices that a file leaves to its reader."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from dqg.errors import DqgError

Context = Literal["supporting", "paragraphs"]
COLUMNS = ("context", "answer", "question", "id", "title")


@dataclass(frozen=True)
class ReadOptions:
    context: Context = "supporting"  # "paragraphs" is all of them, distractors included
    columns: Mapping[str, str] = field(default_factory=dict)  # our name -> the file's name
    needed: tuple[str, ...] = ("context", "answer")  # the columns that mark a table's header

    def __post_init__(self) -> None:
        if self.context not in get_args(Context):
            raise DqgError(f"context must be supporting or paragraphs, not {self.context!r}")
        for name in self.columns:
            if name not in COLUMNS:
                raise DqgError(f"columns can rename {', '.join(COLUMNS)}, but not {name!r}")

    @property
    def renamed(self) -> dict[str, str]:
        """The columns that the file calls something else, in lower case like its keys."""
        folded = {ours: theirs.strip().lower() for ours, theirs in self.columns.items()}
        return {ours: theirs for ours, theirs in folded.items() if ours != theirs}
