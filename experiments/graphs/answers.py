"""How many of a file's answers are found, flagged on a node, and rewritten by `pronouns=replace`.

python -m experiments.graphs.answers FILE [--graph srl]
"""

from collections import Counter
from pathlib import Path

import typer

from dqg.data.sources import Files
from dqg.graphs.example import Example
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.kinds import make_builder
from dqg.graphs.labels import is_content_word, is_yes_or_no


def faults(written: SemanticGraph, replaced: SemanticGraph) -> dict[str, bool]:
    """`written` is an example's graph under `edge`, and `replaced` under `replace`."""
    answer = "".join(written.answer_tokens)
    in_nodes = {at for node in written.nodes for at in node.tokens}
    flagged = {at for node in written.nodes if node.in_answer for at in node.tokens}
    content = {at for at, word in enumerate(written.tokens) if is_content_word(word)}
    text = "".join(
        w for w, title in zip(written.tokens, written.title_mask, strict=True) if not title
    )
    return {
        "not found": not any(written.answer_mask) and not is_yes_or_no(written.answer_tokens),
        "marked, but in no flagged node": any(written.answer_mask[at] for at in content - flagged),
        "with a content word in no node": not content <= in_nodes,
        "rewritten": text.count(answer) > "".join(replaced.tokens).count(answer) == 0,
    }


def main(file: Path, graph: str = "dp") -> None:
    examples = [item for item in Files(test=file).examples("test") if isinstance(item, Example)]
    written = make_builder(graph, pronouns="edge").build(examples)
    replaced = make_builder(graph, pronouns="replace").build(examples)
    counts: Counter[str] = Counter()
    for pair in zip(written, replaced, strict=True):
        counts.update(faults(*pair))
    for name, count in counts.items():
        print(f"{name}: {count:d} of {len(examples):,}")


if __name__ == "__main__":
    typer.run(main)
