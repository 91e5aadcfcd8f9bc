"""`dqg score`: the scores of a file of generated questions."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dqg.cli.options import Columns, Paragraphs, read_options
from dqg.errors import DqgError

QA_MODEL = "distilbert/distilbert-base-cased-distilled-squad"


def score(
    predictions: Annotated[
        Path,
        Argument(
            help="A run folder, JSON Lines, one question per line, or SG-DQG's prediction.txt."
        ),
    ],
    references: Annotated[
        Path | None,
        Argument(help="A dataset file, or one gold question per line, if PREDICTIONS has none."),
    ] = None,
    tokenized: Annotated[
        bool, Option("--tokenized", help="Take the space-separated tokens as they are.")
    ] = False,
    against: Annotated[
        Path | None, Option(help="Another system's predictions, for a paired test.")
    ] = None,
    meteor: Annotated[bool, Option(help="Compute METEOR, if it is installed.")] = True,
    qa: Annotated[
        bool, Option("--qa", help="Test whether a question-answering model recovers the answers.")
    ] = False,
    qa_model: Annotated[
        str | None,
        Option(help="That model's name or folder. Implies --qa.", show_default=QA_MODEL),
    ] = None,
    resamples: Annotated[int, Option(min=100, help="Bootstrap resamples.")] = 1000,
    seed: Annotated[int, Option(min=0, help="The bootstrap's seed.")] = 0,
    paragraphs: Paragraphs = False,
    columns: Columns = None,
) -> None:
    """Score generated questions against gold ones, as JSON on standard output."""
    # Imported here, so that `dqg --help` doesn't wait for them.
    from dqg.data.predictions import read_predictions
    from dqg.metrics.scorecard import Scorer

    if not references and (paragraphs or columns):
        raise DqgError("--paragraphs and --column are for REFERENCES")
    options = read_options(paragraphs, columns)
    system, notes = read_predictions(predictions, references, options)
    other = None
    if against:
        other, other_notes = read_predictions(against, references, options)
        notes += [note for note in other_notes if note not in notes]

    answerer = None
    if qa or qa_model:
        if not all(prediction.answer and prediction.passages for prediction in system):
            raise DqgError(
                f"--qa needs passages and answers, which {predictions} lacks: "
                "give the dataset file as REFERENCES"
            )
        from dqg.metrics.answering import SpanAnswerer

        answerer = SpanAnswerer(qa_model or QA_MODEL)

    card = Scorer(tokenized, meteor, answerer, resamples, seed).scorecard(system, other)
    if answerer:
        card["qa_model"] = qa_model or QA_MODEL
    card["notes"] = notes + card["notes"]
    print(json.dumps(card, indent=2))
