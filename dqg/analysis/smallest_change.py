"""What would change a prediction? A search for a small set of links or words whose removal does.

It tries each one alone, then grows a set greedily, and at last puts back whatever the change does
not need. No member of the result is spare, but a smaller set may exist unless it has one or two.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from dqg.analysis.frozen import FrozenModel
from dqg.analysis.goals import Goal, NodeGoal, generated_questions
from dqg.analysis.links import Links
from dqg.analysis.reruns import Reruns, Run, Unit
from dqg.errors import DqgError

# The search runs the model several times per candidate, on the whole example each time.
MOST_CANDIDATES = 1000
GREEDY_ROUNDS = 3
TRIED_PER_ROUND = 8  # after the first round, which tries every candidate


class Trials(NamedTuple):
    """Runs of one example, each without some set of candidates. Sets are rows of flags."""

    frozen: FrozenModel
    reruns: Reruns
    goal: Goal
    unit: Unit
    candidate: Tensor  # which candidate each edge or word belongs to

    def log_probability(self, sets: Tensor) -> Tensor:
        weights = self._weights(sets)
        return self.reruns.measure(self.goal.log_probability, self.unit, weights).squeeze(1)

    def changing(self, sets: Tensor) -> Iterator[Tensor]:
        """Those of the sets that change the prediction, in order. Each is run only on demand."""
        for part in sets.split(min(self.reruns.copies_per_pass, TRIED_PER_ROUND)):
            run = self.reruns.weighted(self.unit, self._weights(part))
            yield from (row for row, new in zip(part, self._is_new(run), strict=True) if new)

    def _is_new(self, run: Run) -> list[bool]:
        if isinstance(self.goal, NodeGoal):
            return (self.goal.log_probability(run).exp() < 0.5).tolist()
        before = self.goal.questions[0].text
        return [question.text != before for question in generated_questions(self.frozen, run)]

    def _weights(self, sets: Tensor) -> Tensor:
        return (~sets).float()[:, self.candidate]


def smallest_change(frozen: FrozenModel, reruns: Reruns, goal: Goal, unit: Unit) -> Tensor:
    """Flags on the example's edges [E] or words [S]; none is set if the search found no change."""
    batch = reruns.batch
    words = torch.arange(batch.source.words.size(1), device=frozen.device)
    candidate = Links.of(batch.graphs).of_edge if unit == "edges" else words
    if (count := len(candidate.unique())) > MOST_CANDIDATES:
        raise DqgError(f"the search takes at most {MOST_CANDIDATES:,} {unit}, not {count:,}")
    return search(Trials(frozen, reruns, goal, unit, candidate), count)[candidate]


def search(trials: Trials, count: int) -> Tensor:
    """[count] flags."""
    singles = torch.eye(count, dtype=torch.bool, device=trials.candidate.device)
    removed, rest = singles.new_zeros(count), singles
    for step in range(min(GREEDY_ROUNDS, count)):
        rest = rest[trials.log_probability(removed | rest).argsort(stable=True)]  # worst first
        tried = removed | rest[: TRIED_PER_ROUND if step else count]
        if (found := next(trials.changing(tried), None)) is not None:
            return _pruned(trials, found, singles)
        removed, rest = removed | rest[0], rest[1:]
    # Then ever more of the rest, in the last round's order, up to all of them.
    if len(rest) and (found := next(trials.changing(removed | _growing(rest)), None)) is not None:
        return _pruned(trials, found, singles)
    return torch.zeros_like(removed)


def _pruned(trials: Trials, removed: Tensor, singles: Tensor) -> Tensor:
    """Put members back until the change needs every one that is left."""
    while removed.sum() > 1 and (smaller := list(trials.changing(removed & ~singles[removed]))):
        spare = removed & ~torch.stack(smaller)
        # Each is spare by itself. Put back as many of them together as the change allows.
        removed = next(trials.changing(removed & ~_growing(spare).flip(0)), smaller[0])
    return removed


def _growing(sets: Tensor) -> Tensor:
    """Row k is the union of the rows up to k."""
    return sets.long().cumsum(0) > 0
