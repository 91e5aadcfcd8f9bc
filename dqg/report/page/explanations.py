"""A run's explanations, in the compact form that the example browser reads."""

from typing import Any

import numpy as np
import pandas as pd

from dqg.report.page.results import Results
from dqg.runs.names import EXPLANATIONS

Link = list[Any]  # source, target, label, and whether it runs both ways (None: unknown)
LINK = ["source", "target", "label"]


class Explanations:
    def __init__(self, run: Results) -> None:
        targets = run.table(f"{EXPLANATIONS}/targets", "of id example node probability text")
        links = run.table(
            f"{EXPLANATIONS}/links", "of example node source target label explainer weight strength"
        )
        self.targets: dict[str, pd.DataFrame] = {}
        if targets is not None and links is not None:
            self.targets = dict(
                iter(targets.sort_values("example", kind="stable").groupby("id", sort=False))
            )
            self._links, self._rows = links, links.groupby("example").indices

    def graph(self, id: str) -> dict[str, Any] | None:
        """For a run that stored no graphs: each node's text and tag, but no type or words."""
        rows = self.targets[id].query("node >= 0").drop_duplicates("node").sort_values("node")
        if rows.empty:
            return None
        nodes: list[Any] = [[row.text, None, row.tag, []] for row in rows.itertuples()]
        return {"nodes": nodes, "relevant": list(map(int, rows["relevant"])), "links": []}

    def of(self, id: str, known: list[Link]) -> dict[str, Any]:
        """`links` are those that `known` lacks. Each of the `targets` is keyed "view node", and
        has its `candidates`, as places in both lists together, and their `strengths` in
        thousandths for each explainer."""
        targets = self.targets[id]
        links = self._links.iloc[self._rows.get(targets["example"].iloc[0], [])]
        places, added = _places(links, known)
        described: dict[str, dict[str, Any]] = {}
        for row in targets.to_dict("records"):
            told = {key: row[key] for key in ("selected", "question") if pd.notna(row.get(key))}
            described[f"{row['of']} {row['node']}"] = told | {
                "probability": round(row["probability"], 4),
                "candidates": [],
                "strengths": {},
                "largest": {},
            }
        # Towards zero, so that rounding lifts no link over the threshold.
        strengths = np.trunc((1000 * links["strength"].fillna(0).to_numpy()).round(3)).astype(int)
        weights = links["weight"].fillna(0).abs().to_numpy()
        groups = links.groupby(["of", "node", "explainer"], sort=False).indices
        for (view, node, explainer), rows in sorted(groups.items(), key=lambda item: item[1][0]):
            target, rows = described[f"{view} {node}"], rows[np.argsort(places[rows])]
            target["candidates"] = places[rows].tolist()
            target["strengths"][explainer] = strengths[rows].tolist()
            target["largest"][explainer] = float(f"{weights[rows].max():.2g}")
        return {"links": added, "targets": described}


def as_links(edges: list[list[Any]]) -> list[Link]:
    """Two opposite edges with one label are one link."""
    links: dict[tuple[Any, ...], Link] = {}
    for source, target, label in edges:
        if opposite := links.get((target, source, label)):
            opposite[3] = 1
        else:
            links[source, target, label] = [source, target, label, 0]
    return list(links.values())


def _places(links: pd.DataFrame, known: list[Link]) -> tuple[np.ndarray, list[Link]]:
    """By their ends alone, as a label that training never saw has another name in the table."""
    place = {(target, source): at for at, (source, target, _, both) in enumerate(known) if both}
    place |= {(source, target): at for at, (source, target, *_) in enumerate(known)}
    rows = list(zip(*(links[column].tolist() for column in LINK), strict=True))
    added: list[Link] = []
    for source, target, label in rows:
        if (source, target) not in place:
            place[source, target] = len(known) + len(added)
            added.append([source, target, label, None])
    return np.array([place[row[:2]] for row in rows], dtype=int), added
