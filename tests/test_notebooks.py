import os
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
each_notebook = pytest.mark.parametrize("name", sorted(p.name for p in FOLDER.glob("*.ipynb")))


@each_notebook
def test_a_notebook_is_stored_without_outputs(name):
    cells = nbformat.read(FOLDER / name, as_version=4).cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_to_its_end(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    executed = NotebookClient(nbformat.read(FOLDER / name, as_version=4)).execute()
    assert [cell for cell in executed.cells if cell.cell_type == "code"][-1].outputs
