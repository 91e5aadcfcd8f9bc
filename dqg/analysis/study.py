"""The analysis of one model on one set of examples. Callbacks, commands and Python all call it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import pyarrow as pa

from dqg.analysis import agreement, summaries
from dqg.analysis.explainers import Explainer, GNNExplainer, Shapley, find_explainer
from dqg.analysis.explaining import Explained, View, explain_examples
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.heads import study_heads
from dqg.analysis.limits import EXPLAINED_NODES, PICTURED_NODES, why_not_exact
from dqg.analysis.outcomes import Judge
from dqg.analysis.probing import Probing, unseen_labels
from dqg.analysis.results import Row, Tables, full_precision, weightings
from dqg.analysis.stand_in import StandIn, train_stand_in
from dqg.analysis.word_study import WordStudy
from dqg.config.analysis import AnalysisSettings
from dqg.data.graph_batch import collate_graphs
from dqg.data.rows import lengths
from dqg.errors import DqgError
from dqg.graphs.graph import NODE_TYPES

STAND_IN_BATCH = 64

Parts = Iterator[tuple[str, Iterable[Row]]]  # each table's name and one view's rows in it


@dataclass(repr=False)
class Study:
    frozen: FrozenModel
    rows: pa.RecordBatch  # Each part takes as many from the front as its setting says.
    settings: AnalysisSettings
    training_rows: Callable[[], pa.RecordBatch | None] | None = None  # for the stand-in
    # By id, why each was chosen. They are explained for the report, and count in no summary.
    extras: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # by the caller, and why; for `skipped`
    # By view, once `explain` has run: the random sample, and then the same with the extras.
    explained: dict[str, Explained] = field(default_factory=dict, init=False)
    shown: dict[str, Explained] = field(default_factory=dict, init=False)
    _probing: Probing | None = field(default=None, init=False)

    @property
    def probed_rows(self) -> pa.RecordBatch:
        return self.rows[: self.settings.probe_examples]

    @property
    def explained_rows(self) -> pa.RecordBatch:
        return self.rows[: self.settings.explain_examples]

    @property
    def shown_rows(self) -> pa.RecordBatch:
        """The explained rows, and then the extras that are not among them."""
        sample, ids = len(self.explained_rows), self.rows["id"].to_pylist()
        return self.rows.take([at for at, id in enumerate(ids) if at < sample or id in self.extras])

    @property
    def pictured(self) -> list[int]:
        """The explained examples that get a picture: the first few, unless they are too large."""
        nodes = lengths(self.explained_rows["nodes"])[: self.settings.pictures]
        return np.flatnonzero(nodes <= PICTURED_NODES).tolist()

    def probe(self, in_depth: bool = True) -> Tables:
        """In depth adds the tables per tag and per head."""
        self._probing = Probing(self.frozen, self.probed_rows, self.settings)
        tables = self._probing.tables(by_tag=in_depth)
        if in_depth:
            rows = self.rows[: self.settings.head_examples]
            tables.include(study_heads(self.frozen, rows, self.settings))
        return tables

    def explain(self, in_depth: bool = True) -> Tables:
        """In depth adds the stand-in, and the checks of whether the explanations are true."""
        tables, settings, rows = Tables(), self.settings, self.explained_rows
        for name in (settings.explainer, *settings.explainers):
            find_explainer(name)  # A misspelt one should fail before the work.
        self.explained = {}
        if reason := self.frozen.why_no_edges_in(rows):
            tables.skipped["edge explanations"] = reason
        else:
            self._explain_edges(tables, in_depth)
        if settings.words:
            view = self._real_views()[-1]
            checked = settings.check_examples if in_depth else 0
            words = WordStudy(view, rows, settings).explain(tables, checked)
            links = self.explained.get(view.name, Explained())
            # `fidelity` stays that of the links.
            parts = links, replace(words, fidelity=Explained().fidelity)
            self.explained[view.name] = Explained.join(parts)
        counts = self._counts(rows)
        effects = (
            {"of": name} | summaries.mean_row(found.targets, ["graph_effect"], counts)
            for name, found in self.explained.items()
        )
        tables.add("graph_effect", effects)
        self.shown = self._with_extras()
        if len(self.pictured) < min(settings.pictures, len(rows)):
            tables.skipped["picture of some examples"] = f"they have over {PICTURED_NODES} nodes"
        tables.skipped |= self.left_out
        return tables

    def _explain_edges(self, tables: Tables, in_depth: bool) -> None:
        settings, rows, views = self.settings, self.explained_rows, self._real_views()
        if self.frozen.selects and (lengths(rows["nodes"]) > EXPLAINED_NODES).any():
            tables.skipped["explanation of some nodes"] = (
                f"an example with over {EXPLAINED_NODES} has its likeliest node explained, "
                f"and {EXPLAINED_NODES - 1} others at random"
            )
        if in_depth and (stand_in := self._stand_in(tables.skipped)):
            views.append(View("stand_in", self.frozen, stand_in))
            judge = Judge(self.frozen, self.probed_rows, settings.resamples)
            tables.add("stand_in", agreement.with_stand_in(views[0], views[-1], judge))
        for view in views:
            if explainers := self._explainers(view, tables.skipped):
                found = explain_examples(view, rows, explainers, settings.seed, fidelity=in_depth)
                self.explained[view.name] = found
                parts = [*self._summaries(view, found)]
                if in_depth:
                    parts += self._checks(view, explainers, found, tables.skipped)
                for name, lines in parts:
                    tables.add(name, ({"of": view.name} | line for line in lines))
        if self.frozen.has_labels:
            tables.skipped |= unseen_labels(self.frozen, rows)

    def _with_extras(self) -> dict[str, Explained]:
        """The extras get the default explainers alone, in a study of their own."""
        shown, sample = dict(self.explained), len(self.explained_rows)
        if len(rows := self.shown_rows[sample:]):
            brief = {"explain_examples": None, "explainers": [self.settings.explainer]}
            study = Study(self.frozen, rows, self.settings.model_copy(update=brief))
            study.explain(in_depth=False)
            for name, found in study.explained.items():
                shown[name] = Explained.join([shown.get(name, Explained()), found.shifted(sample)])
        return shown

    def _real_views(self) -> list[View]:
        frozen = self.frozen
        views = [View("selection", frozen)] if frozen.selects else []
        if frozen.network.generates and (self.settings.questions or not views):
            views.append(View("question", frozen))
        return views

    def _stand_in(self, skipped: dict[str, str]) -> StandIn | None:
        if not self.settings.stand_in_examples:
            return None
        if not self.frozen.selects:
            skipped["stand_in"] = "task=generation has no selector for it to stand in for"
        elif not (self.training_rows and (rows := self.training_rows())):
            skipped["stand_in"] = "there is no training split to fit it on"
        else:
            return fit_stand_in(self.frozen, rows, self.settings.seed)
        return None

    def _explainers(self, view: View, skipped: dict[str, str]) -> dict[str, Explainer]:
        explainers = {}
        for name in self.settings.explainers:
            try:
                explainers[name] = explainer_for(view, name, self.settings)
            except Unsuited as reason:
                skipped[f"{name} on the {view.name}"] = str(reason)
        # It is left out for all examples, so that the explainers are compared on the same ones.
        exact = [name for name, explainer in explainers.items() if explainer.exact]
        if exact and (why := why_not_exact(self.frozen.batches(self.explained_rows, 16))):
            skipped |= dict.fromkeys(exact, why)
            return {name: each for name, each in explainers.items() if name not in exact}
        return explainers

    def _summaries(self, view: View, found: Explained) -> Parts:
        yield "edge_weights", summaries.edge_weights(found)
        if view.name != "question":
            yield "subgraphs", summaries.subgraph_shapes(found, self.settings.threshold)
        if len(found.features):
            yield "feature_masks", summaries.feature_masks(found)

    def _checks(
        self,
        view: View,
        explainers: dict[str, Explainer],
        found: Explained,
        skipped: dict[str, str],
    ) -> Parts:
        yield "fidelity", summaries.fidelity_curves(found, self._counts(self.explained_rows))

        if "checks" in self.left_out:
            return
        if not self.frozen.has_labels:
            skipped["agreement"] = f"the edges of edges={self.frozen.collate.edges} have no labels"
        elif lines := list(agreement.with_probes(view, found, self._label_probes())):
            yield "agreement", lines
        else:
            skipped["agreement"] = "too few labels are frequent in the explained examples"

        if len(rows := self.explained_rows[: self.settings.check_examples]):
            seed, counts = self.settings.seed, self._counts(rows)
            if seeded := {name: each for name, each in explainers.items() if each.uses_seed}:
                again = explain_examples(view, rows, seeded, seed + 1)
                yield "stability", summaries.rank_similarity(found.links, again.links, counts)
            # Another seed, or the stand-in would get the very weights that its training began from.
            again = explain_examples(view.randomised(seed + 1), rows, explainers, seed)
            yield "randomised", summaries.rank_similarity(found.links, again.links, counts)

    def _counts(self, rows: pa.RecordBatch) -> np.ndarray:
        return weightings(len(rows), self.settings.resamples)

    def _label_probes(self) -> Probing:
        """On at least the explained examples."""
        rows = max(self.probed_rows, self.explained_rows, key=len)
        if not self._probing or len(self._probing.judge.rows) < len(rows):
            settings = self.settings.model_copy(update={"bleu": False})
            self._probing = Probing(self.frozen, rows, settings, labels_only=True)
        return self._probing


class Unsuited(DqgError):
    """The explainer has no meaning for this model."""


def explainer_for(view: View, name: str, settings: AnalysisSettings) -> Explainer:
    if name == "gnnexplainer":  # The stand-in keeps the published settings.
        return GNNExplainer() if view.stand_in else GNNExplainer(**asdict(settings.gnnexplainer))
    if name == "shapley":
        return Shapley(settings.shapley_samples)
    explainer = find_explainer(name)
    if explainer.needs_attention and (reason := view.why_no_attention):
        raise Unsuited(reason)
    return explainer


def fit_stand_in(frozen: FrozenModel, rows: pa.RecordBatch, seed: int) -> StandIn:
    """On the graphs and labels that the model is given."""
    collate = frozen.collate
    with full_precision(frozen.device):
        batches = [
            collate_graphs(rows[start : start + STAND_IN_BATCH], **vars(collate)).to(frozen.device)
            for start in range(0, len(rows), STAND_IN_BATCH)
        ]
        return train_stand_in(batches, (len(NODE_TYPES), 2, len(collate.vocabulary.tags)), seed)
