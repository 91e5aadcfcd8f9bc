"""Search results as text."""

import math
from dataclasses import dataclass, field

from dqg.data.batch import Batch
from dqg.data.rows import to_graphs
from dqg.data.surface import write_question
from dqg.data.vocabulary import END, Vocabulary
from dqg.model.search import Hypotheses


@dataclass(frozen=True)
class Question:
    text: str
    score: float  # length-normalised log probability: the nearer to 0, the likelier
    pieces: list[str] = field(repr=False)  # the text, cut into the words that the model wrote

    def __str__(self) -> str:
        return self.text


def as_questions(
    found: Hypotheses, batch: Batch, vocabulary: Vocabulary, n_best: int = 1
) -> list[list[Question]]:
    """Each example's best questions."""
    examples = zip(
        found.tokens[:, :n_best].tolist(),
        found.scores[:, :n_best].tolist(),
        batch.source.extended.tolist(),
        to_graphs(batch.rows),
        strict=True,
    )
    questions = []
    for hypotheses, scores, source, graph in examples:
        written = [
            (write_question(ids[: ids.index(END)], source, graph, vocabulary), score)
            for ids, score in zip(hypotheses, scores, strict=True)
            if math.isfinite(score)
        ]
        questions.append([Question("".join(pieces), score, pieces) for pieces, score in written])
    return questions
