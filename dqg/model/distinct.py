"""Choosing questions that differ from each other, from the beams of several plans."""

from collections.abc import Sequence

from dqg.model.questions import Question


def distinct_questions(by_plan: Sequence[list[Question]], count: int) -> list[Question]:
    """Of each plan in turn, the best question that has not been asked yet."""
    chosen: dict[str, Question] = {}
    for beams in by_plan:
        if new := next((question for question in beams if question.text not in chosen), None):
            chosen[new.text] = new
    return list(chosen.values())[:count]
