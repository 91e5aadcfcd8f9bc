"""Running explainers over examples, into tables with a row per target and per candidate link."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from torch import Tensor
from torch_geometric.utils import scatter

from dqg.analysis.explainers import Explainer
from dqg.analysis.fidelity import measure_fidelity
from dqg.analysis.frozen import FrozenModel, redraw
from dqg.analysis.goals import QuestionGoal, generated_questions
from dqg.analysis.limits import explained_nodes
from dqg.analysis.links import Links
from dqg.analysis.node_targets import NodePredictions, NodeTargets, Selector
from dqg.analysis.question_targets import QuestionTargets
from dqg.analysis.reruns import Reruns
from dqg.analysis.results import full_precision
from dqg.analysis.stand_in import StandIn
from dqg.analysis.targets import BaseTargets, Targets
from dqg.data.batch import Batch
from dqg.data.graph_batch import FEATURES, Graphs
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
        encoder = self.frozen.network.graph_encoder
        return encoder.traits.why_no_attention if encoder else None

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
            reruns = Reruns(self.frozen, batch)
            questions = generated_questions(self.frozen, reruns.once())
            yield QuestionTargets(reruns, QuestionGoal.of(questions, self.frozen.device))
        else:
            predictions = self.predictions(batch)
            selection = predictions.logits.log_softmax(1)[:, -1]
            yield from predictions.targets(explained_nodes(batch.graphs, batch.seeds, selection))


@dataclass
class Explained:
    """A table that was not asked for is empty."""

    targets: pd.DataFrame = field(default_factory=pd.DataFrame)
    links: pd.DataFrame = field(default_factory=pd.DataFrame)  # per explainer
    features: pd.DataFrame = field(default_factory=pd.DataFrame)  # per explainer that gives them
    fidelity: pd.DataFrame = field(default_factory=pd.DataFrame)  # per explainer and share
    words: pd.DataFrame = field(default_factory=pd.DataFrame)  # per explainer
    sources: pd.DataFrame = field(default_factory=pd.DataFrame)  # per generated word

    @classmethod
    def join(cls, parts: Iterable["Explained"]) -> Self:
        """A target that several parts explain is described as in the first."""
        tables = zip(*(vars(part).values() for part in parts), strict=True)
        joined = cls(*map(_joined, tables))
        joined.targets = joined.targets.drop_duplicates(TARGET, ignore_index=True)
        return joined

    def shifted(self, examples: int) -> "Explained":
        """With every example's number raised by this much."""
        tables = vars(self).values()
        return Explained(
            *(t.assign(example=t["example"] + examples) if len(t) else t for t in tables)
        )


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
    return Explained.join(parts)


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
            curves.append(fidelity_table(targets, found.links, keys, name))
    return Explained(described, _joined(links), _joined(features), _joined(curves))


def fidelity_table(
    targets: BaseTargets, weights: Tensor, keys: pd.DataFrame, explainer: str
) -> pd.DataFrame:
    """A row per share and per target that has any candidates. `keys` names the targets."""
    curves = (
        keys.assign(explainer=explainer, share=share, plus=_array(plus), minus=_array(minus))
        for share, plus, minus in measure_fidelity(targets, weights)
    )
    return pd.concat(curve[_array(targets.total(targets.ones()) > 0)] for curve in curves)


def link_table(graphs: Graphs, links: Links, frozen: FrozenModel) -> pd.DataFrame:
    """Each link's ends, as numbers within their example, and its label."""
    source, target = _array(links.ends - graphs.ptr[links.example])
    label = frozen.label_names[_array(links.label)]
    return pd.DataFrame({"source": source, "target": target, "label": label})


def describe_nodes(batch: Batch, nodes: Tensor) -> dict[str, np.ndarray]:
    tags = np.asarray(batch.rows["nodes"].flatten().field("pos"))
    return {"tag": tags[_array(nodes)], "relevant": _array(batch.graphs.relevant[nodes])}


def _describe(batch: Batch, targets: Targets) -> pd.DataFrame:
    ones = targets.ones()
    probability, without_edges = targets.log_probabilities(torch.stack([ones, 0 * ones])).exp()
    table = pd.DataFrame(
        {
            "example": batch.positions[_array(targets.example)],
            "node": _array(targets.node),
            "probability": _array(probability),
            "graph_effect": _array(probability - without_edges),
            "candidates": _array(targets.total(ones).long()),
        }
    )
    if isinstance(targets, NodeTargets):
        selected = _array(targets.predicted.bool())
        return table.assign(**describe_nodes(batch, targets.nodes), selected=selected)
    assert isinstance(targets, QuestionTargets)
    return table.assign(question=[question.text for question in targets.goal.questions])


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
    return max(tables, key=lambda table: len(table.columns), default=pd.DataFrame())
