import pytest

from dqg.data.gold_labels import gold_labels
from dqg.data.rows import to_graphs


@pytest.mark.parametrize("labels", ["question", "released"])
def test_each_example_of_a_slice_has_its_own_nodes_labels(stores, labels):
    rows = stores["valid"].take(range(8))[3:]
    expected = [
        [node.relevant if labels == "question" else node.relevant_released for node in graph.nodes]
        for graph in to_graphs(rows)
    ]
    assert gold_labels(rows, labels) == expected == gold_labels(stores["valid"].table[3:8], labels)
