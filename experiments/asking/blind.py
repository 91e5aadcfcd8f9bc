"""A sheet on which questions are labelled without knowing which were kept, and its scores.

    dqg ask RUN FOLDER --no-filter > news.jsonl        # once for each corpus
    python -m experiments.asking.blind sheet items.jsonl key.json news.jsonl wiki.jsonl
    python -m experiments.asking.blind score key.json labels.jsonl

A line of labels.jsonl has an item's `number`, and true or false for each of CRITERIA.
"""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer
from scipy.stats import binomtest

from dqg.errors import DqgError

# A question is usable if it meets all four.
CRITERIA = ("fluent", "true_to_passages", "right_answer", "needs_both")

Row = dict[str, Any]
app = typer.Typer(add_completion=False, help=__doc__, rich_markup_mode=None)


@app.command()
def sheet(
    items: Path, key: Path, outputs: list[Path], kept: int = 50, unfiltered: int = 25, seed: int = 0
) -> None:
    """Draw from each output `kept` kept questions, and `unfiltered` from all of its questions."""
    generator = random.Random(seed)
    drawn = []
    for path in outputs:
        records = _read(path)
        passed = [at for at, record in enumerate(records) if not record["reasons"]]
        if len(passed) < kept or len(records) < unfiltered:
            raise DqgError(f"{path} has {len(passed)} kept questions of {len(records)}: too few")
        samples = {
            "kept": generator.sample(passed, kept),
            "unfiltered": generator.sample(range(len(records)), unfiltered),
        }
        # A question that is in both samples is shown once, and counts in both.
        for at in sorted({*samples["kept"], *samples["unfiltered"]}):
            names = [name for name, sample in samples.items() if at in sample]
            drawn.append(records[at] | {"corpus": path.stem, "samples": names})
    generator.shuffle(drawn)
    numbered = [record | {"number": number} for number, record in enumerate(drawn, 1)]
    lines = (json.dumps(_shown(record), ensure_ascii=False) + "\n" for record in numbered)
    items.write_text("".join(lines), "utf-8")
    key.write_text(json.dumps(numbered), "utf-8")


@app.command()
def score(key: Path, labels: Path) -> None:
    """Print the usable shares with their 95% Wilson intervals."""
    for name, rows in groups(json.loads(key.read_text("utf-8")), _read(labels)):
        usable = sum(all(row[criterion] for criterion in CRITERIA) for row in rows)
        low, high = binomtest(usable, len(rows)).proportion_ci(method="wilson")
        failures = ", ".join(f"{each} {sum(not row[each] for row in rows)}" for each in CRITERIA)
        share = f"{usable} of {len(rows)}, {usable / len(rows):.0%} ({low:.0%} to {high:.0%})"
        print(f"{name}: {share}; fail {failures}")


def groups(key: list[Row], labels: Iterable[Row]) -> Iterator[tuple[str, list[Row]]]:
    """The labels of each sample: overall, by corpus, and by whether the bridge is a year."""
    by_number = {label["number"]: label for label in labels}
    if missing := [item["number"] for item in key if item["number"] not in by_number]:
        raise DqgError(f"{len(missing)} items have no label, such as number {missing[0]}")
    grouped: dict[str, list[Row]] = {}
    for item in key:
        bridge = "through a year" if item["bridge"].isdigit() else "through a name"
        for sample in item["samples"]:
            for name in (sample, f"{sample}, {item['corpus']}", f"{sample}, {bridge}"):
                grouped.setdefault(name, []).append(by_number[item["number"]])
    yield from sorted(grouped.items())


def _shown(record: Row) -> Row:
    passages = [{"title": each["title"], "text": each["text"]} for each in record["context"]]
    asked = {"question": record["question"], "answer": record["answer"]}
    return {"number": record["number"], "passages": passages, **asked}


def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


if __name__ == "__main__":
    app()
