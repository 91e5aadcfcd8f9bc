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
            help="A run folder, a file with the column `prediction`, one question per line, "
            "or SG-DQG's prediction.txt."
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
    by: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Also score each slice: by a column of the data, or by answer_kind, "
            "context_length or passage_count.",
        ),
    ] = None,
    trust_order: Annotated[
        bool,
        Option("--trust-order", help="Join by position even if the files look unrelated."),
    ] = False,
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
    """Score generated questions, against gold ones if there are any, as JSON on standard output."""
    # Imported here, so that `dqg --help` doesn't wait for them.
    from dqg.data.predictions import ids_trained_on, read_predictions
    from dqg.metrics.scorecard import Scorer

    if not references and (paragraphs or columns or trust_order):
        raise DqgError("--paragraphs, --column and --trust-order are for REFERENCES")
    options = read_options(paragraphs, columns)
    system, notes = read_predictions(predictions, references, options, trust_order)
    other = None
    if against:
        other, other_notes = read_predictions(against, references, options, trust_order)
        notes += [note for note in other_notes if note not in notes]
        # What either model was trained on is left out of both.
        seen = ids_trained_on(predictions) | ids_trained_on(against)
        system, other = ([each for each in side if each.id not in seen] for side in (system, other))
        if not system:
            raise DqgError("there is no example that neither model was trained on")

    answerer = None
    if qa or qa_model:
        if not all(prediction.answer and prediction.passages for prediction in system):
            raise DqgError(
                f"--qa needs passages and answers, which {predictions} lacks: "
                "give the dataset file as REFERENCES"
            )
        from dqg.metrics.answering import SpanAnswerer

        answerer = SpanAnswerer(qa_model or QA_MODEL)

    card = Scorer(tokenized, meteor, answerer, resamples, seed).scorecard(system, other, by)
    if answerer:
        card["qa_model"] = qa_model or QA_MODEL
    card["notes"] = notes + card["notes"]
    print(json.dumps(card, indent=2))
