"""How often pronouns are resolved rightly and wrongly on GAP's development set.

python -m experiments.graphs.gap DATA [--half tuning]

The rules were tuned on the rows with odd numbers; those with even numbers are held out.
"""

import csv
from collections import Counter
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import typer
from scipy.stats import binomtest

from dqg.graphs.labels import is_content_word
from dqg.graphs.markup import visible_before
from dqg.graphs.parse import Parse
from dqg.graphs.pipeline import parse_texts
from dqg.graphs.pronouns import resolve_pronouns
from dqg.graphs.titles import read_title
from dqg.graphs.words import read_words

FILE = "pronouns/gap-development.tsv"

Row = dict[str, str]


def read_half(data: Path, half: str) -> list[Row]:
    """The rows in which one of the two candidates is right: the others have no gold name."""
    with (data / FILE).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    chosen = rows[::2] if half == "tuning" else rows[1::2]
    return [row for row in chosen if "TRUE" in (row["A-coref"], row["B-coref"])]


def outcome(row: Row, parse: Parse, titled: bool) -> str:
    """It is right if the name shares more words with the gold name than with the other one."""
    page = unquote(row["URL"].partition("/wiki/")[2]).replace("_", " ")
    title = read_title(page if titled else None, parse)
    offset, pronoun = visible_before(row["Text"])[int(row["Pronoun-offset"])], 0
    while (offset := offset - len(parse.words[pronoun])) >= 0:
        pronoun += 1
    referent = resolve_pronouns(parse, title and title.referent()).get(pronoun)
    if referent is None:
        return "unresolved"
    gold, other = (
        {word.lower() for word in read_words(row[key]) if is_content_word(word)}
        for key in ("AB" if row["A-coref"] == "TRUE" else "BA")
    )
    name = set(referent.content())
    return "right" if name == gold or len(name & gold) > len(name & other) else "wrong"


def outcomes(rows: list[Row], parses: list[Parse], titled: bool) -> Counter[str]:
    return Counter(outcome(row, parse, titled) for row, parse in zip(rows, parses, strict=True))


def main(data: Path, half: Literal["tuning", "held-out"] = "held-out") -> None:
    rows = read_half(data, half)
    parses = list(parse_texts([row["Text"] for row in rows], "en_core_web_sm"))
    for titled in (True, False):
        counts = outcomes(rows, parses, titled)
        print(f"{len(rows)} pronouns, {'with' if titled else 'without'} titles")
        for name in ("right", "wrong", "unresolved"):
            low, high = binomtest(counts[name], len(rows)).proportion_ci(method="wilson")
            print(f"  {name:10} {counts[name] / len(rows):6.1%} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    typer.run(main)
