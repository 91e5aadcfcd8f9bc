"""The predictions that can be explained, each as a probability read off the model's output."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid
from torch.nn.utils.rnn import pad_sequence

from dqg.analysis.frozen import FrozenModel
from dqg.analysis.reruns import Run
from dqg.data.batch import Batch
from dqg.data.vocabulary import END, PAD
from dqg.model.questions import Question, as_questions
from dqg.model.search import Hypotheses


@dataclass(frozen=True)
class NodeGoal:
    """That a node of a single example is selected, or that it is not."""

    node: int
    selected: bool

    def log_probability(self, run: Run) -> Tensor:
        """[copies]"""
        assert run.selection is not None
        logits = run.selection.view(len(run.batch), -1)[:, self.node]
        return logsigmoid(logits if self.selected else -logits)


@dataclass(frozen=True)
class QuestionGoal:
    """That each of B examples gets its question. The probability is the geometric mean over the
    question's tokens. With a rival question, it is p / (p + the rival's p)."""

    questions: list[Question]
    tokens: Tensor  # [B, T] closed by END
    counted: Tensor  # [B, T] which tokens count
    rival: "QuestionGoal | None" = None

    @classmethod
    def of(cls, questions: list[Question], device: torch.device) -> Self:
        closed = [torch.tensor([*question.ids, END]) for question in questions]
        tokens = pad_sequence(closed, batch_first=True, padding_value=PAD).to(device)
        return cls(questions, tokens, tokens != PAD)

    def narrowed(self, span: range) -> Self:
        """Only these tokens count, given those before them."""
        counted = self.counted.clone()
        counted[:, : span.start] = counted[:, span.stop :] = False
        return replace(self, counted=counted)

    def log_probability(self, run: Run) -> Tensor:
        """[copies * B]"""
        assert run.memory
        copies = len(run.batch) // len(self.tokens)
        tokens, counted = self.tokens.repeat(copies, 1), self.counted.repeat(copies, 1)
        by_token = run.network.backbone.likelihood(run.memory, tokens).log_probability
        mean = (by_token * counted).sum(1) / counted.sum(1)
        return logsigmoid(mean - self.rival.log_probability(run)) if self.rival else mean


Goal = NodeGoal | QuestionGoal


def generated_questions(frozen: FrozenModel, run: Run) -> list[Question]:
    assert run.memory
    return _as_text(frozen, run.batch, run.network.backbone.generate(run.memory, frozen.search))


def given_questions(frozen: FrozenModel, batch: Batch) -> list[Question]:
    """The batch's own questions, spelt and cut into pieces as if the model had written them."""
    scores = torch.zeros(len(batch), 1)
    return _as_text(frozen, batch, Hypotheses(batch.question.unsqueeze(1), scores))


def node_goals(run: Run, node: int | None = None) -> list[NodeGoal]:
    """For each example, what the model decided for this node, or for its likeliest node."""
    assert run.selection is not None
    goals = []
    for logits in run.selection.split(run.batch.graphs.ptr.diff().tolist()):
        number = int(logits.argmax()) if node is None else node
        goals.append(NodeGoal(number, bool(logits[number] > 0)))
    return goals


def _as_text(frozen: FrozenModel, batch: Batch, found: Hypotheses) -> list[Question]:
    offered = as_questions(found, batch, frozen.collate.vocabulary, frozen.search)
    return [best for (best,) in offered]
