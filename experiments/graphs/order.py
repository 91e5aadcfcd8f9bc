"""How often `graph.order=chain` finds the order in which a question's writer used the passages.

python -m experiments.graphs.order DATA
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import mean

import typer

from dqg.data.readers import ReadOptions, read_examples
from dqg.graphs.example import Example
from dqg.graphs.labels import is_yes_or_no
from dqg.graphs.ordering import chain_order, summarise
from dqg.graphs.parse import Parse
from dqg.graphs.pipeline import parse_texts
from dqg.graphs.titles import read_title
from dqg.graphs.words import read_words
from experiments.graphs.hotpot import read_split

UNTITLED_ROWS = 3000


def parsed(examples: list[Example]) -> Iterator[tuple[Example, list[Parse]]]:
    parses = parse_texts((p.text for e in examples for p in e.passages), "en_core_web_sm")
    return ((example, list(islice(parses, len(example.passages)))) for example in examples)


def orders(example: Example, parses: Sequence[Parse], titled: bool) -> dict[str, list[int]]:
    """By `chain`, and by a simpler rule: a passage with all words of another's subject goes
    first, and otherwise the one with the answer last."""
    answer = read_words(example.answer)
    pairs = zip(example.passages, parses, strict=True)
    titles = [read_title(passage.title if titled else None, parse) for passage, parse in pairs]
    found = [summarise(parse, title, answer) for parse, title in zip(parses, titles, strict=True)]

    def rank(at: int) -> tuple[int, bool, list[str]]:
        others = (other.subject for other in found if other is not found[at] and other.subject)
        named = sum(subject <= found[at].words for subject in others)
        return -named, found[at].has_answer, parses[at].words

    chain = chain_order(example.passages, parses, titles, answer)
    return {"chain": chain, "simpler rule": sorted(chain, key=rank)}


def agreement(rows: list[tuple[Example, list[Parse]]], titled: bool) -> dict[str, list[bool]]:
    results = defaultdict(list)
    for example, parses in rows:
        kinds = ["all"]
        kinds += ["yes or no"] * is_yes_or_no(read_words(example.answer))
        kinds += ["over two passages"] * (len(parses) > 2)
        for rule, order in orders(example, parses, titled).items():
            for kind in kinds:
                results[f"{kind}, {rule}"].append(order == sorted(order))
    return results


def among_ten_paragraphs(file: Path) -> dict[str, list[bool]]:
    """Whether the two gold paragraphs come in the order of the supporting facts."""
    items = read_examples(file, ReadOptions(context="paragraphs"))
    examples = [item for item in items if isinstance(item, Example)]
    results = defaultdict(list)
    for record, row in zip(json.loads(file.read_bytes()), parsed(examples), strict=True):
        gold = list(dict.fromkeys(title for title, _ in record["supporting_facts"]))
        for rule, order in orders(*row, titled=True).items():
            read = [row[0].passages[at].title for at in order]
            agrees = [title for title in read if title in gold] == gold
            for kind in ("all", record["type"]):
                results[f"{kind}, {rule}"].append(agrees)
    return results


def show(name: str, results: dict[str, list[bool]]) -> None:
    print(name)
    for key, agrees in sorted(results.items()):
        print(f"  {key:32} {mean(agrees):6.1%} of {len(agrees):,}")


def main(data: Path) -> None:
    train = read_split(data, "train")
    sets = {
        "valid": read_split(data, "valid"),
        "train, titled rows": [each for each in train if each.passages[0].title],
        "train, untitled rows": [e for e in train if not e.passages[0].title][:UNTITLED_ROWS],
    }
    for name, examples in sets.items():
        rows = list(parsed([example for example in examples if len(example.passages) > 1]))
        show(name, agreement(rows, titled=True))
        if examples[0].passages[0].title:
            show(f"{name}, titles hidden", agreement(rows, titled=False))
    show("ten paragraphs", among_ten_paragraphs(data / "formats" / "hotpot_official.json"))


if __name__ == "__main__":
    typer.run(main)
