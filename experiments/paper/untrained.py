"""Figures that need the data but no training. They are stored beside the runs."""

import json
from typing import Any

import numpy as np

import dqg
from dqg.config.settings import Settings
from dqg.data.rows import to_graphs
from dqg.data.sources import Split
from dqg.data.splits import open_splits
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.files import write_text
from dqg.graphs.graph import SemanticGraph
from dqg.metrics.bootstrap import weightings
from dqg.metrics.selection import selection_scores
from dqg.model.building import build_network
from experiments.paper import published
from experiments.paper.arms import PROBED_ARMS
from experiments.paper.runs import PARAMETERS, RESAMPLED_AP, RULE, Run, Runs


def store_untrained(runs: Runs) -> None:
    for run in (run for arm in PROBED_ARMS for run in runs.get(arm, [])):
        if not (run.folder / RULE).exists():
            store = graphs_of(run, "test")
            graphs = to_graphs(store.take(np.argsort(store.table["id"].to_pylist())))
            write_text(run.folder / RULE, json.dumps(similar_rule(graphs, run.config["labels"])))
    counts = published_size_parameters(graphs_of(runs.every[0], "train"))
    write_text(runs.folder / PARAMETERS, json.dumps(counts))


def graphs_of(run: Run, split: Split) -> GraphStore:
    store = open_splits(Settings.check(run.config), split)[split]
    if store.content_hash() != run.record["data"][split]:
        raise DqgError(f"the {split} split's graphs have changed since {run.folder} was trained")
    return store


def similar_rule(graphs: list[SemanticGraph], labels: str) -> dict[str, Any]:
    """The scores of selecting just the nodes that have a SIMILAR edge."""
    chosen, relevant = [], []
    for graph in graphs:
        linked = {n for e in graph.edges if e.label == "SIMILAR" for n in (e.source, e.target)}
        for number, node in enumerate(graph.nodes):
            chosen.append(number in linked)
            relevant.append(node.relevant if labels == "question" else node.relevant_released)
    example = np.arange(len(graphs)).repeat([len(graph.nodes) for graph in graphs])
    logits, counts = np.where(chosen, 1.0, -1.0), weightings(len(graphs))
    scores = selection_scores(logits, np.array(relevant), example, counts)
    resampled = {RESAMPLED_AP: scores["average_precision"][1:].tolist()}
    return {name: float(score[0]) for name, score in scores.items()} | resampled


def published_size_parameters(train: GraphStore) -> dict[str, int]:
    models = {name: dqg.compose(f"experiment={name}") for name in published.TABLE_10}
    vocabulary = Vocabulary.count(train, **models["original"].vocabulary.model_dump())
    networks = {name: build_network(settings, vocabulary) for name, settings in models.items()}
    return {name: sum(w.numel() for w in net.parameters()) for name, net in networks.items()}
