"""One target's explanation, which can draw itself."""

import io
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from dqg.analysis.explaining import TARGET, Explained, link_table
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.links import Links
from dqg.analysis.targets import QUESTION
from dqg.data.rows import to_examples, to_graphs
from dqg.errors import DqgError
from dqg.files import replacing
from dqg.graphs.chains import word_spans
from dqg.graphs.example import Example, Excerpt
from dqg.graphs.graph import SemanticGraph

WORD_COLUMNS = ["position", "word", "weight"]
LINK_COLUMNS = {"source": int, "target": int, "label": str, "weight": float, "strength": float}


@dataclass
class Explanation:
    explainer: str
    word_explainer: str
    # Of the node's predicted class, or per word of the question or span. With `rather_than`, that
    # of the question over the sum of both questions'.
    probability: float
    graph_effect: float  # the fall in that probability with no edges at all
    graph: SemanticGraph = field(repr=False)
    links: pd.DataFrame = field(repr=False)  # most supportive first; no weight if out of reach
    # In reading order. `passage`, `start` and `end` say where each word stands in the context as
    # it was given, and are missing for the words of a title.
    words: pd.DataFrame = field(repr=False)
    sources: pd.DataFrame = field(repr=False)  # of each generated word; empty for a node
    node: int | None = None
    selected: bool | None = None
    question: str | None = None
    span: str | None = None
    rather_than: str | None = None
    # The sentences that the model read of a long context, or None if it read all of it.
    read: tuple[Excerpt, ...] | None = field(default=None, repr=False)

    @classmethod
    def from_tables(
        cls,
        explained: Explained,
        target: pd.Series,
        explainer: str,
        word_explainer: str,
        rows: pa.RecordBatch,
        frozen: FrozenModel,
    ) -> "Explanation":
        """`target` is a row of `explained.targets`, and `rows` are the explained examples."""

        def own(table: pd.DataFrame, columns: list[str], **values: object) -> pd.DataFrame:
            wanted = target[TARGET].to_dict() | values
            table = table.reindex(columns=[*wanted, *columns])
            return table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)][columns]

        row = rows.slice(target["example"], 1)
        (graph,), (example,) = to_graphs(row), to_examples(row)
        weights = own(explained.links, list(LINK_COLUMNS), explainer=explainer)
        links = _every_link(frozen, row).merge(weights.astype(LINK_COLUMNS), how="left")
        links = links.sort_values("weight", ascending=False, ignore_index=True)
        for end in ("source", "target"):
            links[f"{end}_text"] = [graph.text(graph.nodes[node]) for node in links[end]]
        words = own(explained.words, WORD_COLUMNS, explainer=word_explainer).reset_index(drop=True)
        words = words.join(_word_offsets(example, graph), on="position")
        figures = float(target["probability"]), float(target["graph_effect"])
        common = explainer, word_explainer, *figures, graph, links, words
        if target["node"] != QUESTION:
            node, selected = int(target["node"]), bool(target["selected"])
            return cls(*common, pd.DataFrame(), node=node, selected=selected, read=example.read)
        if len(sources := explained.sources):
            sources = sources[sources["example"] == target["example"]].drop(columns="example")
        sources = sources.reset_index(drop=True)
        return cls(*common, sources, question=target["question"], read=example.read)

    @property
    def title(self) -> str:
        probability, without_edges = self.probability, self.probability - self.graph_effect
        if self.node is not None:
            text = self.graph.text(self.graph.nodes[self.node])
            asked = f"Why is “{text}” {'selected' if self.selected else 'not selected'}?"
            measure = "Probability of selection"
            if not self.selected:
                probability, without_edges = 1 - probability, 1 - without_edges
        elif self.rather_than:
            asked = f"Why ask “{self.question}” rather than “{self.rather_than}”"
            measure = "The first one's share of their probability per word"
        else:
            part = f"“{self.span}” in " if self.span else ""
            asked, measure = f"Why {part or 'ask '}“{self.question}”", "Probability per word"
        figures = f"{probability:.3f}; with no edges at all, {without_edges:.3f}"
        note = "\nThe context is long, and the model read only these sentences." * bool(self.read)
        return f"{asked}\n{measure}: {figures}{note}"

    def save(self, path: str | Path, *more: str | Path) -> None:
        """Each name's suffix picks its format: .svg, .png or .pdf."""
        paths = [Path(each) for each in (path, *more)]
        kinds = [each.suffix.removeprefix(".").lower() for each in paths]
        for path, kind in zip(paths, kinds, strict=True):
            if kind not in ("svg", "png", "pdf"):
                raise DqgError(f"{path}: a picture's name ends in .svg, .png or .pdf")
        for path, picture in zip(paths, self._render(kinds), strict=True):
            with replacing(path) as scratch:
                scratch.write_bytes(picture)

    def _repr_svg_(self) -> str:
        return self._render(["svg"])[0].decode()

    def _render(self, kinds: list[str]) -> list[bytes]:
        import matplotlib  # Only pictures need it, and it takes half a second.

        from dqg.report.picture import Weights, draw

        weights = Weights(self.links, self.explainer), Weights(self.words, self.word_explainer)
        figure = draw(self.graph, *weights, self.sources, self.node, self.title)
        outputs = [io.BytesIO() for _ in kinds]
        with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # An SVG's viewer has the font.
            for output, kind in zip(outputs, kinds, strict=True):
                figure.savefig(output, format=kind, dpi=130)
        return [output.getvalue() for output in outputs]


def _word_offsets(example: Example, graph: SemanticGraph) -> pd.DataFrame:
    spans = [span[:3] if span else (None,) * 3 for span in word_spans(example, graph)]
    return pd.DataFrame(spans, columns=["passage", "start", "end"], dtype="Int64")


def _every_link(frozen: FrozenModel, row: pa.RecordBatch) -> pd.DataFrame:
    """All links that the model reads, whether or not the explainer gave them a weight."""
    graphs = frozen.collate(row).graphs
    every = Links.of(graphs)
    links = link_table(graphs, every, frozen).assign(both_ways=every.edges.numpy() > 1)
    return links[:0] if frozen.why_no_edges else links
