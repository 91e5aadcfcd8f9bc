"""Graphs whose labels depend on one planted edge or path: do probes and explainers find it?

python -m experiments.explainers.planted [--seed 0] [--epochs 3]

A node is relevant if a path of `length` edges leads to it from a node tagged KEY. The model is the
real graph encoder, and every word is the same, so only the edges can tell it.
"""

import random
from dataclasses import asdict
from itertools import pairwise

import pandas as pd
import pyarrow as pa
import torch
import typer
from torch import nn

from dqg.analysis.explainers import BUILT_IN, GNNExplainer, find_explainer
from dqg.analysis.explaining import TARGET, View, explain_targets
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.study import Study
from dqg.config.analysis import AnalysisSettings
from dqg.config.decoding import SearchSettings
from dqg.data.batch import Collator
from dqg.data.rows import to_rows
from dqg.data.text_batch import Source
from dqg.data.vocabulary import SPECIALS, Names, Vocabulary
from dqg.graphs.example import Example, Passage
from dqg.graphs.graph import NODE_TYPES, Edge, Node, SemanticGraph
from dqg.model.attention import TypedAttention
from dqg.model.backbone import Backbone, Document
from dqg.model.graph_encoder import GraphEncoder, GraphLayer
from dqg.model.intervention import Intervention
from dqg.model.network import Network
from dqg.model.pooling import NodePooling
from experiments.explainers.recovery import auc, with_interval

PLANTED, UNUSED = "planted", ("common", "rare")
TAGS = ("NN", "VB", "KEY")
TREE_NODES, SIZE, LAYERS = 12, 32, 3
LEARNING_RATE = 0.003
TRAINING_BATCHES, BATCH_SIZE, EPOCHS, STUDIED_EXAMPLES = 40, 16, 3, 40

TUNED = GNNExplainer(**asdict(AnalysisSettings().gnnexplainer))  # the default for the real model


def planted_graph(length: int, chance: random.Random) -> SemanticGraph:
    """A random tree, and a path into it from the key. Other edges lead into that path too."""
    path = [*range(TREE_NODES, TREE_NODES + length), chance.randrange(TREE_NODES)]
    ends = [chance.sample([node, chance.randrange(node)], 2) for node in range(1, TREE_NODES)]
    others = [node for node in range(TREE_NODES) if node != path[-1]]
    ends += [[chance.choice(others), node] for node in path[:-1]]
    edges = [Edge(source, target, chance.choices(UNUSED, (3, 1))[0]) for source, target in ends]
    edges += [Edge(source, target, PLANTED) for source, target in pairwise(path)]
    size = TREE_NODES + length
    tags = ["KEY" if node == path[0] else chance.choice(TAGS[:2]) for node in range(size)]
    return SemanticGraph(
        tokens=["x"] * size,
        spaces=[True] * size,
        tags=tags,
        entities=["O"] * size,
        sentences=[0] * size,
        passages=[0] * size,
        answer_mask=[False] * size,
        nodes=[
            Node([node], chance.choice(NODE_TYPES), tag, relevant=node == path[-1])
            for node, tag in enumerate(tags)
        ],
        edges=edges,
        answer_tokens=["x"],
        question_tokens=["x"],
    )


def planted_rows(count: int, length: int, chance: random.Random) -> pa.RecordBatch:
    examples = [Example(str(n), (Passage(f"graph {n}"),), "x", "x") for n in range(count)]
    return to_rows(examples, [planted_graph(length, chance) for _ in examples])


class NoText(Backbone):
    word_size = 1

    def encode(self, source: Source, intervention: Intervention) -> Document:
        words = torch.zeros(*source.words.shape, self.word_size)
        return Document(words, words[:, 0], words[:, 0])


def planted_study(length: int, seed: int = 0, epochs: int = EPOCHS) -> Study:
    """A briefly trained model, with graphs that it has not seen."""
    torch.manual_seed(seed)
    chance = random.Random(seed)
    words, tags, labels = (Names([*SPECIALS, *names]) for names in ("x", TAGS, (PLANTED, *UNUSED)))
    collate = Collator(Vocabulary(words, words, tags, Names(SPECIALS), labels))
    layers = [
        GraphLayer(lambda: TypedAttention(SIZE, len(labels), dropout=0), SIZE, dropout=0)
        for _ in range(LAYERS)
    ]
    encoder, pooling = GraphEncoder(layers, SIZE, 8, len(tags)), NodePooling(1, 1, SIZE)
    network = Network(NoText(), pooling, encoder, nn.Linear(SIZE, 1), generates=False)

    optimizer = torch.optim.Adam(network.parameters(), lr=LEARNING_RATE)
    loss = nn.BCEWithLogitsLoss(pos_weight=torch.tensor(TREE_NODES))  # One node is relevant.
    batches = [collate(planted_rows(BATCH_SIZE, length, chance)) for _ in range(TRAINING_BATCHES)]
    for batch in batches * epochs:
        optimizer.zero_grad()
        loss(network(batch).selection, batch.graphs.relevant.float()).backward()
        optimizer.step()
    no_search = SearchSettings.model_construct()  # The model only selects.
    frozen = FrozenModel.copy_of(network, collate, no_search)
    return Study(frozen, planted_rows(STUDIED_EXAMPLES, length, chance), AnalysisSettings())


def planted_aucs(study: Study) -> pd.DataFrame:
    """A row per relevant node and a column per explainer."""
    frozen, batch = study.frozen, study.frozen.collate(study.rows)
    explainers = {name: find_explainer(name) for name in BUILT_IN} | {"gnnexplainer_tuned": TUNED}
    groups = (
        View("selection", frozen).predictions(batch).targets(batch.graphs.relevant.nonzero()[:, 0])
    )
    links = pd.concat(explain_targets(frozen, batch, each, explainers, 0).links for each in groups)
    by_target = links.groupby([*TARGET, "explainer"])[["weight", "label"]]
    return by_target.apply(lambda rows: auc(rows["weight"], rows["label"] == PLANTED)).unstack()


def main(seed: int = 0, epochs: int = EPOCHS) -> None:
    for length in (1, 2):
        study = planted_study(length, seed, epochs)
        probes = study.probe(in_depth=False)["edges"].query("metric == 'f1'")
        print(f"\nA planted path of length {length}; F1 without each label:")
        print(probes[["label", "links", "baseline", "change", "control"]].to_string(index=False))
        for explainer, scores in planted_aucs(study).items():
            print(f"{explainer:22} AUC {with_interval(scores)}")


if __name__ == "__main__":
    typer.run(main)
