"""`dqg graph`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dqg.cli.options import Columns, Paragraphs, Parser, read_options


def graph(
    file: Annotated[Path, Argument(help="Examples, in any format that dqg reads.")],
    kind: Annotated[
        Literal["dp", "srl"], Option("--graph", help="Dependencies or semantic roles.")
    ] = "dp",
    pronouns: Annotated[
        Literal["edge", "replace"],
        Option(help="Link a pronoun to its entity, or put the entity's words in its place."),
    ] = "edge",
    order: Annotated[
        Literal["chain", "given"],
        Option(help="Work out the passages' order from them and the answer, or keep the file's."),
    ] = "chain",
    parser: Parser = None,
    paragraphs: Paragraphs = False,
    columns: Columns = None,
) -> None:
    """Print each example's graph as a line of JSON."""
    from dqg.cli.streaming import stream
    from dqg.graphs.kinds import make_builder

    builder = make_builder(kind, parser, pronouns, order)
    stream(
        file,
        read_options(paragraphs, columns),
        lambda examples: (built.to_dict() for built in builder.build(examples)),
    )
