"""Plans made from the gold question, which teach a model to use the phrases that it is given."""

from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from dqg.data.batch import Batch
from dqg.data.plans import mark
from dqg.data.vocabulary import Vocabulary
from dqg.graphs.labels import content_stems, is_content_word, stem

# The share of plans that have all of the relevant nodes. The others have a random few of them,
# because a user names only two or three phrases.
WHOLE_PLANS = 0.25


def with_gold_plans(
    batch: Batch, vocabulary: Vocabulary, share: float, seed: int, epoch: int
) -> Batch:
    """The batch with a plan in about `share` of its examples.

    Each example has a random generator of its own, so its plan is the same in whatever batch, on
    whatever device, and after resuming.
    """
    words = []
    for row in batch.rows.select(["seed", "nodes", "tokens", "question_tokens"]).to_pylist():
        generator = np.random.default_rng([seed, epoch, row["seed"]])
        words.append(_draw_plan(row, generator) if generator.random() < share else [])
    source = mark(batch.source.changed(Tensor.cpu), words, vocabulary)
    return replace(batch, source=source).to(batch.question.device)


def _draw_plan(row: dict[str, Any], generator: np.random.Generator) -> list[int]:
    """The positions of the words to mark."""
    nodes = [node["tokens"] for node in row["nodes"] if node["relevant"]]
    if nodes and generator.random() >= WHOLE_PLANS:
        size = generator.integers(1, len(nodes), endpoint=True)
        nodes = [nodes[at] for at in generator.permutation(len(nodes))[:size]]
    # A question often uses only part of a long phrase. Marking the rest too would teach the model
    # that it may skip what is marked.
    asked, words = content_stems(row["question_tokens"]), row["tokens"]
    marked = (at for node in nodes for at in node)
    return [at for at in marked if stem(words[at]) in asked or not is_content_word(words[at])]
