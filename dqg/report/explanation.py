"""One target's explanation, which can draw itself."""

import io
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from dqg.analysis.explainers import find_explainer
from dqg.analysis.explaining import TARGET, Explained, link_table
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.links import Links
from dqg.analysis.targets import QUESTION
from dqg.data.rows import to_graphs
from dqg.errors import DqgError
from dqg.files import replacing
from dqg.graphs.graph import SemanticGraph


@dataclass
class Explanation:
    explainer: str
    probability: float  # of the node's predicted class, or per word of the question or span
    graph: SemanticGraph = field(repr=False)
    links: pd.DataFrame = field(repr=False)  # most supportive first; no weight if out of reach
    node: int | None = None
    selected: bool | None = None
    question: str | None = None
    span: str | None = None

    @classmethod
    def from_tables(
        cls,
        explained: Explained,
        target: pd.Series,
        explainer: str,
        rows: pa.RecordBatch,
        frozen: FrozenModel,
    ) -> "Explanation":
        """`target` is a row of `explained.targets`, and `rows` are the explained examples."""
        row = rows.slice(target["example"], 1)
        graph, graphs = to_graphs(row)[0], frozen.collate(row).graphs
        every = Links.of(graphs)
        links = link_table(graphs, every, frozen).assign(both_ways=every.edges.numpy() > 1)
        weights = explained.links[(explained.links[TARGET] == target[TARGET]).all(axis=1)]
        weights = weights[weights["explainer"] == explainer].drop(columns=[*TARGET, "explainer"])
        links = links.merge(weights, how="left")
        links = links.sort_values("weight", ascending=False, ignore_index=True)
        for end in ("source", "target"):
            links[f"{end}_text"] = [graph.text(graph.nodes[node]) for node in links[end]]
        common = explainer, float(target["probability"]), graph, links
        if target["node"] == QUESTION:
            return cls(*common, question=target["question"])
        return cls(*common, node=int(target["node"]), selected=bool(target["selected"]))

    @property
    def title(self) -> str:
        if self.node is not None:
            text = self.graph.text(self.graph.nodes[self.node])
            asked = f"Why is “{text}” {'selected' if self.selected else 'not selected'}?"
        else:
            part = f"“{self.span}” in " if self.span else ""
            asked = f"Why {part or 'ask '}“{self.question}”"
        return f"{asked}\n{self.explainer}; probability {self.probability:.2f}"

    def save(self, path: str | Path) -> None:
        """The suffix picks the format: .svg, .png or .pdf."""
        kind = Path(path).suffix.removeprefix(".").lower()
        if kind not in ("svg", "png", "pdf"):
            raise DqgError(f"{path}: a picture's name ends in .svg, .png or .pdf")
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(self._render(kind))

    def _repr_svg_(self) -> str:
        return self._render("svg").decode()

    def _render(self, kind: str) -> bytes:
        import matplotlib  # Only pictures need it, and it takes half a second.

        from dqg.report.picture import draw

        masks = find_explainer(self.explainer).gives_masks
        scale = "mask" if masks else "weight over the largest; negative counts against"
        figure, output = draw(self.graph, self.links, self.node, self.title, scale), io.BytesIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # An SVG's viewer has the font.
            figure.savefig(output, format=kind, dpi=130)
        return output.getvalue()
