"""What each attention head reads, and whether the model needs it."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from torch_geometric.utils import add_self_loops

from dqg.analysis.frozen import FrozenModel
from dqg.analysis.outcomes import Judge, Outcome, observe
from dqg.analysis.probing import BATCH_SIZE
from dqg.analysis.results import Row, Tables, full_precision
from dqg.config.analysis import AnalysisSettings
from dqg.data.batch import Batch
from dqg.graphs.graph import NODE_TYPES
from dqg.model.intervention import Intervention
from dqg.model.network import Network, Reading
from dqg.progress import track

DIRECTIONS = ("incoming", "outgoing")
SELF = "(self)"


def study_heads(frozen: FrozenModel, rows: pa.RecordBatch, settings: AnalysisSettings) -> Tables:
    """Heads of different layers or directions share no weights, so each is studied by itself."""
    tables, attention = Tables(), frozen.network.attention
    if reason := frozen.why_no_edges_in(rows) or _why_no_heads(frozen.network):
        tables.skipped["heads"] = reason
        return tables
    assert attention and attention.heads
    shape = frozen.network.hops, len(DIRECTIONS), attention.heads
    judge = Judge(frozen, rows, settings.resamples)
    whole = judge.blank(settings.bleu)
    without = {head: judge.blank(settings.bleu) for head in product(*map(range, shape))}
    frames: list[pd.DataFrame] = []
    with full_precision(frozen.device):
        batches = frozen.batches(rows, BATCH_SIZE)
        for batch in track(batches, "Removing heads", len(rows), size=len):
            reading, nodes = frozen.network.read(batch), judge.nodes_of(batch)
            frames += _attention(frozen, batch, reading, nodes)
            whole.put(batch.positions, nodes, observe(frozen, batch, reading, None, settings.bleu))
            for head, outcome in without.items():
                mask = torch.ones(shape, device=frozen.device)
                mask[head] = 0
                change = Intervention(relation_mask=mask)
                seen = observe(frozen, batch, reading, change, settings.bleu)
                outcome.put(batch.positions, nodes, seen)

    tables.add("head_removal", _removals(judge, whole, without))
    shares = pd.concat(frames, ignore_index=True)
    shares = shares[shares["choices"] > 1]  # A node that can attend to one edge has no choice.
    summaries = {"heads": _profiles, "head_attention": _by_kind, "head_similarity": _alike}
    for (layer, direction), group in shares.groupby(["layer", "direction"]):
        where = {"layer": layer, "direction": direction}
        for name, summarise in summaries.items():
            tables.add(name, (where | row for row in summarise(group, range(attention.heads))))
    return tables


def _why_no_heads(network: Network) -> str | None:
    assert network.graph_encoder and network.attention
    if reason := network.graph_encoder.traits.why_no_attention:
        return reason
    return None if network.attention.heads else "they need a model such as multihead or gatv2"


def _removals(
    judge: Judge, whole: Outcome, without: dict[tuple[int, ...], Outcome]
) -> Iterator[Row]:
    baseline = judge.score(whole)
    for (layer, direction, head), outcome in without.items():
        where: Row = {"layer": layer, "direction": DIRECTIONS[direction], "head": head}
        for (tag, metric), values in judge.score(outcome).items():
            yield where | judge.effect(metric, baseline[tag, metric], values)


def _attention(
    frozen: FrozenModel, batch: Batch, reading: Reading, nodes: np.ndarray
) -> Iterator[pd.DataFrame]:
    """A row per layer, direction and edge or self-loop; a column of attention per head."""
    graphs, names = batch.graphs, np.append(frozen.label_names, SELF)
    index, label = add_self_loops(graphs.edge_index, graphs.edge_label, -1, graphs.num_nodes)
    assert frozen.network.graph_encoder and frozen.network.attention
    rows = len(label) if frozen.network.attention.attends_to_self else graphs.num_edges
    index, label = index[:, :rows], label[:rows]
    ends, types = index.cpu().numpy(), np.array(NODE_TYPES)[graphs.features[:, 0].cpu().numpy()]
    for layer, both in enumerate(frozen.network.graph_encoder(reading.nodes, graphs).attention):
        for direction, (sender, receiver), shares in zip(
            DIRECTIONS, (ends, ends[::-1]), both, strict=True
        ):
            yield pd.DataFrame(shares[:rows].cpu().numpy()).assign(
                layer=layer,
                direction=direction,
                receiver=nodes[receiver],
                choices=np.bincount(receiver)[receiver],
                label=names[label.cpu().numpy()],
                type=types[sender],
            )


def _lift(group: pd.DataFrame, heads: range) -> pd.DataFrame:
    """Attention divided by what an even split would give, so 1 means no preference."""
    return group[list(heads)].mul(group["choices"], axis=0)


def _by_kind(group: pd.DataFrame, heads: range) -> Iterator[Row]:
    for kind, part in (("label", group), ("type", group[group["label"] != SELF])):
        for value, rows in part.groupby(kind):
            for head, lift in _lift(rows, heads).mean().items():
                yield {
                    "head": head,
                    "by": kind,
                    "value": value,
                    "edges": len(rows),
                    "attention": rows[head].mean(),
                    "lift": lift,
                }


def _profiles(group: pd.DataFrame, heads: range) -> Iterator[Row]:
    shares = group[list(heads)]
    terms = (-shares * np.log(shares.clip(lower=1e-30))).div(np.log(group["choices"]), axis=0)
    entropy = terms.groupby(group["receiver"]).sum().mean()
    others = group[group["label"] != SELF]
    lift = _lift(others, heads)
    explained = {
        kind: lift.groupby(others[kind]).transform("mean").var() / lift.var()
        for kind in ("type", "label")
    }
    by_type = lift.groupby(others["type"]).mean()
    for head in heads:
        yield {
            "head": head,
            "entropy": entropy[head],
            "explained_by_type": explained["type"][head],
            "explained_by_label": explained["label"][head],
            "favourite_type": by_type[head].idxmax(),
            "favourite_lift": by_type[head].max(),
        }


def _alike(group: pd.DataFrame, heads: range) -> Iterator[Row]:
    correlation = _lift(group, heads).corr()
    for head, other in combinations(heads, 2):
        yield {"head": head, "other": other, "correlation": correlation.loc[head, other]}
