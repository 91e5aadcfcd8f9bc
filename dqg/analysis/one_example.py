"""Explaining one prediction for one example, as asked for from Python."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

import torch

from dqg.analysis.explaining import Explained, View, explain_targets
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.naming import find_node
from dqg.analysis.question_targets import QuestionTargets
from dqg.analysis.results import full_precision
from dqg.analysis.study import explainer_for
from dqg.analysis.targets import Targets
from dqg.config.analysis import AnalysisSettings
from dqg.data.batch import Batch
from dqg.data.rows import to_graphs
from dqg.errors import DqgError
from dqg.model.questions import Question

NO_QUESTIONS = "this model was trained with task=selection, so it writes no questions"


def explain_one(
    frozen: FrozenModel,
    batch: Batch,
    settings: AnalysisSettings,
    name: str,
    node: int | str | None,
    span: str | None,
) -> Explained:
    require_edges(frozen)
    if node is not None and span is not None:
        raise DqgError("explain either a node or a span of the question")
    of_question = node is None and frozen.network.generates
    if span is not None and not of_question:
        raise DqgError(NO_QUESTIONS)
    view = View("question", frozen) if of_question else selection_view(frozen)
    explainer = explainer_for(view, name, settings)
    with full_precision(frozen.device):
        targets: Targets
        if of_question:
            targets = QuestionTargets(frozen, batch, frozen.network.read(batch))
            if span is not None:
                targets.narrow(_find_span(targets.questions[0], span))
        else:
            predictions = view.predictions(batch)
            likeliest = int(predictions.logits[:, 1].argmax())
            chosen = likeliest if node is None else find_node(to_graphs(batch.rows)[0], node)
            (targets,) = predictions.targets(torch.tensor([chosen], device=frozen.device))
        return explain_targets(frozen, batch, targets, {name: explainer}, settings.seed)


def require_edges(frozen: FrozenModel) -> None:
    if reason := frozen.why_no_edges:
        raise DqgError(f"there is nothing to explain: {reason}")


def selection_view(frozen: FrozenModel) -> View:
    if not frozen.selects:
        raise DqgError("this model was trained with task=generation, so it selects no nodes")
    return View("selection", frozen)


def _find_span(question: Question, span: str) -> range:
    """The words that the span's first occurrence touches; one as whole words goes first."""
    pattern, text = re.escape(span.strip()), question.text
    found = re.search(rf"(?<!\w){pattern}(?!\w)", text) or re.search(pattern, text)
    if not (found and pattern):
        raise DqgError(f"span={span!r} is not part of the generated question {text!r}")
    ends = list(accumulate(map(len, question.pieces)))
    return range(bisect_right(ends, found.start()), bisect_left(ends, found.end()) + 1)
