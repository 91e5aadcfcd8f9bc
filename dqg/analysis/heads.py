"""What each attention head reads, and whether the model needs it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from torch_geometric.utils import add_self_loops

from dqg.analysis.outcomes import Judge, Outcome, observe
from dqg.analysis.probing import BATCH_SIZE, effect
from dqg.analysis.results import Tables, full_precision
from dqg.analysis.settings import AnalysisSettings
from dqg.analysis.subject import Subject
from dqg.data.batch import Batch
from dqg.data.vocabulary import PAD
from dqg.graphs.graph import NODE_TYPES
from dqg.model.intervention import Intervention
from dqg.model.network import Reading
from dqg.progress import track

DIRECTIONS = ("incoming", "outgoing")
SELF = "(self)"


def study_heads(subject: Subject, rows: pa.RecordBatch, settings: AnalysisSettings) -> Tables:
    """Heads of different layers or directions share no weights, so each is studied by itself."""
    tables, attention = Tables(), subject.network.attention
    if reason := subject.why_no_edges or (
        None if attention and attention.heads else "the model has no heads"
    ):
        tables.skipped["heads"] = reason
        return tables
    assert attention and attention.heads
    shape = subject.network.hops, len(DIRECTIONS), attention.heads
    judge = Judge(subject, rows, settings.resamples, settings.seed)
    outcomes = defaultdict[tuple[int, ...], Outcome](lambda: judge.blank(settings.bleu))
    frames: list[pd.DataFrame] = []
    with full_precision(subject.device):
        for batch in track(
            subject.batches(rows, BATCH_SIZE), "Removing heads", len(rows), size=len
        ):
            reading, nodes = subject.network.read(batch), judge.nodes_of(batch)
            frames += _attention(subject, batch, reading, nodes)
            for head in [(), *product(*map(range, shape))]:
                mask = torch.ones(shape, device=subject.device)
                mask[head] = 0 if head else 1
                seen = observe(
                    subject, batch, reading, Intervention(relation_mask=mask), settings.bleu
                )
                outcomes[head].put(batch.positions, nodes, seen)

    baseline = judge.score(outcomes.pop(()))
    tables.add(
        "head_removal",
        (
            {"layer": layer, "direction": DIRECTIONS[direction], "head": head}
            | effect(judge, key[1], baseline[key], values)
            for (layer, direction, head), outcome in outcomes.items()
            for key, values in judge.score(outcome).items()
        ),
    )
    shares = pd.concat(frames, ignore_index=True).query("choices > 1")
    groups = [
        ({"layer": layer, "direction": direction}, group)
        for (layer, direction), group in shares.groupby(["layer", "direction"])
    ]
    for name, rows_of in (
        ("heads", _profiles),
        ("head_attention", _by_kind),
        ("head_similarity", _alike),
    ):
        heads = range(attention.heads)
        tables.add(name, (where | row for where, group in groups for row in rows_of(group, heads)))
    return tables


def _attention(
    subject: Subject, batch: Batch, reading: Reading, nodes: np.ndarray
) -> Iterator[pd.DataFrame]:
    """A row per layer, direction and edge or self-loop; a column of attention per head."""
    graphs, names = batch.graphs, np.array([*subject.collate.vocabulary.edge_labels, SELF], object)
    names[PAD] = "(unlabelled)"
    index, label = add_self_loops(graphs.edge_index, graphs.edge_label, -1, graphs.num_nodes)
    ends, types = index.cpu().numpy(), np.array(NODE_TYPES)[graphs.features[:, 0].cpu().numpy()]
    assert subject.network.graph_encoder
    for layer, both in enumerate(subject.network.graph_encoder(reading.nodes, graphs).attention):
        for direction, (sender, receiver), shares in zip(
            DIRECTIONS, (ends, ends[::-1]), both, strict=True
        ):
            yield pd.DataFrame(shares.cpu().numpy()).assign(
                layer=layer,
                direction=direction,
                receiver=nodes[receiver],
                choices=np.bincount(receiver)[receiver],
                label=names[label.cpu().numpy()],
                type=types[sender],
            )


def _lift(group: pd.DataFrame, heads: range) -> pd.DataFrame:
    """Attention over an even share: 1 is indifference."""
    return group[list(heads)].mul(group["choices"], axis=0)


def _by_kind(group: pd.DataFrame, heads: range) -> Iterator[dict[str, Any]]:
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


def _profiles(group: pd.DataFrame, heads: range) -> Iterator[dict[str, Any]]:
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


def _alike(group: pd.DataFrame, heads: range) -> Iterator[dict[str, Any]]:
    correlation = _lift(group, heads).corr()
    for head, other in combinations(heads, 2):
        yield {"head": head, "other": other, "correlation": correlation.loc[head, other]}
