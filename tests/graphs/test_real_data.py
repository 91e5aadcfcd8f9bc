"""The builders on public data, from the folder that DQG_DATA names."""

import pytest

from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.pipeline import parse_texts
from experiments.graphs import gap, role_f1
from experiments.graphs.hotpot import read_split
from experiments.graphs.means import means, shares

pytestmark = pytest.mark.slow

# Means per example: in the paper, and by SG-DQG's rules on the same examples.
PUBLISHED = {
    "nodes": (25.0, 22.6),
    "pobj": (7.8, 7.3),
    "SIMILAR": (3.7, 3.3),
    "nsubj": (2.9, 3.0),
    "cop": (2.3, 2.1),
    "partmod": (1.3, 0.8),
    "dobj": (1.2, 1.2),
    "conj": (1.1, 1.8),
}


def test_dependency_graphs_resemble_the_published_ones(real_data):
    graphs = DependencyGraphBuilder(pronouns="replace").build(read_split(real_data, "valid"))
    measured = means(graphs)
    for name, published in PUBLISHED.items():
        assert 0.8 * min(published) <= measured[name] <= 1.2 * max(published), name
    assert shares(graphs)["relevant (question)"] == pytest.approx(0.2, abs=0.03)
    assert shares(graphs)["relevant (released)"] == pytest.approx(0.3, abs=0.03)


def test_derived_roles_on_the_held_out_documents(real_data):
    results = role_f1.label_file(real_data / role_f1.FILE, "en_core_web_sm")
    pairs = [(gold.roles, ours) for gold, ours in results if gold.document % 2]
    for prefix, least in {"ARG0": 75, "ARG1": 75, "": 65}.items():
        assert role_f1.score(pairs, prefix).f1 >= least, prefix


def test_pronouns_on_gap_s_tuning_half(real_data):
    rows = gap.read_half(real_data, "tuning")
    parses = list(parse_texts([row["Text"] for row in rows], "en_core_web_sm"))
    for titled in (True, False):
        counts = gap.outcomes(rows, parses, titled)
        assert counts["right"] >= 0.35 * len(rows)
        assert counts["wrong"] <= 0.15 * len(rows)
