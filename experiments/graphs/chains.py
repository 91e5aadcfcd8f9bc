"""How well the best chain matches what HotpotQA's questions used. No model is needed.

python -m experiments.graphs.chains DATA
"""

from collections import Counter
from pathlib import Path

import numpy as np
import typer

from dqg.graphs.chains import find_chains, narrow
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.labels import is_content_word
from dqg.metrics.bootstrap import Measure, interval, resample_counts
from experiments.graphs.facts import Fact, Record, read_records
from experiments.graphs.hotpot import read_split


def share(pairs: list[tuple[int, int]]) -> str:
    """The sum of the examples' first numbers over that of their second, with its 95% interval."""
    measure = Measure(np.array(pairs), lambda sums: 100 * sums[0] / sums[1])
    low, high = interval(measure.resampled(resample_counts(len(pairs))))
    return f"{measure.score:.1f}% ({low:.1f} to {high:.1f})"


def show_recovery(name: str, records: list[Record], read: list[set[Fact]]) -> None:
    pairs = [(record.facts, found) for record, found in zip(records, read, strict=True)]
    figures: dict[str, list[tuple[int, int]]] = {
        "precision": [(len(gold & found), len(found)) for gold, found in pairs],
        "recall": [(len(gold & found), len(gold)) for gold, found in pairs],
        "all facts": [(gold <= found, 1) for gold, found in pairs],
        "paragraphs": [({p for p, _ in gold} == {p for p, _ in found}, 1) for gold, found in pairs],
    }
    print(f"  {name}: {np.mean([len(found) for found in read]):.1f} sentences")
    for figure, counts in figures.items():
        print(f"    {figure:11} {share(counts)}")


def facts(name: str, records: list[Record]) -> None:
    print(f"{name}: {len(records)} examples")
    narrowed = narrow([record.whole for record in records], context="paragraphs")
    chains = [record.facts_in(each.read) for record, each in zip(records, narrowed, strict=True)]
    show_recovery("the chain", records, chains)
    every = [record.facts_in(None) for record in records]
    show_recovery("first sentences", records, [{f for f in each if not f[1]} for each in every])
    show_recovery("everything", records, every)


def plans(data: Path) -> None:
    best, any_node, counts = [], [], Counter[int]()
    for graph in DependencyGraphBuilder().build(read_split(data, "valid")):
        chains = find_chains(graph, 5)
        counts[len(chains)] += 1
        best.append([graph.nodes[node].relevant for node in chains[0].nodes])
        worded = (n for n in graph.nodes if any(is_content_word(graph.tokens[t]) for t in n.tokens))
        any_node.append([node.relevant for node in worded if not node.in_answer])
    print(f"valid: examples by their number of chains, up to five: {dict(sorted(counts.items()))}")
    for name, labels in (("the best chain's", best), ("all that have content", any_node)):
        print(f"  relevant among {name}: {share([(sum(each), len(each)) for each in labels])}")


def main(data: Path) -> None:
    facts("paragraphs (tuned on)", read_records(data, "paragraphs"))
    facts("official, ten paragraphs (tuned on)", read_records(data, "official"))
    hub = read_records(data, "hub")
    facts("hub, two paragraphs (not tuned on)", [record.without_distractors() for record in hub])
    facts("hub, ten paragraphs (not tuned on)", hub)
    plans(data)


if __name__ == "__main__":
    typer.run(main)
