"""The analysis of one model on one set of examples. Callbacks, commands and Python all call it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd
import pyarrow as pa

from dqg.analysis import agreement, summaries
from dqg.analysis.explainers import Explainer, GNNExplainer, find_explainer
from dqg.analysis.explaining import Explained, View, explain_examples
from dqg.analysis.heads import study_heads
from dqg.analysis.outcomes import Judge
from dqg.analysis.probing import Probing
from dqg.analysis.results import Tables, full_precision
from dqg.analysis.settings import AnalysisSettings
from dqg.analysis.stand_in import train_stand_in
from dqg.analysis.subject import Subject
from dqg.data.graph_batch import collate_graphs
from dqg.errors import DqgError
from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention import MeanAttention

STAND_IN_BATCH = 64


@dataclass
class Study:
    subject: Subject
    rows: pa.RecordBatch  # Each part takes as many from the front as its setting says.
    settings: AnalysisSettings
    training_rows: Callable[[], pa.RecordBatch] | None = None  # for the stand-in
    explained: dict[str, Explained] = field(default_factory=dict, init=False)  # by view

    def __post_init__(self) -> None:
        self._probing: Probing | None = None

    def probe(self, in_depth: bool = True) -> Tables:
        """In depth adds the tables per tag and per head."""
        self._probing = Probing(
            self.subject, self.rows[: self.settings.probe_examples], self.settings
        )
        tables = self._probing.tables(by_tag=in_depth)
        if in_depth:
            heads = study_heads(
                self.subject, self.rows[: self.settings.head_examples], self.settings
            )
            tables.update(heads)
            tables.skipped.update(heads.skipped)
        return tables

    def explain(self, in_depth: bool = True) -> Tables:
        """In depth adds the checks: fidelity, stability, randomised weights and agreement."""
        tables, settings = Tables(), self.settings
        if reason := self.subject.why_no_edges:
            tables.skipped["explanations"] = reason
            return tables
        rows = self.rows[: settings.explain_examples]
        counts = Judge(self.subject, rows, settings.resamples, settings.seed).counts
        views = self._views(tables.skipped, in_depth)
        for view in views:
            explainers = {}
            for name in settings.explainers:
                try:
                    explainers[name] = explainer_for(view, name, settings)
                except Unsuited as reason:
                    tables.skipped[f"{name} on the {view.name}"] = str(reason)
            if not explainers:
                continue
            found = explain_examples(view, rows, explainers, settings.seed, fidelity=in_depth)
            if found.links.empty:
                tables.skipped[view.name] = "the examples have no edges"
                continue
            self.explained[view.name] = found
            parts = dict[str, Iterable[summaries.Row]](edge_weights=summaries.edge_weights(found))
            if view.name != "question":
                parts["subgraphs"] = summaries.subgraph_shapes(found, settings.threshold)
            if len(found.features):
                parts["feature_masks"] = summaries.feature_masks(found)
            if in_depth:
                parts["fidelity"] = summaries.fidelity_curves(found, counts)
                parts |= self._checks(view, explainers, found, tables.skipped, view is views[0])
            for name, lines in parts.items():
                _extend(tables, name, view.name, lines)
        if views[-1].stand_in:
            rows = self.rows[: settings.probe_examples]
            judge = Judge(self.subject, rows, settings.resamples, settings.seed)
            tables.add("stand_in", agreement.with_stand_in(views[0], views[-1], rows, judge))
        return tables

    def _views(self, skipped: dict[str, str], in_depth: bool) -> list[View]:
        subject, views = self.subject, []
        if subject.selects:
            views.append(View("selection", subject))
        if subject.network.generates and (self.settings.questions or not views):
            views.append(View("question", subject))
        if not (in_depth and self.settings.stand_in_examples):
            return views
        if not subject.selects:
            skipped["stand_in"] = "task=generation has no selector for it to stand in for"
        elif not self.training_rows:
            skipped["stand_in"] = "there is no training split to fit it on"
        else:
            views.append(self._stand_in(self.training_rows()))
        return views

    def _stand_in(self, rows: pa.RecordBatch) -> View:
        collate, device = self.subject.collate, self.subject.device
        with full_precision(device):
            batches = [
                collate_graphs(rows[start : start + STAND_IN_BATCH], **vars(collate)).to(device)
                for start in range(0, len(rows), STAND_IN_BATCH)
            ]
            sizes = len(NODE_TYPES), 2, len(collate.vocabulary.tags)
            return View(
                "stand_in", self.subject, train_stand_in(batches, sizes, self.settings.seed)
            )

    def _checks(
        self,
        view: View,
        explainers: dict[str, Explainer],
        found: Explained,
        skipped: dict[str, str],
        repeat: bool,
    ) -> dict[str, Iterable[summaries.Row]]:
        """`repeat` explains some examples again, with another seed and with random weights."""
        settings, checks = self.settings, dict[str, Iterable[summaries.Row]]()
        if self.subject.collate.edges in ("full", "complement"):
            skipped["agreement"] = f"the edges of edges={self.subject.collate.edges} have no labels"
        else:
            metrics = ["log_likelihood"] if view.name == "question" else ["f1", "average_precision"]
            checks["agreement"] = list(agreement.with_probes(found, self._label_probes, metrics))
            if not checks["agreement"]:
                skipped["agreement"] = "too few labels are frequent in the explained examples"
        rows = self.rows[: settings.explain_examples][: settings.check_examples]
        if repeat and len(rows):
            counts = Judge(self.subject, rows, settings.resamples, settings.seed).counts
            if seeded := {name: each for name, each in explainers.items() if each.uses_seed}:
                again = explain_examples(view, rows, seeded, settings.seed + 1)
                checks["stability"] = summaries.rank_similarity(found, again, counts)
            untrained = replace(view, subject=self.subject.randomised(settings.seed))
            again = explain_examples(untrained, rows, explainers, settings.seed)
            checks["randomised"] = summaries.rank_similarity(found, again, counts)
        return checks

    @cached_property
    def _label_probes(self) -> Probing:
        """On at least the explained examples."""
        sizes = self.settings.probe_examples, self.settings.explain_examples
        rows = max((self.rows[:size] for size in sizes), key=len)
        if self._probing and len(self._probing.judge.rows) == len(rows):
            return self._probing
        return Probing(self.subject, rows, self.settings.model_copy(update={"bleu": False}), False)


class Unsuited(DqgError):
    """The explainer has no meaning for this model."""


def explainer_for(view: View, name: str, settings: AnalysisSettings) -> Explainer:
    if name == "gnnexplainer":  # The stand-in keeps the published settings.
        return GNNExplainer() if view.stand_in else settings.gnnexplainer
    explainer = find_explainer(name)
    if explainer.needs_attention and (
        view.stand_in or isinstance(view.subject.network.attention, MeanAttention)
    ):
        raise Unsuited(f"{'the stand-in' if view.stand_in else 'model=ggnn'} has no attention")
    return explainer


def _extend(tables: Tables, name: str, view: str, lines: Iterable[summaries.Row]) -> None:
    if len(table := pd.DataFrame([{"of": view, **line} for line in lines])):
        tables[name] = pd.concat([tables.get(name), table], ignore_index=True)
