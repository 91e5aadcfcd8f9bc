import pytest

from dqg.data.describing import describe
from dqg.data.rows import to_rows
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.example import Example, Passage

PASSAGES = (Passage("She founded Norvia in Oslo.", "Ada Reed"),)


@pytest.fixture
def store(tmp_path):
    def make(*answers, graph=None):
        examples = [Example(f"q{n}", PASSAGES, a, "Why?", graph) for n, a in enumerate(answers)]
        rows = to_rows(examples, DependencyGraphBuilder().build(examples))
        path = tmp_path / f"{'-'.join(answers)}.arrow"
        GraphStore.write(path, [rows[:1], rows[1:]])
        return GraphStore(path)

    return make


def test_absent_answers_are_listed_but_verdicts_are_not(store, caplog):
    data = store("Oslo", "yes", "Rome", "No.", "both", "Ada Reed")
    assert describe({"train": data, "valid": data})["train"]["answers_not_found"] == ["q2: 'Rome'"]
    assert "train: 1 answers are not in their passages\n  q2: 'Rome'" in caplog.text


def test_training_stops_if_most_answers_of_a_split_are_absent(store):
    bad = store("Oslo", "Rome", "Paris")
    with pytest.raises(DqgError, match="valid: 2 of 3 answers are not in their passages"):
        describe({"train": store("Oslo", "Rome"), "valid": bad})
    assert len(describe({"test": bad})["test"]["answers_not_found"]) == 2


def test_a_file_s_own_graphs_are_said_to_keep_its_order(store, caplog):
    (graph,) = DependencyGraphBuilder().build([Example("x", PASSAGES, "Oslo")])
    describe({"test": store("Oslo", "Oslo", graph=graph)})
    assert "2 examples bring their own graph" in caplog.text
