"""Text stays text in every format, and numbers keep their digits."""

import csv

from markdown_it import MarkdownIt

from experiments.paper.formats import latex, markdown, write_formats
from experiments.paper.table import Number, Table

MARKUP = [
    "a | b",
    "<script>x</script> &amp;",
    "*bold* _slanted_ __init__ `code` ~~gone~~",
    "[link](x) ![picture](y)",
    r"$\frac{1$ \| \\",
]


def test_markdown_renders_cells_as_they_are():
    table = Table("t", "", [{"in_answer": text} for text in [*MARKUP, "two\nlines"]])
    parser = MarkdownIt().enable(["table", "strikethrough"])
    cells = [token.children for token in parser.parse(markdown(table)) if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    shown = ["".join(part.content for part in cell) for cell in cells]
    assert shown == ["in_answer", *MARKUP, "two lines"]


def test_latex_runs_no_command_of_a_cell():
    rows = [{"a_b": r"[1] \input{x} 5% & $y^2$ #", "n": Number(-0.001, 2, -0.501, 0.499)}]
    lines = latex(Table("t", "100%", rows)).splitlines()
    assert r"\caption{100\%}\label{tab:t}" in lines
    assert r"a\_b & n \\" in lines
    escaped = r"{[}1] \textbackslash{}input\{x\} 5\% \& \$y\textasciicircum{}2\$ \#"
    assert escaped + r" & 0.00 $\pm$ 0.50 \\" in lines


def test_a_long_table_continues_under_the_number_that_latex_gives_it():
    text = latex(Table("t", "Table 6. Masks.", [{"n": Number(-row)} for row in range(1, 64)]))
    assert text.count(r"\begin{table*}") == 2
    assert text.count(r"\caption") == text.count(r"\caption{Masks.}") == 1
    assert r"\ref{tab:t}, continued" in text
    assert r"$-$63 \\" in text


def test_files_hold_whole_counts_interval_ends_and_no_formula(tmp_path):
    rows = [
        {"text": "=1+1", "count": Number(57_741_719), "score": Number(-1.23456, 1, -2, -0.5)},
        {"text": MARKUP[-1], "score": "not run"},
    ]
    write_formats(Table("t", "Caption", rows), tmp_path)
    with (tmp_path / "t.csv").open(newline="") as lines:
        assert list(csv.reader(lines)) == [
            ["text", "count", "score", "score low", "score high"],
            ["'=1+1", "57741719", "-1.23456", "-2", "-0.5"],
            [MARKUP[-1], "", "", "", ""],
        ]
    assert (tmp_path / "t.pdf").read_bytes().startswith(b"%PDF")
