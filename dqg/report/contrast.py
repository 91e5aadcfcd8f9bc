"""One example's selection and question, before and after a change."""

from dataclasses import dataclass

import pandas as pd
from scipy.special import expit

from dqg.analysis.outcomes import Outcome
from dqg.graphs.graph import Edge, SemanticGraph
from dqg.report.contrast_html import as_html

MOST_MOVED = 8  # nodes printed, besides those whose selection changed


@dataclass(repr=False, eq=False)
class Contrast:
    # Per node: `text` and `masked`. If the model selects: its probability `before` and `after`,
    # their `change`, `selected_before` and `selected_after`.
    nodes: pd.DataFrame
    removed: pd.DataFrame  # per edge: `source`, `target` and `label`
    occluded: pd.DataFrame  # per word: `position` and `word`
    features: list[str]  # those that were masked
    question_before: str | None  # None if the model writes no questions
    question_after: str | None
    notes: list[str]

    @classmethod
    def of(
        cls,
        graph: SemanticGraph,
        before: Outcome,
        after: Outcome,
        removed: list[Edge],
        features: list[str],
        masked: list[int],
        occluded: list[int],
        notes: list[str],
    ) -> "Contrast":
        nodes = pd.DataFrame({"text": map(graph.text, graph.nodes)}).rename_axis("node")
        nodes["masked"] = nodes.index.isin(masked)
        if before.logits is not None and after.logits is not None:
            nodes["before"] = expit(before.logits.astype(float))
            nodes["after"] = expit(after.logits.astype(float))
            nodes["change"] = nodes["after"] - nodes["before"]
            nodes["selected_before"], nodes["selected_after"] = before.logits > 0, after.logits > 0
        edges = [(edge.source, edge.target, edge.label) for edge in removed]
        table = pd.DataFrame(edges, columns=["source", "target", "label"])
        was, now = (
            None if seen.questions is None else seen.questions[0] for seen in (before, after)
        )
        words = pd.DataFrame({"position": occluded, "word": [graph.tokens[at] for at in occluded]})
        return cls(nodes, table, words, features, was, now, notes)

    @property
    def changes(self) -> list[str]:
        """What was done, a line each."""
        names = [f"{number} “{text}”" for number, text in self.nodes["text"].items()]
        edges = list(self.removed.itertuples(index=False, name=None))
        lines = []
        for source, target, label in edges:
            both_ways = (target, source, label) in edges
            if source < target or not both_ways:
                arrow = f"{'<' * both_ways}-{label}->"
                lines.append(f"removed {names[source]} {arrow} {names[target]}")
        if self.features:
            masked = [names[number] for number in self.nodes.index[self.nodes["masked"]]]
            whose = "all nodes" if len(masked) == len(names) else ", ".join(masked)
            lines.append(f"masked {' and '.join(self.features)} of {whose}")
        if words := [f"{at} “{word}”" for at, word in self.occluded.itertuples(index=False)]:
            lines.append(f"occluded {', '.join(words)}")
        return lines

    def __repr__(self) -> str:
        parts = ["\n".join([*self.changes, *(f"note: {note}" for note in self.notes)])]
        if self.question_before is not None:
            same = self.question_after == self.question_before
            after = "the same" if same else self.question_after
            parts.append(f"question before: {self.question_before}\nquestion after:  {after}")
        if "change" in self.nodes:
            parts.append(self._most_moved())
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        return as_html(
            self.changes, self.notes, self.question_before, self.question_after, self.nodes
        )

    def _most_moved(self) -> str:
        nodes = self.nodes.sort_values("change", key=abs, ascending=False, kind="stable")
        shown = nodes["selected_before"] != nodes["selected_after"]
        shown.iloc[: min(MOST_MOVED, nodes["change"].round(3).ne(0).sum())] = True
        lines = ["node  before  after  change  selected   text"]
        for node in nodes[shown].itertuples():
            was, now = (
                "yes" if each else "no" for each in (node.selected_before, node.selected_after)
            )
            selected = was if was == now else f"{was} -> {now}"
            figures = f"{node.before:6.3f} {node.after:6.3f} {node.change:+7.3f}"
            lines.append(f"{node.Index:4}  {figures}  {selected:9}  {node.text}")
        if len(rest := nodes["change"][~shown].abs()):
            bound = int(1000 * rest.max() + 1) / 1000
            lines.append(f"{len(rest)} of {len(nodes)} nodes moved by less than {bound:.3f}")
        return "\n".join(lines[0 if shown.any() else 1 :])
