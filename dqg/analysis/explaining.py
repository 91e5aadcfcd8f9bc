"""Running explainers over examples, into tables with a row per target and per candidate link."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from torch import Tensor
from torch_geometric.utils import scatter

from dqg.analysis.explainers import Explainer
from dqg.analysis.fidelity import measure_fidelity
from dqg.analysis.frozen import FrozenModel, redraw
from dqg.analysis.links import Links
from dqg.analysis.node_targets import NodePredictions, NodeTargets, Selector
from dqg.analysis.question_targets import QuestionTargets
from dqg.analysis.results import full_precision
from dqg.analysis.stand_in import StandIn
from dqg.analysis.targets import Targets
from dqg.data.batch import Batch
from dqg.data.graph_batch import FEATURES, Graphs
from dqg.model.attention import MeanAttention
from dqg.progress import track

TARGET = ["example", "node"]  # `example` is a position in the rows that were explained
LINK = [*TARGET, "source", "target", "label"]


@dataclass(frozen=True)
class View:
    """What is explained: `selection` or `question` of the real model, or the `stand_in`."""

    name: str
    frozen: FrozenModel
    stand_in: StandIn | None = None

    @property
    def batch_size(self) -> int:
        return 256 if self.stand_in else 16

    @property
    def why_no_attention(self) -> str | None:
        if self.stand_in:
            return "the stand-in has no attention"
        averages = isinstance(self.frozen.network.attention, MeanAttention)
        return "model=ggnn has no attention" if averages else None

    @torch.inference_mode(False)  # Gradients cannot pass through weights made in that mode.
    def randomised(self, seed: int) -> "View":
        if not self.stand_in:
            return replace(self, frozen=self.frozen.randomised(seed))
        stand_in = deepcopy(self.stand_in)
        redraw([stand_in], seed)
        return replace(self, stand_in=stand_in)

    def predictions(self, batch: Batch) -> NodePredictions:
        if self.stand_in:
            return self.stand_in.predictions(batch.graphs, batch.seeds)
        network = self.frozen.network
        nodes = network.read(batch).nodes
        assert nodes is not None
        return NodePredictions(Selector(network), nodes, batch.graphs, batch.seeds)

    def targets(self, batch: Batch) -> Iterator[Targets]:
        if self.name == "question":
            yield QuestionTargets(self.frozen, batch, self.frozen.network.read(batch))
        else:
            yield from self.predictions(batch).targets()


@dataclass
class Explained:
    targets: pd.DataFrame
    links: pd.DataFrame  # per explainer
    features: pd.DataFrame  # per explainer that gives them
    fidelity: pd.DataFrame  # per explainer and share of links, if asked for


def explain_examples(
    view: View,
    rows: pa.RecordBatch,
    explainers: Mapping[str, Explainer],
    seed: int,
    fidelity: bool = False,
) -> Explained:
    frozen = view.frozen
    with full_precision(frozen.device):
        batches = frozen.batches(rows, view.batch_size)
        parts = [
            explain_targets(frozen, batch, targets, explainers, seed, fidelity)
            for batch in track(batches, f"Explaining the {view.name}", len(rows), size=len)
            for targets in view.targets(batch)
        ]
    tables = zip(*(vars(part).values() for part in parts), strict=True)
    return Explained(*map(_joined, tables))


def explain_targets(
    frozen: FrozenModel,
    batch: Batch,
    targets: Targets,
    explainers: Mapping[str, Explainer],
    seed: int,
    fidelity: bool = False,
) -> Explained:
    described = _describe(batch, targets)
    keys = described[TARGET]
    every = link_table(targets.graphs, targets.links, frozen)
    sides = keys.iloc[_array(targets.owner)], every.iloc[_array(targets.link)]
    candidates = pd.concat([side.reset_index(drop=True) for side in sides], axis=1)

    links, features, curves = [], [], []
    for name, explainer in explainers.items():
        found = explainer.explain(targets, seed)
        strength = found.links if explainer.gives_masks else _relative(targets, found.links)
        links.append(
            candidates.assign(explainer=name, weight=_array(found.links), strength=_array(strength))
        )
        if found.features is not None:
            columns = dict(zip(FEATURES, _array(found.features).T, strict=True))
            features.append(keys.assign(explainer=name, **columns))
        if fidelity and len(candidates):
            for share, plus, minus in measure_fidelity(targets, found.links):
                curve = keys.assign(
                    explainer=name, share=share, plus=_array(plus), minus=_array(minus)
                )
                curves.append(curve[described["candidates"] > 0])
    return Explained(described, _joined(links), _joined(features), _joined(curves))


def link_table(graphs: Graphs, links: Links, frozen: FrozenModel) -> pd.DataFrame:
    """Each link's ends, as numbers within their example, and its label."""
    source, target = _array(links.ends - graphs.ptr[links.example])
    label = frozen.label_names[_array(links.label)]
    return pd.DataFrame({"source": source, "target": target, "label": label})


def _describe(batch: Batch, targets: Targets) -> pd.DataFrame:
    example = _array(targets.example)
    table = pd.DataFrame(
        {
            "example": batch.positions[example],
            "node": _array(targets.node),
            "probability": _array(targets.log_probability(targets.ones()).exp()),
            "candidates": _array(targets.total(targets.ones()).long()),
        }
    )
    if isinstance(targets, NodeTargets):
        table["tag"] = np.asarray(batch.rows["nodes"].flatten().field("pos"))[_array(targets.nodes)]
        table["relevant"] = _array(batch.graphs.relevant[targets.nodes])
        table["selected"] = _array(targets.predicted.bool())
    elif isinstance(targets, QuestionTargets):
        table["question"] = [question.text for question in targets.questions]
    return table


def _relative(targets: Targets, weights: Tensor) -> Tensor:
    """From -1 to 1: each weight over the largest in size of its target."""
    largest = scatter(weights.abs(), targets.owner, dim_size=len(targets), reduce="max")
    return weights / largest[targets.owner].clamp(min=torch.finfo(weights.dtype).tiny)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()


def _joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Empty tables would change the others' column types. If all are empty, keep the columns."""
    if filled := [table for table in tables if len(table)]:
        return pd.concat(filled, ignore_index=True)
    return tables[0] if tables else pd.DataFrame()
