"""What a model makes of a set of examples under one intervention, and the scores of that."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch

from dqg.analysis.frozen import FrozenModel
from dqg.analysis.results import Row
from dqg.data.batch import Batch
from dqg.data.gold_labels import LABEL_FIELDS
from dqg.data.rows import lengths
from dqg.metrics.bootstrap import weightings
from dqg.metrics.overlap import bleu
from dqg.metrics.questions import scoring_corpus
from dqg.metrics.selection import selection_scores
from dqg.model.intervention import Intervention
from dqg.model.network import Reading
from dqg.model.questions import as_questions

ALL = "all"

Scores = dict[tuple[str, str], np.ndarray]  # [1 + resamples] values by tag and metric


@dataclass
class Outcome:
    """A part is None where the model, or the request, doesn't include it."""

    logits: np.ndarray | None  # per node
    log_likelihood: np.ndarray | None = None  # per example, of the gold question
    questions: np.ndarray | None = None  # per example

    def copy(self) -> "Outcome":
        return Outcome(*(None if part is None else part.copy() for part in vars(self).values()))

    def put(self, examples: np.ndarray, nodes: np.ndarray, values: "Outcome") -> None:
        """Write `values` over these examples and their nodes, given as positions or masks."""
        for name, where in zip(vars(self), (nodes, examples, examples), strict=True):
            if getattr(self, name) is not None:
                getattr(self, name)[where] = getattr(values, name)

    def pick(self, examples: np.ndarray, nodes: np.ndarray) -> "Outcome":
        parts = zip(vars(self).values(), (nodes, examples, examples), strict=True)
        return Outcome(*(None if part is None else part[where] for part, where in parts))


@torch.no_grad()
def observe(
    frozen: FrozenModel, batch: Batch, reading: Reading, change: Intervention | None, generate: bool
) -> Outcome:
    output = frozen.network(batch, change, reading)
    outcome = Outcome(None if output.selection is None else output.selection.cpu().numpy())
    if output.likelihood and output.memory:
        outcome.log_likelihood = output.likelihood.log_probability.sum(1).cpu().numpy()
        if generate:
            found = frozen.network.backbone.generate(output.memory, frozen.search)
            questions = as_questions(found, batch, frozen.collate.vocabulary, frozen.search)
            outcome.questions = np.array([best.text for (best,) in questions], dtype=object)
    return outcome


class Judge:
    """Scores outcomes on fixed examples: first as they are, then on each bootstrap resample.

    The resamples are the same whatever the seed, so that two runs' figures can be paired.
    """

    def __init__(self, frozen: FrozenModel, rows: pa.RecordBatch, resamples: int) -> None:
        self.rows, self.frozen = rows, frozen
        nodes, sizes = rows["nodes"].flatten(), lengths(rows["nodes"])
        self.example = np.arange(len(rows)).repeat(sizes)  # per node
        self.first_node = sizes.cumsum() - sizes
        self.relevant = np.asarray(nodes.field(LABEL_FIELDS[frozen.collate.labels]))
        # The log-likelihood is divided by words, with the question's end as one more, and never by
        # subwords. That gives it the same unit for every backbone.
        self.words = lengths(rows["question_tokens"]) + 1
        self.counts = weightings(len(rows), resamples)
        tags = np.asarray(nodes.field("pos"))
        self.groups = {ALL: np.arange(len(tags))}  # the nodes with each tag, commonest first
        self.groups |= {tag: np.flatnonzero(tags == tag) for tag, _ in Counter(tags).most_common()}

    def blank(self, generate: bool) -> Outcome:
        generates = self.frozen.network.generates
        return Outcome(
            np.zeros(len(self.example), np.float32) if self.frozen.selects else None,
            np.zeros(len(self.rows)) if generates else None,
            np.empty(len(self.rows), object) if generates and generate else None,
        )

    def nodes_of(self, batch: Batch) -> np.ndarray:
        """Where the batch's nodes stand among all."""
        example, first = batch.graphs.batch.cpu().numpy(), batch.graphs.ptr.cpu().numpy()
        return self.first_node[batch.positions][example] + np.arange(len(example)) - first[example]

    def score(self, outcome: Outcome, by_tag: bool = False) -> Scores:
        scores: Scores = {}
        if outcome.logits is not None:
            for tag in self.groups if by_tag else [ALL]:
                nodes = self.groups[tag]
                by_metric = selection_scores(
                    outcome.logits[nodes], self.relevant[nodes], self.example[nodes], self.counts
                )
                scores |= {(tag, metric): values for metric, values in by_metric.items()}
        if outcome.log_likelihood is not None:
            per_word = (outcome.log_likelihood @ self.counts) / (self.words @ self.counts)
            scores[ALL, "log_likelihood"] = per_word
        if outcome.questions is not None:
            gold = self.rows["question"].to_pylist()
            measure = bleu(scoring_corpus(outcome.questions), scoring_corpus(gold))["bleu4"]
            scores[ALL, "bleu4"] = measure.resampled(self.counts.T)
        return scores

    def effect(self, metric: str, baseline: np.ndarray, values: np.ndarray) -> Row:
        """The columns that all probe tables share. `Tables.add` gives `change` its interval."""
        return {
            "examples": len(self.rows),
            "affected_examples": len(self.rows),
            "metric": metric,
            "baseline": float(baseline[0]),
            "value": float(values[0]),
            "change": values - baseline,
        }
