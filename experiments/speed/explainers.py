"""GNNExplainer on every node of some examples, beside torch-geometric's on a few of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import torch

from dqg.analysis.explaining import View, explain_examples
from dqg.analysis.frozen import fixed_subset
from dqg.analysis.node_targets import NodeTargets
from dqg.analysis.stand_in import train_stand_in
from dqg.data.rows import lengths
from dqg.graphs.graph import NODE_TYPES
from experiments.speed import pyg_peers
from experiments.speed.clock import best_seconds
from experiments.speed.pyg_peers import SEED, SETTINGS, Peer
from experiments.speed.results import Row, at_least
from experiments.speed.workload import Workload

STAND_IN_EXAMPLES, MODEL_EXAMPLES = 100, 6
STAND_IN_TARGET, MODEL_TARGET = 100, 10
PEER_NODES = 6
SAME_MASKS = 1e-3  # the largest difference that rounding is allowed to make


def time_stand_in_explainer(work: Workload) -> Row:
    frozen, rows = work.model().frozen(), fixed_subset(work.store, STAND_IN_EXAMPLES)
    graphs = frozen.collate(rows).to(frozen.device).graphs
    sizes = len(NODE_TYPES), 2, len(frozen.collate.vocabulary.tags)
    view = View("stand_in", frozen, train_stand_in([graphs], sizes, SEED, steps=100))
    row = _compare(STAND_IN_TARGET, "explainer_stand_in", view, rows, work.repeats)
    return replace(row, met=row.met and row.details["largest_mask_difference"] <= SAME_MASKS)


def time_model_explainer(work: Workload) -> Row:
    view, rows = View("selection", work.model().frozen()), fixed_subset(work.store, MODEL_EXAMPLES)
    return _compare(MODEL_TARGET, "explainer_model", view, rows, work.repeats)


def _compare(target: float, name: str, view: View, rows: pa.RecordBatch, repeats: int) -> Row:
    """Our time includes batching, encoding and the tables. The peer's is its explainer's alone."""
    nodes = list(_one_node_each(view, rows[:PEER_NODES]))
    peers = {"adapter": [pyg_peers.through_adapter(node) for node in nodes]}
    if view.stand_in:
        peers["plain model"] = [pyg_peers.on_plain_model(node, view.stand_in) for node in nodes]
    difference = max(  # This warms both sides up, too.
        pyg_peers.mask_difference(node, SETTINGS.explain(node, SEED), peer())
        for node, peer in zip(nodes, peers["adapter"], strict=True)
    )
    ours, *theirs = best_seconds(
        partial(explain_examples, view, rows, {"gnnexplainer": SETTINGS}, SEED),
        *(partial(_run_all, runs) for runs in peers.values()),
        repeats=repeats,
    )
    peer_seconds, fastest = min(zip(theirs, peers, strict=True))
    explained = int(lengths(rows["nodes"]).sum())
    rate, peer_rate = explained / ours, len(nodes) / peer_seconds
    return at_least(
        target,
        name,
        rate / peer_rate,
        "times torch-geometric's rate",
        nodes_per_second=rate,
        peer_nodes_per_second=peer_rate,
        peer=fastest,
        largest_mask_difference=difference,
        nodes=explained,
        peer_nodes=len(nodes),
    )


def _one_node_each(view: View, rows: pa.RecordBatch) -> Iterator[NodeTargets]:
    """A random node of each example, in its own graph alone: the least that the peer can run."""
    random = np.random.default_rng(SEED)
    for batch in view.frozen.batches(rows, 1):
        node = torch.tensor([random.integers(batch.graphs.num_nodes)], device=view.frozen.device)
        yield from view.predictions(batch).targets(node)


def _run_all(runs: list[Peer]) -> None:
    for run in runs:
        run()
