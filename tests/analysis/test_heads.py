import math
from collections import defaultdict

import numpy as np
import pytest
import torch
from torchmetrics.functional.classification import binary_average_precision

from dqg.analysis.heads import study_heads
from dqg.graphs.graph import NODE_TYPES

HEADS = "model=multihead", "heads=2", "task=selection"


@pytest.fixture(scope="module")
def frozen(make_frozen):
    return make_frozen(*HEADS)


@pytest.fixture(scope="module")
def tables(frozen, make_study, rows):
    return study_heads(frozen, rows, make_study(frozen).settings)


def choices(frozen, rows, layer, direction):
    """For each node with a choice, what it reads: (label, sender's type, attention per head)."""
    batch, network = frozen.collate(rows), frozen.network
    graphs, labels = batch.graphs, frozen.collate.vocabulary.edge_labels
    attention = network.graph_encoder(network.read(batch).nodes, graphs).attention[layer]
    ends = graphs.edge_index.T.tolist() + [[node, node] for node in range(graphs.num_nodes)]
    names = [labels[label] for label in graphs.edge_label] + ["(self)"] * graphs.num_nodes
    read, outgoing = defaultdict(list), direction == "outgoing"
    for pair, name, shares in zip(ends, names, attention[int(outgoing)].tolist(), strict=True):
        sender, reader = reversed(pair) if outgoing else pair
        read[reader].append((name, NODE_TYPES[graphs.features[sender, 0]], shares))
    return [options for options in read.values() if len(options) > 1]


@pytest.mark.parametrize(("layer", "direction"), [(0, "incoming"), (2, "outgoing")])
def test_attention_tables_equal_loops(layer, direction, frozen, tables, rows):
    nodes = choices(frozen, rows, layer, direction)
    here = f"layer == {layer} and direction == '{direction}' and head == 0"
    edges = [(name, kind, s[0], s[0] * len(node)) for node in nodes for name, kind, s in node]
    neighbours = [edge for edge in edges if edge[0] != "(self)"]

    for row in tables["head_attention"].query(here).itertuples():
        pool, place = (edges, 0) if row.by == "label" else (neighbours, 1)
        chosen = [edge[2:] for edge in pool if edge[place] == row.value]
        assert row.edges == len(chosen)
        assert [row.attention, row.lift] == pytest.approx(np.mean(chosen, axis=0), abs=1e-5)

    (profile,) = tables["heads"].query(here).itertuples()
    entropies = [-sum(s[0] * math.log(s[0], len(node)) for *_, s in node) for node in nodes]
    assert profile.entropy == pytest.approx(np.mean(entropies), abs=1e-5)
    by_type = {kind: [e[3] for e in neighbours if e[1] == kind] for _, kind, *_ in neighbours}
    within = sum(np.var(lifts) * len(lifts) for lifts in by_type.values())
    total = np.var([edge[3] for edge in neighbours]) * len(neighbours)
    assert profile.explained_by_type == pytest.approx(1 - within / total, abs=1e-4)
    assert profile.favourite_type == max(by_type, key=lambda kind: np.mean(by_type[kind]))

    lifts = np.array([np.multiply(s, len(node)) for node in nodes for *_, s in node])
    (alike,) = tables["head_similarity"].query(here)["correlation"]
    assert alike == pytest.approx(np.corrcoef(lifts.T)[0, 1], abs=1e-4)


def test_removing_a_head_is_cutting_its_output(make_frozen, tables, rows):
    frozen = make_frozen(*HEADS)
    frozen.network.graph_encoder.layers[1].outgoing.combine.weight.chunk(2, dim=1)[1].zero_()
    batch = frozen.collate(rows)
    predicted = torch.sigmoid(frozen.network(batch).selection)
    expected = 100 * binary_average_precision(predicted, batch.graphs.relevant.long()).item()
    where = "layer == 1 and direction == 'outgoing' and head == 1 and metric == 'average_precision'"
    (row,) = tables["head_removal"].query(where).itertuples()
    assert row.value == pytest.approx(expected, abs=1e-4) and row.change != 0
