"""`dqg ask`."""

import json
import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import dqg
from dqg.asking import READER
from dqg.cli.options import Columns, Device, Parser, Run, Trust, renamed_columns

log = logging.getLogger(__name__)


def ask(
    run: Run,
    folder: Annotated[
        Path, Argument(help="A folder of .txt, .md, .html and .pdf files, or a data file.")
    ],
    count: Annotated[
        int | None, Option(min=1, help="Stop after printing this many.", show_default="all")
    ] = None,
    filter: Annotated[
        bool, Option(help="With --no-filter, print dropped questions too, with their reasons.")
    ] = True,
    seed: Annotated[int, Option(min=0, help="Another seed pairs the facts differently.")] = 0,
    reader: Annotated[
        str, Option(help="The model that must recover each answer, by name or folder.")
    ] = READER,
    fast: Annotated[bool, Option(help="Write in int8, if it is T5 or BART on a CPU.")] = True,
    device: Device = "cpu",
    parser: Parser = None,
    trust: Trust = None,
    columns: Columns = None,
) -> None:
    """Write multi-hop questions, with their answers and evidence, for a folder of documents."""
    questions = dqg.ask(
        run,
        folder,
        count=count,
        filter=filter,
        seed=seed,
        reader=reader,
        columns=renamed_columns(columns),
        fast=fast,
        device=device,
        parser=parser,
        trust=trust or (),
    )
    try:
        for record in questions:
            print(json.dumps(record, ensure_ascii=False), flush=True)
    finally:
        log.info(questions.summary)
