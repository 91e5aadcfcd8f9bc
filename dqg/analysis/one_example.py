"""Explaining one prediction for one example, as asked for from Python."""

import logging
import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate

import torch

from dqg.analysis.explaining import Explained, View, explain_targets
from dqg.analysis.explaining_words import explain_words
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.goals import (
    Goal,
    NodeGoal,
    QuestionGoal,
    generated_questions,
    given_questions,
    node_goals,
)
from dqg.analysis.limits import why_not_exact
from dqg.analysis.naming import NodeName, find_node
from dqg.analysis.question_targets import QuestionTargets
from dqg.analysis.reruns import Reruns
from dqg.analysis.results import full_precision
from dqg.analysis.study import explainer_for
from dqg.analysis.targets import Targets
from dqg.analysis.word_targets import WordTargets
from dqg.config.analysis import AnalysisSettings
from dqg.data.batch import Batch
from dqg.data.rows import to_graphs
from dqg.data.vocabulary import UNKNOWN
from dqg.errors import DqgError
from dqg.model.questions import Question

log = logging.getLogger(__name__)

NO_QUESTIONS = "this model was trained with task=selection, so it writes no questions"


def choose_goal(
    frozen: FrozenModel,
    reruns: Reruns,
    node: NodeName | None = None,
    span: str | None = None,
    question: Batch | None = None,
    rival: Batch | None = None,
) -> Goal:
    """`question` and `rival` are the same example, each with a question that the user gave."""
    about_question = any(given is not None for given in (span, question, rival))
    if node is not None and about_question:
        raise DqgError("explain either a node or a span or wording of the question")
    if about_question and not frozen.network.generates:
        raise DqgError(NO_QUESTIONS)
    if node is not None or not frozen.network.generates:
        selection_view(frozen)
        number = None if node is None else find_node(to_graphs(reruns.batch.rows)[0], node)
        return node_goals(reruns.once(), number)[0]

    asked = _given(frozen, question) if question else generated_questions(frozen, reruns.once())
    goal = QuestionGoal.of(asked, frozen.device)
    if rival:
        if span is not None:
            raise DqgError("rather_than compares whole questions, so it takes no span")
        other = _given(frozen, rival)
        if other[0].ids == asked[0].ids or other[0].text == asked[0].text:
            raise DqgError(f"rather_than: to this model, both questions are {asked[0].text!r}")
        return replace(goal, rival=QuestionGoal.of(other, frozen.device))
    return goal if span is None else goal.narrowed(_find_span(asked[0], span))


def explain_one(
    frozen: FrozenModel,
    reruns: Reruns,
    goal: Goal,
    settings: AnalysisSettings,
    name: str,
    word_name: str,
) -> Explained:
    """The words' weights and, if the model reads edges, the links'."""
    view = View("selection" if isinstance(goal, NodeGoal) else "question", frozen)
    explainer, batch, seed = explainer_for(view, name, settings), reruns.batch, settings.seed
    if explainer.exact and not frozen.why_no_edges and (reason := why_not_exact([batch])):
        raise DqgError(f"{name} cannot explain this: {reason}")
    with full_precision(frozen.device):
        words = explain_words(frozen, WordTargets(reruns, goal), [word_name], settings)
        if frozen.why_no_edges:
            return words
        targets: Targets
        if isinstance(goal, NodeGoal):
            nodes = torch.tensor([goal.node], device=frozen.device)
            (targets,) = view.predictions(batch).targets(nodes)
        else:
            targets = QuestionTargets(reruns, goal)
        links = explain_targets(frozen, batch, targets, {name: explainer}, seed)
    return Explained.join([links, words])


def require_edges(frozen: FrozenModel) -> None:
    if reason := frozen.why_no_edges:
        raise DqgError(f"there is nothing to explain: {reason}")


def selection_view(frozen: FrozenModel) -> View:
    if not frozen.selects:
        raise DqgError("this model was trained with task=generation, so it selects no nodes")
    return View("selection", frozen)


def _given(frozen: FrozenModel, batch: Batch) -> list[Question]:
    if not batch.rows["question"][0].as_py():
        raise DqgError("a question that you give must have words")
    (question,) = given_questions(frozen, batch)
    if UNKNOWN in question.ids:
        log.warning(
            f"The model can't write every word of {batch.rows['question'][0].as_py()!r}, "
            f"and reads it as {question.text!r}"
        )
    return [question]


def _find_span(question: Question, span: str) -> range:
    """The words that the span's first occurrence touches. One as whole words goes first, and one
    in another letter case goes last."""
    pattern, text = re.escape(span.strip()), question.text
    patterns = rf"(?<!\w){pattern}(?!\w)", pattern
    matches = (re.search(each, text, case) for case in (0, re.IGNORECASE) for each in patterns)
    found = next(filter(None, matches), None)
    if not (found and pattern):
        raise DqgError(f"span={span!r} is not part of the question {text!r}")
    ends = list(accumulate(map(len, question.pieces)))
    return range(bisect_right(ends, found.start()), bisect_left(ends, found.end()) + 1)
