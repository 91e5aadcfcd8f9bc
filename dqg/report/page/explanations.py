"""A run's explanations, in the compact form that the example browser reads."""

from typing import Any

import numpy as np
import pandas as pd

from dqg.report.page.results import Results
from dqg.runs.names import EXPLANATIONS

Link = list[Any]  # source, target, label, and whether it runs both ways (None: unknown)
LINK = ["source", "target", "label"]
# The tables beside `targets`. A model without edges has no links, and an older run only links.
COLUMNS = {
    "links": "of example node source target label explainer weight strength",
    "words": "of example node explainer position weight",
    "sources": "example step piece probability copied position attention",
}


class Explanations:
    def __init__(self, run: Results) -> None:
        self.run = run
        self.targets: dict[str, pd.DataFrame] = {}  # by the example's id
        targets = run.table(f"{EXPLANATIONS}/targets", "of id example node probability text")
        if targets is not None:
            ordered = targets.sort_values("example", kind="stable")
            self.targets = dict(iter(ordered.groupby("id", sort=False)))
        self._tables = {
            name: (table, table.groupby("example").indices)
            for name, columns in COLUMNS.items()
            if (table := run.table(f"{EXPLANATIONS}/{name}", columns)) is not None
        }

    @property
    def explainers(self) -> set[str]:
        tables = (table for table, _ in self._tables.values() if "explainer" in table)
        return {name for table in tables for name in table["explainer"].unique()}

    def nodes(self, id: str) -> dict[str, Any] | None:
        """A graph for a run that stored none: each node's text and tag, but no type or words."""
        rows = self.targets[id].query("node >= 0").drop_duplicates("node").sort_values("node")
        if rows.empty:
            return None
        nodes: list[Any] = [[row.text, None, row.tag, []] for row in rows.itertuples()]
        return {"nodes": nodes, "relevant": list(map(int, rows["relevant"])), "links": []}

    def selection(self, id: str) -> list[float]:
        """Each node's probability of selection. Empty if the model doesn't select."""
        rows = self.targets[id].query("of == 'selection'").sort_values("node")
        return [
            row["probability"] if row["selected"] else 1 - row["probability"]
            for row in rows.to_dict("records")
        ]

    def of(self, id: str, known: list[Link]) -> dict[str, Any]:
        """One example's explanations, given the links that its graph is `known` to have.

        `links` are those that `known` lacks. `sources` has an entry per generated word. Each of
        the `targets` is keyed "view node", and may have:
        - `candidates`: links, as places in `known` and `links` together;
        - `strengths`: by explainer, the candidates' strengths in thousandths;
        - `units`: by explainer, the weight that a strength of 1 stands for;
        - `words`: by explainer, each input word's weight.
        """
        targets = {
            f"{row['of']} {row['node']}": _describe(row)
            for row in self.targets[id].to_dict("records")
        }
        added: list[Link] = []
        if len(links := self._rows("links", id)):
            places, added = _places(links, known)
            _add_link_weights(targets, links, places)
        if len(words := self._rows("words", id)):
            _add_word_weights(targets, words)
        sources = _sources(rows) if len(rows := self._rows("sources", id)) else []
        return {"links": added, "targets": targets, "sources": sources}

    def _rows(self, name: str, id: str) -> pd.DataFrame:
        table, rows = self._tables.get(name, (pd.DataFrame(), {}))
        return table.iloc[rows.get(self.targets[id]["example"].iloc[0], [])]


def as_links(edges: list[list[Any]]) -> list[Link]:
    """Two opposite edges with one label are one link."""
    links: dict[tuple[Any, ...], Link] = {}
    for source, target, label in edges:
        if opposite := links.get((target, source, label)):
            opposite[3] = 1
        else:
            links[source, target, label] = [source, target, label, 0]
    return list(links.values())


def _describe(row: dict[Any, Any]) -> dict[str, Any]:
    told = {key: row[key] for key in ("selected", "question") if pd.notna(row.get(key))}
    figures = [key for key in ("probability", "graph_effect") if pd.notna(row.get(key))]
    return told | {key: round(row[key], 5) for key in figures}


def _add_link_weights(targets: dict[str, Any], links: pd.DataFrame, places: np.ndarray) -> None:
    weights, strengths = (links[name].fillna(0).to_numpy() for name in ("weight", "strength"))
    # Towards zero, so that rounding lifts no link over the threshold.
    thousandths = np.trunc((1000 * strengths).round(3)).astype(int)
    groups = links.groupby(["of", "node", "explainer"], sort=False).indices
    for (view, node, explainer), rows in sorted(groups.items(), key=lambda item: item[1][0]):
        target, rows = targets[f"{view} {node}"], rows[np.argsort(places[rows])]
        unit = np.abs(weights[rows]).max() / (np.abs(strengths[rows]).max() or 1)
        target["candidates"] = places[rows].tolist()
        target.setdefault("strengths", {})[explainer] = thousandths[rows].tolist()
        target.setdefault("units", {})[explainer] = float(f"{unit:.4g}")


def _add_word_weights(targets: dict[str, Any], words: pd.DataFrame) -> None:
    words = words[words["explainer"] != "random"]  # It is only the checks' baseline.
    for (view, node, explainer), rows in words.groupby(["of", "node", "explainer"], sort=False):
        weights = np.zeros(rows["position"].max() + 1)
        weights[rows["position"]] = rows["weight"].fillna(0).round(5)
        targets[f"{view} {node}"].setdefault("words", {})[explainer] = weights.tolist()


def _sources(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """`attended` lists the input words that the decoder read most: a position and its share."""
    steps: dict[int, dict[str, Any]] = {}
    for row in rows.fillna({"piece": ""}).to_dict("records"):
        figures = {
            key: round(row[key], 4) for key in ("probability", "copied") if pd.notna(row[key])
        }
        step = steps.setdefault(row["step"], {"piece": str(row["piece"]), "attended": []} | figures)
        if pd.notna(row["attention"]):
            step["attended"].append([int(row["position"]), round(row["attention"], 4)])
    return [steps[step] for step in sorted(steps)]


def _places(links: pd.DataFrame, known: list[Link]) -> tuple[np.ndarray, list[Link]]:
    """Each row's place among the known links and those that had to be added, and the added ones.
    Links match by their ends alone, as the table renames a label that training never saw."""
    place = {(target, source): at for at, (source, target, _, both) in enumerate(known) if both}
    place |= {(source, target): at for at, (source, target, *_) in enumerate(known)}
    rows = list(zip(*(links[column].tolist() for column in LINK), strict=True))
    added: list[Link] = []
    for source, target, label in rows:
        if (source, target) not in place:
            place[source, target] = len(known) + len(added)
            added.append([source, target, label, None])
    return np.array([place[row[:2]] for row in rows], dtype=int), added
