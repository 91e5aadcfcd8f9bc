import hashlib
import json
from itertools import permutations

import pytest

from dqg.data.rows import to_rows
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.example import Example, Passage

CHAIN = (
    Passage("Zero Hill is a film directed by Ivo Marsh.", "Zero Hill"),
    Passage("Ivo Marsh is a director who founded Norvia.", "Ivo Marsh"),
    Passage("Norvia is a studio in Alby.", "Norvia"),
    Passage("Alby is a town on the river Tolk.", "Alby"),
)
TIED = (
    Passage("It is a town.", "Tolk"),
    Passage("It is a town.", "Alby"),
    Passage("It is a  town.", "Alby"),
    Passage(" "),
)
CYCLE = (
    Passage("Ada Reed met Ivo Marsh."),
    Passage("Ivo Marsh met Tom Hale."),
    Passage("Tom Hale met Ada Reed."),
)


def build(passages, answer, **settings):
    examples = [Example("x", each, answer) for each in permutations(passages)]
    return examples, DependencyGraphBuilder(**settings).build(examples)


@pytest.mark.parametrize("titled", [True, False])
def test_a_passage_comes_before_the_one_whose_subject_it_names(titled):
    chain = CHAIN if titled else tuple(Passage(passage.text) for passage in CHAIN)
    for example, graph in zip(*build(chain, "Zero Hill"), strict=True):
        assert tuple(example.passages[at] for at in graph.order) == chain


def test_otherwise_the_answer_comes_last(dp_graph):
    passages = "Alby is a town.", "Tolk is a village."
    assert [dp_graph(*passages, answer=a).tokens[0] for a in ("Alby", "Tolk")] == ["Tolk", "Alby"]


@pytest.mark.parametrize("pronouns", ["edge", "replace"])
@pytest.mark.parametrize(
    ("passages", "answer"), [(CHAIN[:3], "Alby"), (TIED, "yes"), (CYCLE, "met")]
)
def test_any_order_gives_the_same_row_but_for_the_user_s_text(passages, answer, pronouns):
    examples, graphs = build(passages, answer, pronouns=pronouns)
    assert all(graph == graphs[0] for graph in graphs)
    rows = to_rows(examples, graphs)
    read = rows.drop_columns(["context", "order", "file_seed"]).to_pylist()
    assert all(row == read[0] for row in read)
    shown = [tuple(Passage(**each) for each in context) for context in rows["context"].to_pylist()]
    assert shown == [example.passages for example in examples]


def test_the_given_order_keeps_the_seed_that_stored_runs_hashed():
    examples, graphs = build(CHAIN[:2], "Alby", order="given")
    for example, row in zip(examples, to_rows(examples, graphs).to_pylist(), strict=True):
        content = json.dumps([[passage.text for passage in example.passages], "Alby"]).encode()
        stored = int.from_bytes(hashlib.blake2b(content, digest_size=7).digest())
        assert (row["order"], row["seed"], row["file_seed"]) == ([0, 1], stored, stored)
