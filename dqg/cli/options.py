"""The flags that several commands share."""

from typing import Annotated

from typer import Option

Paragraphs = Annotated[
    bool, Option("--paragraphs", help="Read whole paragraphs, not only the supporting sentences.")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="OURS=THEIRS", help="Rename a column, as in context=passage."),
]
Parser = Annotated[str | None, Option(help="Another spaCy pipeline, by name or path.")]
