"""The probes that follow each epoch: few enough to be cheap, on enough examples to be steady."""

from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from dqg.analysis.frozen import FrozenModel
from dqg.analysis.probing import Probing
from dqg.analysis.results import Tables
from dqg.config.analysis import AnalysisSettings
from dqg.metrics.selection import METRIC_KEYS

EPOCH_RESAMPLES = 200
LOGGED_LABELS = 8  # the most frequent
LOGGED_METRICS = ("f1", "average_precision", "log_likelihood", "bleu4")


class EpochProbes(NamedTuple):
    tables: Tables
    rows: pd.DataFrame  # for `epochs.csv`: both tables as one, with each probe's name in `probe`
    figures: dict[str, float]  # to log: `probes/PROBE/METRIC`, and that with `_low` and `_high`


def probe_epoch(
    frozen: FrozenModel, rows: pa.RecordBatch, settings: AnalysisSettings, final: bool = False
) -> EpochProbes:
    """Probe the first of the `rows`, as many as the `epoch_` settings say.

    To save time it removes only the commonest labels, and zeroes no feature everywhere. `final`
    is for tables that are kept and reported on: it runs every probe, with `control_draws`.
    """
    rows = rows[: settings.epoch_probe_examples]
    commonest = _commonest(frozen, rows)
    tables, parts = _tables(frozen, rows, settings, None if final else commonest), []
    if (nodes := tables.get("nodes")) is not None:
        parts.append(nodes.assign(probe=nodes["feature"] + "_" + nodes["probe"], logged=True))
    if (edges := tables.get("edges")) is not None:
        frequent = edges["label"].isin(frozen.label_names[commonest])
        parts.append(edges.assign(probe="without_" + edges["label"], logged=frequent))
    if not parts:
        return EpochProbes(tables, pd.DataFrame(), {})
    both = pd.concat(parts, ignore_index=True)
    figures = {
        f"probes/{row['probe']}/{row['metric']}{end}": row[f"change{end}"]
        for row in both[both["logged"] & both["metric"].isin(LOGGED_METRICS)].to_dict("records")
        for end in ("", "_low", "_high")
        if pd.notna(row[f"change{end}"])
    }
    unused = ["logged", "feature", "label", "tag", "nodes", "relevant"]
    return EpochProbes(tables, both.drop(columns=unused, errors="ignore"), figures)


def _tables(
    frozen: FrozenModel, rows: pa.RecordBatch, settings: AnalysisSettings, labels: list[int] | None
) -> Tables:
    """Every probe or, given `labels`, the quick set that removes only those.

    The decoder costs several times what the graph does, so it runs on fewer examples.
    """
    changes = {"resamples": min(settings.resamples, EPOCH_RESAMPLES)}
    options: dict[str, Any] = {}
    if labels is not None:
        changes["control_draws"] = settings.epoch_control_draws
        options = {"also_everywhere": ["permuted"], "labels": labels}
    settings = settings.model_copy(update=changes)

    few = rows[: settings.epoch_question_examples] if frozen.network.generates else rows
    of_questions = Probing(frozen, few, settings, **options).tables(by_tag=False)
    if len(few) == len(rows) or not frozen.selects:
        return of_questions
    without_bleu = settings.model_copy(update={"bleu": False})
    tables = Probing(_without_decoder(frozen), rows, without_bleu, **options).tables(by_tag=False)
    for name, table in of_questions.items():
        tables.add(name, table[~table["metric"].isin(METRIC_KEYS)].to_dict("records"))
    return tables


def _commonest(frozen: FrozenModel, rows: pa.RecordBatch) -> list[int]:
    """The ids of the edge labels whose probes are logged."""
    ids = frozen.collate.vocabulary.edge_labels.ids(rows["edges"].flatten().field("label"))
    return np.argsort(-np.bincount(ids), kind="stable")[:LOGGED_LABELS].tolist()


def _without_decoder(frozen: FrozenModel) -> FrozenModel:
    """A shallow copy, which shares the weights."""
    network = copy(frozen.network)
    network.generates = False
    return replace(frozen, network=network)
