"""Table 11 and Figures 2, 5 and 6. They quote the data, so they stay beside the runs."""

from pathlib import Path

import pandas as pd

from dqg.data.rows import to_graphs
from dqg.graphs.graph import SemanticGraph
from dqg.report.explanation import Explanation
from experiments.paper import published
from experiments.paper.formats import write_formats
from experiments.paper.runs import Run, Runs
from experiments.paper.table import Row, Table
from experiments.paper.untrained import graphs_of

SHORT_EXAMPLES = 3
DRAWN_ARM, FIGURES = "parsed-released", (2, 5, 6)  # the paper's labels, presumably


def write_examples(runs: Runs, folder: Path) -> None:
    write_formats(table_11(runs), folder)
    if DRAWN_ARM in runs:
        for number, explanation in zip(FIGURES, subgraphs(runs[DRAWN_ARM][0]), strict=False):
            for kind in ("pdf", "png"):
                explanation.save(folder / f"figure{number}.{kind}")


def table_11(runs: Runs) -> Table:
    predictions = {arm: runs[arm][0].predictions for arm in published.TABLE_11 if arm in runs}
    examples = next(iter(predictions.values()), {})
    passages = {id: _titled(line["context"]) for id, line in examples.items()}
    rows: list[Row] = []
    for id in sorted(passages, key=lambda id: len(passages[id]))[:SHORT_EXAMPLES]:
        given = {"answer": examples[id]["answer"], "gold": examples[id]["question"]}
        texts = {"passages": passages[id], **given} | dict.fromkeys(published.TABLE_11, "not run")
        texts |= {arm: lines[id]["prediction"] for arm, lines in predictions.items()}
        rows += [{"example": id, "of": of, "text": text} for of, text in texts.items()]
    rows += [{"example": "published", "of": a, "text": t} for a, t in published.TABLE_11.items()]
    caption = "Table 11. The first seed's questions for the shortest test passages."
    return Table("table11", caption, rows)


def _titled(passages: list[dict]) -> str:
    """A question may name a title, which the model reads in place of a pronoun."""
    return " ".join(
        f"({p['title']}) {p['text']}" if p.get("title") else p["text"] for p in passages
    )


def subgraphs(run: Run) -> list[Explanation]:
    """As in the paper, GNNExplainer's masks on the stand-in, for relevant nodes taken at random."""
    targets = run.rows("explanations/targets", of="stand_in", relevant=True)
    targets = targets.sample(frac=1, random_state=0).drop_duplicates("id").head(len(FIGURES))
    graphs = {
        id: graph
        for rows in graphs_of(run, "test")
        for id, graph in zip(rows["id"].to_pylist(), to_graphs(rows), strict=True)
    }
    explanations = []
    for target in targets.to_dict("records"):
        where = {"example": target["example"], "node": target["node"], "explainer": "gnnexplainer"}
        masks = run.rows("explanations/links", of="stand_in", **where)
        graph = graphs[target["id"]]
        explanations.append(
            Explanation(
                explainer="gnnexplainer",
                word_explainer="",
                probability=target["probability"],
                graph_effect=target["graph_effect"],
                graph=graph,
                links=_links(graph, masks),
                words=pd.DataFrame(),  # The stand-in reads no words.
                sources=pd.DataFrame(),
                node=target["node"],
                selected=target["selected"],
            )
        )
    return explanations


def _links(graph: SemanticGraph, masks: pd.DataFrame) -> pd.DataFrame:
    """Every link of the graph once. Those out of the target's reach have no weight."""
    edges = {(edge.source, edge.target, edge.label) for edge in graph.edges}
    weights = masks.set_index(["source", "target", "label"])["weight"].to_dict()
    links = []
    for source, target, label in sorted(edges):
        back = target, source, label
        if back not in edges or source < target:
            weight = weights.get((source, target, label), weights.get(back))
            links.append((source, target, label, back in edges, weight))
    columns = ["source", "target", "label", "both_ways", "weight"]
    return pd.DataFrame(links, columns=columns).astype({"weight": float})
