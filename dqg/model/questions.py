"""Search results as text, in the order in which they are offered."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from dqg.config.decoding import SearchSettings
from dqg.data.batch import Batch
from dqg.data.plans import Plan, phrases_used, plans_of
from dqg.data.rows import texts_read, to_examples, to_graphs
from dqg.data.subwords import subwords_of
from dqg.data.surface import SourceText, write_question
from dqg.data.vocabulary import END, Vocabulary
from dqg.graphs.example import Excerpt
from dqg.graphs.graph import SemanticGraph
from dqg.metrics.content import is_span, names_answer, passages_used
from dqg.model.search import Hypotheses


@dataclass(frozen=True)
class Question:
    text: str
    score: float  # length-normalised log probability: the nearer to 0, the likelier
    pieces: list[str] = field(repr=False)  # the text, cut into the words that the model wrote
    ids: list[int] = field(default_factory=list, repr=False)  # of the pieces
    through: tuple[str, ...] = field(default=(), repr=False)  # the phrases of its plan
    missed: tuple[str, ...] = field(default=(), repr=False)  # those of them that it doesn't use
    # The sentences that the model read of a long context, or None if it read all of it.
    read: tuple[Excerpt, ...] | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.text


def as_questions(
    found: Hypotheses, batch: Batch, vocabulary: Vocabulary, search: SearchSettings, n_best: int = 1
) -> list[list[Question]]:
    """Each example's best questions. With a plan, those that miss the fewest phrases are first."""
    reranks, plans = search.answer_penalty or search.passages_bonus, plans_of(batch.rows)
    beams = slice(None if reranks or any(plans) else n_best)
    examples = zip(
        found.tokens[:, beams].tolist(),
        found.scores[:, beams].tolist(),
        _writers(batch, vocabulary),
        zip(batch.rows["answer"].to_pylist(), texts_read(batch.rows), strict=True),
        (example.read for example in to_examples(batch.rows)),
        strict=True,
    )
    best = []
    for hypotheses, scores, write, example, read in examples:
        questions = []
        for closed, score in zip(hypotheses, scores, strict=True):
            if math.isfinite(score):
                pieces = write(ids := closed[: closed.index(END)])
                questions.append(Question("".join(pieces), score, pieces, ids, read=read))
        if reranks:
            questions.sort(key=lambda one: -merit(one.text, one.score, *example, search))
        best.append(questions)
    if any(plans):
        best = list(map(_by_plan, best, to_graphs(batch.rows), plans))
    return [questions[:n_best] for questions in best]


def _by_plan(questions: list[Question], graph: SemanticGraph, plan: Plan) -> list[Question]:
    through, checked = tuple(graph.text(graph.nodes[number]) for number in plan), []
    for question in questions:
        used = zip(through, phrases_used(question.text, graph, plan), strict=True)
        missed = tuple(phrase for phrase, is_used in used if not is_used)
        checked.append(replace(question, through=through, missed=missed))
    return sorted(checked, key=lambda question: len(question.missed))


def merit(
    question: str, score: float, answer: str, passages: list[str], search: SearchSettings
) -> float:
    """What reranking orders an example's questions by."""
    if search.answer_penalty and is_span(answer) and names_answer(question, answer):
        score -= search.answer_penalty
    if search.passages_bonus and passages_used(question, passages) >= 2:
        score += search.passages_bonus
    return score


def _writers(batch: Batch, vocabulary: Vocabulary) -> list[Any]:
    """For each example, a function from ids to pieces of text."""
    if vocabulary.pretrained:
        return [subwords_of(vocabulary.pretrained).write] * len(batch)
    texts = (SourceText(**row) for row in batch.rows.select(SourceText._fields).to_pylist())
    return [
        partial(write_question, source_ids=ids, source=text, vocabulary=vocabulary)
        for ids, text in zip(batch.source.extended.tolist(), texts, strict=True)
    ]
