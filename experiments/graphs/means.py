"""Nodes and edges per example, and the shares of relevant nodes and of resolved pronouns.

python -m experiments.graphs.means DATA [--graph srl] [--split train] [--pronouns replace]
"""

from collections import Counter
from pathlib import Path

import typer

from dqg.graphs.builder import Pronouns
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.kinds import make_builder
from experiments.graphs.hotpot import read_split


def means(graphs: list[SemanticGraph]) -> dict[str, float]:
    """Per example: nodes, then edges by label, the commonest first."""
    counts = Counter(edge.label for graph in graphs for edge in graph.edges)
    totals = {"nodes": sum(len(graph.nodes) for graph in graphs), **dict(counts.most_common())}
    return {name: total / len(graphs) for name, total in totals.items()}


def shares(graphs: list[SemanticGraph]) -> dict[str, float]:
    nodes = [node for graph in graphs for node in graph.nodes]
    pronouns = sum(graph.pronouns for graph in graphs)
    return {
        "relevant (question)": sum(node.relevant for node in nodes) / len(nodes),
        "relevant (released)": sum(node.relevant_released for node in nodes) / len(nodes),
        "pronouns resolved": sum(graph.pronouns_resolved for graph in graphs) / pronouns,
    }


def main(
    data: Path,
    graph: str = "dp",
    split: str = "valid",
    parser: str | None = None,
    pronouns: Pronouns = "edge",
) -> None:
    graphs = make_builder(graph, parser, pronouns).build(read_split(data, split))
    for name, mean in means(graphs).items():
        print(f"{name:20} {mean:6.2f}")
    for name, share in shares(graphs).items():
        print(f"{name:20} {share:6.1%}")


if __name__ == "__main__":
    typer.run(main)
