"""`dqg generate`."""

import json
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from dqg.cli.options import Columns, Device, Paragraphs, Parser, Run, Trust, read_options
from dqg.errors import DqgError

if TYPE_CHECKING:
    from dqg.graphs.example import Example
    from dqg.model.questions import Question

log = logging.getLogger(__name__)


def generate(
    run: Run,
    file: Annotated[Path | None, Argument(help="Examples, in any format that dqg reads.")] = None,
    context: Annotated[list[str] | None, Option(help="A passage; repeat it for more.")] = None,
    title: Annotated[
        list[str] | None, Option(help="The title of each --context, in order; '' for none.")
    ] = None,
    answer: Annotated[str | None, Option(help="The answer to ask for.")] = None,
    n_best: Annotated[int | None, Option(min=1, help="Also list this many questions.")] = None,
    through: Annotated[
        list[str] | None,
        Option(help="A phrase to ask through, or #N for node N; repeat it for more."),
    ] = None,
    distinct: Annotated[
        int | None, Option(min=1, help="List this many questions, each through another chain.")
    ] = None,
    long_input: Annotated[
        Literal["chain", "whole"] | None,
        Option(
            help="Of a long context, read the sentences that lead to the answer, or all.",
            show_default="chain",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Answer --context with a JSON line.")] = False,
    fast: Annotated[
        bool, Option("--fast", help="On a CPU, run T5 or BART in int8. Some questions change.")
    ] = False,
    device: Device = "cpu",
    parser: Parser = None,
    trust: Trust = None,
    paragraphs: Paragraphs = False,
    columns: Columns = None,
) -> None:
    """Write questions for a file, or for one context and answer."""
    if [context, answer].count(None) != (2 if file else 0):
        raise DqgError("give either a FILE, or both --context and --answer")
    if not file and (paragraphs or columns):
        raise DqgError("--paragraphs and --column are for a FILE")
    if title and len(title) != len(context or []):
        raise DqgError("give one --title for each --context, with '' for a passage that has none")
    if n_best and distinct:
        raise DqgError("give either --n-best or --distinct")
    text = None if file else " ".join([*(title or []), *(context or [])])
    names = [_node_name(each, text) for each in through] if through else None

    import dqg
    from dqg.analysis.named_plans import NoSuchNode
    from dqg.cli.streaming import stream
    from dqg.data.spelling import TooLong

    options = read_options(paragraphs, columns)
    changes: dict[str, Any] = {"long_input": long_input} if long_input else {}
    changes |= {"data": {"context": "paragraphs"}} if paragraphs else {}
    model = dqg.load(run, device=device, parser=parser, trust=trust or (), **changes)
    model.fast = fast
    mode = {"fast": True} if fast and not model.fast_mode.why_not else {}

    def line(questions: "list[Question]") -> dict[str, Any]:
        listed = list(map(_fields, questions))
        key = "distinct" if distinct else "n_best"
        read = {"read": [each._asdict() for each in found]} if (found := questions[0].read) else {}
        return listed[0] | ({key: listed} if n_best or distinct else {}) | read | mode

    def lines(chunk: "list[Example]") -> list[dict[str, Any]]:
        try:
            found = model.questions_through(chunk, [names] * len(chunk), n_best, distinct)
            asked = zip(chunk, found, strict=True)
            return [{"answer": example.answer} | line(questions) for example, questions in asked]
        except (TooLong, NoSuchNode) as error:
            refused = {at: {"error": f"{file}: {why}"} for at, why in error.reasons.items()}
        rest = iter(lines([example for at, example in enumerate(chunk) if at not in refused]))
        return [refused.get(at) or next(rest) for at in range(len(chunk))]

    if file:
        if model.settings.data.get("context") == "paragraphs" and not paragraphs:
            log.warning("This model was trained on whole paragraphs, which --paragraphs reads.")
        stream(file, options, lines)
        return
    assert context and answer is not None
    titles = title or [""] * len(context)
    passages = [{"title": name, "text": text} for name, text in zip(titles, context, strict=True)]
    count = None if distinct else n_best or 1
    questions = model.generate(passages, answer, count, through=names, distinct=distinct)
    if through and (missed := questions[0].missed):
        log.warning(f"The question doesn't use {', '.join(map(repr, missed))}")
    if as_json:
        print(json.dumps(line(questions), ensure_ascii=False))
    else:
        print("\n".join(f"{question.text}\t{question.score:.3f}" for question in questions))


def _node_name(given: str, text: str | None) -> int | str:
    """Bare digits are a node's number only if they cannot be a word of the one given text."""
    if not (number := re.fullmatch(r"\s*(#?)(\d+)\s*", given)):
        return given
    sign, digits = number.groups()
    if sign or (text is not None and not re.search(rf"\b{digits}\b", text)):
        return int(digits)
    if text is not None and len(digits) <= 2:
        raise DqgError(
            f"--through {digits} could be a node's number or a word of the text: "
            f"write '#{digits}' for the node, or give more words of the phrase"
        )
    return digits


def _fields(question: "Question") -> dict[str, Any]:
    plan = {"through": question.through, "missed": question.missed} if question.through else {}
    return {"prediction": question.text, "score": question.score, **plan}
