"""The flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dqg.errors import DqgError

if TYPE_CHECKING:
    from dqg.data.readers import ReadOptions

Run = Annotated[Path, Argument(help="A run folder, a checkpoint file or hf://OWNER/NAME.")]
Device = Annotated[str, Option(help="Such as cpu or cuda.")]
Trust = Annotated[list[str] | None, Option(help="A package whose classes the checkpoint may name.")]
Paragraphs = Annotated[
    bool, Option("--paragraphs", help="Read whole paragraphs, not only the supporting sentences.")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="OURS=THEIRS", help="Rename a column, as in context=passage."),
]
Parser = Annotated[str | None, Option(help="Another spaCy pipeline, by name or path.")]


def read_options(paragraphs: bool, columns: list[str] | None) -> "ReadOptions":
    from dqg.data.readers import ReadOptions  # `dqg --help` shouldn't wait for the readers.

    return ReadOptions("paragraphs" if paragraphs else "supporting", renamed_columns(columns))


def renamed_columns(columns: list[str] | None) -> dict[str, str]:
    if not all("=" in column for column in columns or []):
        raise DqgError("--column takes OURS=THEIRS, such as --column context=passage")
    return dict(column.split("=", 1) for column in columns or [])
