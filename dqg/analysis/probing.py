"""Running all probes on a set of examples, and their tables."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa

from dqg.analysis.edge_probes import PROBE, EdgeProbes
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.node_probes import (
    EVERYWHERE,
    everywhere,
    node_probes,
    what_else_is_taken,
    word_features_repeating,
)
from dqg.analysis.outcomes import ALL, Judge, Outcome, Scores, observe
from dqg.analysis.results import Row, Tables, full_precision
from dqg.config.analysis import AnalysisSettings
from dqg.data.batch import Batch
from dqg.model.network import Reading
from dqg.progress import track

BATCH_SIZE = 64


class Probing:
    """The outcome of every probe. Those that change only the graph share the encoder's pass."""

    def __init__(
        self,
        frozen: FrozenModel,
        rows: pa.RecordBatch,
        settings: AnalysisSettings,
        labels_only: bool = False,
        also_everywhere: Sequence[str] = ("zeroed", "permuted"),
        labels: Collection[int] | None = None,
    ) -> None:
        """`labels_only` skips the node probes and the controls; use only `without_label` after it.

        `also_everywhere` names the node probes that are run a second time, beyond the graph.
        `labels` are the ids of the edge labels to remove; None is all.
        """
        self.frozen, self.settings, self.also_everywhere = frozen, settings, also_everywhere
        self.judge = Judge(frozen, rows, settings.resamples)
        self.baseline = self.judge.blank(settings.bleu)
        self.nodes = defaultdict[tuple[str, str], Outcome](lambda: self.judge.blank(settings.bleu))
        draws = 0 if labels_only else settings.control_draws
        self.edges = EdgeProbes(frozen, self.judge, draws, settings.seed, settings.bleu, labels)
        if not self.frozen.why_no_nodes:
            with full_precision(frozen.device):
                batches = frozen.batches(rows, BATCH_SIZE)
                for batch in track(batches, "Probing", len(rows), size=len):
                    self._add(batch, with_nodes=not labels_only)

    def _add(self, batch: Batch, with_nodes: bool) -> None:
        frozen, generate = self.frozen, self.settings.bleu
        reading, where = frozen.network.read(batch), (batch.positions, self.judge.nodes_of(batch))
        self.baseline.put(*where, observe(frozen, batch, reading, None, generate))
        if with_nodes:
            for probe, seen in self._probe_nodes(batch, reading):
                self.nodes[probe].put(*where, seen)
        if not self.why_no_edges:
            self.edges.add(batch, reading)

    def _probe_nodes(
        self, batch: Batch, reading: Reading
    ) -> Iterator[tuple[tuple[str, str], Outcome]]:
        frozen, seed, generate = self.frozen, self.settings.seed, self.settings.bleu
        # Probes that change the same word features in the same way share a pass of the encoder.
        readings: dict[tuple[str, ...], Reading] = {(how,): reading for how in self.also_everywhere}
        for feature, how, change in node_probes(frozen, batch, seed):
            yield (feature, how), observe(frozen, batch, reading, change, generate)
            if how not in self.also_everywhere:
                continue
            told, wider = everywhere(frozen, batch, feature, change, seed)
            key = how, *word_features_repeating(frozen, feature)
            if feature == "in_answer":  # The answer's text changes too.
                read = frozen.network.read(told, wider)
            else:
                read = readings[key] = readings.get(key) or frozen.network.read(told, wider)
            yield (feature, how + EVERYWHERE), observe(frozen, told, read, wider, generate)

    @property
    def why_no_edges(self) -> str | None:
        full = "edges=full has no labels" if self.frozen.collate.edges == "full" else None
        return self.frozen.why_no_edges or full

    def tables(self, by_tag: bool = True) -> Tables:
        tables = Tables()
        reasons = {"node probes": self.frozen.why_no_nodes, "edge probes": self.why_no_edges}
        if not (self.why_no_edges or self.edges.links):
            reasons["edge probes"] = "the examples have no edges"
        if self.settings.bleu and not self.frozen.network.generates:
            reasons["bleu4"] = "task=selection writes no questions"
        tables.skipped = {part: reason for part, reason in reasons.items() if reason}
        if not self.frozen.why_no_nodes:
            baseline = self.judge.score(self.baseline, by_tag)
            edge_rows = list(self._edge_rows(baseline, by_tag))
            # The report picks its findings from both tables, so their intervals must hold together.
            overall = [row for row in edge_rows if row["tag"] == ALL]
            tables.add_together(nodes=list(self._node_rows(baseline)), edges=overall)
            tables.add("edges_by_tag", (row for row in edge_rows if row["tag"] != ALL))
        if (cells := tables.get("edges_by_tag")) is not None:
            # A rare tag's interval can be wider than any change in a score from 0 to 100.
            ends = cells.filter(regex="_(low|high)$")
            cells[ends.columns] = ends.clip(-100, 100)
        if "edges" in tables:
            tables.skipped |= unseen_labels(self.frozen, self.judge.rows)
        return tables

    def without_label(self, label: int, draw: int = PROBE, by_tag: bool = False) -> Scores:
        """The scores of the label's probe, or of one draw of its control."""
        return self.judge.score(self.edges.outcome(label, draw, self.baseline), by_tag)

    def _node_rows(self, baseline: Scores) -> Iterator[Row]:
        for (feature, how), outcome in self.nodes.items():
            note = what_else_is_taken(self.frozen, feature) if how.endswith(EVERYWHERE) else ""
            for (tag, metric), values in self.judge.score(outcome).items():
                yield {
                    "feature": feature,
                    "probe": how,
                    **self.judge.effect(metric, baseline[tag, metric], values),
                    "note": note,
                }

    def _edge_rows(self, baseline: Scores, by_tag: bool) -> Iterator[Row]:
        edges, names = self.edges, self.frozen.label_names
        for label in sorted(edges.edges, key=lambda label: (-edges.edges[label].sum(), label)):
            controls = [self.without_label(label, draw, by_tag) for draw in range(edges.draws)]
            for (tag, metric), values in self.without_label(label, PROBE, by_tag).items():
                drawn = [scores[tag, metric] for scores in controls]
                control = np.mean(drawn, axis=0) if drawn else np.full_like(values, np.nan)
                yield {
                    "label": names[label],
                    "edges": int(edges.edges[label].sum()),
                    "links": int(edges.links[label].sum()),
                    "tag": tag,
                    "nodes": len(self.judge.groups[tag]),
                    "relevant": int(self.judge.relevant[self.judge.groups[tag]].sum()),
                    **self.judge.effect(metric, baseline[tag, metric], values),
                    "affected_examples": self._affected(label, tag, metric),
                    "control": control - baseline[tag, metric],
                    "beyond_control": values - control,
                }

    def _affected(self, label: int, tag: str, metric: str) -> int:
        """How many examples have the label and, for one tag, a node that the metric counts."""
        examples = self.edges.links[label] > 0
        if tag == ALL:
            return int(examples.sum())
        nodes = self.judge.groups[tag]
        if metric != "accuracy":
            nodes = nodes[self.judge.relevant[nodes]]
        return int(examples[np.unique(self.judge.example[nodes])].sum())


def unseen_labels(frozen: FrozenModel, rows: pa.RecordBatch) -> dict[str, str]:
    """An entry for `Tables.skipped`, if the rows have edge labels that training never saw."""
    labels = rows["edges"].flatten().field("label").unique().to_pylist()
    unseen = ", ".join(sorted(set(labels) - set(frozen.label_names)))
    reason = "training had no such edge labels, so they count as one, <UNK>"
    return {f"separate rows for {unseen}": reason} if unseen else {}
