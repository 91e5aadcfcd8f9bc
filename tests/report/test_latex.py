"""Large tables lose no cell, and fit a page."""

import re
import shutil
import subprocess

import pytest

from dqg.report.latex import as_latex, escaped, tabulars

HEADER = ["name", "a long text", *(f"score number {column}" for column in range(12))]
NUMERIC = [False, False, *[True] * 12]
ROWS = [
    [f"row{row}", "[a] *b* \\input{c} 5% $ _ # -- é … " * (row % 3)]
    + [f"−{row}.{column:02} ± 1.00" for column in range(12)]
    for row in range(50)
]


def test_each_number_stays_with_its_rows_name_and_its_heading():
    header = ["name", *(f"c{column}" for column in range(20))]
    rows = [[f"r{row}", *(f"r{row}.{name}.0000" for name in header[1:])] for row in range(90)]
    pieces, found = tabulars(header, rows, [False, *[True] * 20]), []
    for piece in pieces:
        heading, *lines = (line.split(" & ") for line in re.findall(r"(.*) \\\\", piece))
        for name, *cells in lines:
            assert cells == [f"{name}.{column}.0000" for column in heading[1:]]
            found += cells
    assert len(pieces) == 3 * 3
    assert sorted(found) == sorted(cell for row in rows for cell in row[1:])


def test_signs_do_not_join():
    assert escaped("a---b ''c ?`") == r"a-{}-{}-b '{}'c ?\textasciigrave{}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_pdflatex_sets_a_large_table(tmp_path, packages):
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    text = f"{start}\n{as_latex(HEADER, ROWS, NUMERIC)}\\end{{document}}"
    (tmp_path / "page.tex").write_text(text, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "page.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Overfull \\vbox" not in log
    assert (b"Overfull \\hbox" in log) == ("graphicx" not in packages)
