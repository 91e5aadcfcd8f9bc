"""Labelled F1 of the derived roles, on head words, against the English Universal Proposition Bank.

    python -m experiments.graphs.role_f1 DATA

The labeller sees only the words: tags, parses and predicates are our own. Every role of a gold
predicate tagged `VB*` is to be found, and every role that we give to any other word is an error.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import typer
from spacy.tokens import Doc

from dqg.graphs.labeller import label_roles
from dqg.graphs.parse import Parse
from dqg.graphs.pipeline import load_pipeline, parse_docs

FILE = "srl/en_ewt-up-dev.conllu"
WORD, PENN_TAG, MISC, SENSE, FIRST_ROLE = 1, 4, 9, 10, 11  # columns
ROLE_GROUPS = ("ARG0", "ARG1", "ARG2", "ARGM", "")  # by prefix

Triple = tuple[int, int, str]  # predicate, head word of the argument, role


class Sentence(NamedTuple):
    document: int
    words: list[str]
    spaces: list[bool]
    roles: set[Triple]


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float
    gold_roles: int


def read_sentences(file: Path) -> Iterator[Sentence]:
    """The sentences that have been annotated; the file marks a few that have not."""
    document = -1
    for block in file.read_text("utf-8").strip().split("\n\n"):
        document += "# newdoc" in block
        if "# propbank = no-up" in block:
            continue
        rows = [line.split("\t") for line in block.split("\n") if line.split("\t")[0].isdigit()]
        predicates = [token for token, row in enumerate(rows) if row[SENSE] not in ("_", "")]
        roles = {
            (predicate, token, row[column])
            for column, predicate in enumerate(predicates, FIRST_ROLE)
            for token, row in enumerate(rows)
            if rows[predicate][PENN_TAG].startswith("VB") and row[column] not in ("_", "V")
        }
        spaces = ["SpaceAfter=No" not in row[MISC] for row in rows]
        yield Sentence(document, [row[WORD] for row in rows], spaces, roles)


def predicted_roles(parse: Parse) -> set[Triple]:
    return {
        (verb, content_head(parse, role.head), role.label)
        for verb, roles in label_roles(parse).items()
        for role in roles
    }


def content_head(parse: Parse, token: int) -> int:
    """The word that Universal Dependencies would take for the head of this token's phrase."""
    while True:
        below = parse.child(token, "pobj", "pcomp")
        if below is None and parse.tags[token] == "IN":
            below = parse.child(token, "prep")  # "out of Oslo"
        if parse.lemmas[token] == "be" and parse.child(token, "expl") is None:
            below = parse.child(token, "attr", "acomp")
            below = parse.child(token, "prep") if below is None else below
        if below is None:
            break
        token = below
    while token > 0 and parse.entities[token] == "PERSON" and parse.labels[token - 1] == "compound":
        token -= 1  # a person's name is headed by its first word
    return token


def label_file(file: Path, parser: str) -> list[tuple[Sentence, set[Triple]]]:
    sentences = list(read_sentences(file))
    pipeline = load_pipeline(parser, True)
    docs = (Doc(pipeline.vocab, sentence.words, sentence.spaces) for sentence in sentences)
    return list(zip(sentences, map(predicted_roles, parse_docs(docs, pipeline)), strict=True))


def score(pairs: list[tuple[set[Triple], set[Triple]]], prefix: str) -> Score:
    """Over the roles that begin with `prefix`, from each sentence's gold roles and ours."""

    def count(sets: Iterator[set[Triple]]) -> int:
        return sum(role.startswith(prefix) for triples in sets for _, _, role in triples)

    right = count(gold & ours for gold, ours in pairs)
    wanted, given = count(gold for gold, _ in pairs), count(ours for _, ours in pairs)
    return Score(100 * right / given, 100 * right / wanted, 200 * right / (given + wanted), wanted)


def main(data: Path, parser: str = "en_core_web_sm") -> None:
    results = label_file(data / FILE, parser)
    # The rules were developed on the even-numbered documents.
    for name, parities in {"development": (0,), "held out": (1,), "whole": (0, 1)}.items():
        pairs = [(gold.roles, ours) for gold, ours in results if gold.document % 2 in parities]
        print(f"{name}: {len(pairs)} sentences")
        for prefix in ROLE_GROUPS:
            precision, recall, f1, wanted = score(pairs, prefix)
            print(
                f"  {prefix or 'all':5} P {precision:.1f}  R {recall:.1f}  F1 {f1:.1f}  of {wanted}"
            )


if __name__ == "__main__":
    typer.run(main)
