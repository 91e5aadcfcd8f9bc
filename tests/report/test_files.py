import csv
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from dqg.errors import DqgError
from dqg.graphs.graph import Node, SemanticGraph
from dqg.report.explanation import Explanation
from dqg.report.picture import Weights, draw
from dqg.report.tables import write_table

HOSTILE = ["$5 or $\\frac{", "<script>a & b</script>", "=cmd|' /C calc'!A0", "bell\x07", "東京"]
LINK_COLUMNS = ["source", "target", "label", "both_ways", "weight"]


def graph_of(phrases, per_sentence=3):
    size = len(phrases)
    return SemanticGraph(
        tokens=phrases,
        spaces=[True] * size,
        tags=["NN"] * size,
        entities=["O"] * size,
        sentences=[position // per_sentence for position in range(size)],
        passages=[0] * size,
        answer_mask=[False] * size,
        nodes=[Node([position], "argument", "NN", position == 1) for position in range(size)],
        edges=[],
        answer_tokens=[],
        question_tokens=[],
    )


@pytest.fixture
def explanation():
    links = [(0, 1, "$a$", False, -1.0), (1, 4, "<b>", True, np.nan)]
    table = pd.DataFrame(links, columns=LINK_COLUMNS)
    words = pd.DataFrame({"position": range(len(HOSTILE)), "word": HOSTILE, "weight": 0.01})
    tables = graph_of(HOSTILE), table, words, pd.DataFrame()
    return Explanation("deletion", "occlusion", 0.5, 0.1, *tables, node=0, selected=True)


def test_hostile_text_stays_text_in_a_picture(explanation):
    picture = ElementTree.fromstring(explanation._repr_svg_())
    texts = {element.text for element in picture.findall(".//{*}text")}
    assert texts >= {*HOSTILE[:3], "bell\ufffd", "東京", "$a$", "<b>"}
    assert f"Why is “{HOSTILE[0]}” selected?" in texts
    assert not picture.findall(".//{*}script")


def test_the_suffix_picks_the_format(explanation, tmp_path):
    for suffix, start in {"png": b"\x89PNG", "pdf": b"%PDF"}.items():
        explanation.save(tmp_path / f"why.{suffix}")
        assert (tmp_path / f"why.{suffix}").read_bytes().startswith(start)
    with pytest.raises(DqgError, match=r"\.svg, \.png or \.pdf"):
        explanation.save(tmp_path / "why")


def test_no_texts_overlap_in_a_graph_of_forty_nodes():
    phrases = ["a rather long phrase " * (1 + number % 4) for number in range(40)]
    links = [(n, n - n % 10, "nsubjpass", False, 0.5) for n in range(40) if n % 10]
    links += [(n, n + 11, "SIMILAR", True, 1.0) for n in range(0, 28, 5)]
    table = pd.DataFrame(links, columns=LINK_COLUMNS)
    weights = Weights(table, "gnnexplainer"), Weights(pd.DataFrame(), "occlusion")
    figure = draw(graph_of(phrases, per_sentence=10), *weights, pd.DataFrame(), 3, "Why? " * 40)
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_a_table_holds_no_formula_and_keeps_its_numbers(tmp_path):
    texts = ["=1+1", "+a", "-a", "@a", "\ra", "a=b", 'two\nlines, "quoted"', None]
    write_table(tmp_path / "table.csv", pd.DataFrame({"text": texts, "number": -1.5}))
    with (tmp_path / "table.csv").open(newline="") as lines:
        read = list(csv.DictReader(lines))
    assert [row["text"] for row in read] == [*(f"'{text}" for text in texts[:5]), *texts[5:7], ""]
    assert {row["number"] for row in read} == {"-1.5"}
