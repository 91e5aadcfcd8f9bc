"""Fit the weights with which chains choose their sentences and their nodes, and print them.

python -m experiments.graphs.chain_weights DATA
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import typer
from scipy.optimize import minimize
from scipy.special import expit

from dqg.graphs.chains import sentence_spans
from dqg.graphs.chains.bridges import Link, find_links
from dqg.graphs.chains.clues import Phrases, sides
from dqg.graphs.chains.evidence import WEIGHTS, sentence_features
from dqg.graphs.chains.parts import read_parts
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.graph import SemanticGraph
from experiments.graphs.chains import facts
from experiments.graphs.facts import Record, read_records
from experiments.graphs.hotpot import read_split

TRAINING_ROWS = 1500
Labelled = Iterator[tuple[dict[str, float], bool]]


def best_link(graph: SemanticGraph) -> Link:
    return find_links(graph, read_parts(graph))[0]


def sentences(record: Record, graph: SemanticGraph) -> Labelled:
    """Only where the link joins the right paragraphs, as the weights choose within those."""
    link = best_link(graph)
    if {graph.order[part.passage] for part in sides(link)} != {at for at, _ in record.facts}:
        return
    for part, other in ((link.near, link.far), (link.far, link.near)):
        for each, features in zip(
            part.sentences, sentence_features(link, part, other), strict=True
        ):
            (excerpt,) = sentence_spans(record.whole, graph, [each.number])
            ((fact, _),) = Counter(record.characters(excerpt)).most_common(1)
            yield features, fact in record.facts


def nodes(graph: SemanticGraph) -> Labelled:
    link, phrases = best_link(graph), Phrases(graph)
    for part in sides(link):
        for node, features in phrases.features(link, part).items():
            yield features, graph.nodes[node].relevant


def logistic_regression(groups: Iterable[Labelled]) -> dict[str, float]:
    """With a standard normal prior on each weight."""
    rows, labels = zip(*(pair for group in groups for pair in group), strict=True)
    x, y = (
        np.array([list(row.values()) for row in rows], dtype=float),
        np.array(labels, dtype=float),
    )

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ weights
        value = (np.logaddexp(0, logits) - y * logits).sum() + weights @ weights / 2
        return value, x.T @ (expit(logits) - y) + weights

    found = minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x
    return dict(zip(rows[0], found.round(2).tolist(), strict=True))


def main(data: Path) -> None:
    builder = DependencyGraphBuilder()
    records = read_records(data, "paragraphs") + read_records(data, "official")
    graphs = builder.build([record.whole for record in records])
    print("evidence.py", json.dumps(logistic_regression(map(sentences, records, graphs)), indent=4))
    # The weights above have seen the facts of the records that they are scored on. These have not.
    first = len(records) - len(read_records(data, "official"))
    with patch.dict(WEIGHTS, logistic_regression(map(sentences, records[first:], graphs[first:]))):
        facts("paragraphs, with weights from the official records alone", records[:first])
    titled = [e for e in read_split(data, "train") if e.passages[0].title and e.passages[1:]]
    graphs = builder.build(titled[:TRAINING_ROWS])
    print("clues.py", json.dumps(logistic_regression(map(nodes, graphs)), indent=4))


if __name__ == "__main__":
    typer.run(main)
