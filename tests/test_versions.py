"""dqg at the ends of the range of versions that it declares, each in a new environment."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[1]
DEPENDENCIES = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
ANALYSIS = ["probe_examples=3", "explain_examples=1", "check_examples=1", "stand_in_examples=8"]
ANALYSIS += ["epoch_probe_examples=2", "epoch_explain_examples=1", "gnnexplainer.steps=2"]


@pytest.fixture
def check(train_arguments, files, tmp_path):
    def run(*command):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        environment |= {"DQG_CACHE": str(tmp_path / "cache")}
        subprocess.run(list(map(str, command)), cwd=tmp_path, env=environment, check=True)

    def install_and_use(python, *pip_arguments):
        run(python, "-m", "venv", "env")
        run("env/bin/pip", "install", "--quiet", "--no-compile", CHECKOUT, *pip_arguments)
        parser = next(Path(find_spec("en_core_web_sm").origin).parent.glob("*/meta.json")).parent
        analysis = ["analysis=full", *(f"analysis.{setting}" for setting in ANALYSIS)]
        run("env/bin/dqg", *train_arguments("run", f"graph.parser={parser}", *analysis))
        run("env/bin/dqg", "generate", "run", files["test"])
        run("env/bin/dqg", "score", "run", "--resamples=100")
        assert (tmp_path / "run" / "report.html").exists()

    yield install_and_use
    shutil.rmtree(tmp_path / "env", ignore_errors=True)  # It takes several gigabytes.


def test_the_lowest_declared_versions(check):
    check(sys.executable, *(re.sub(">=([^,]+).*", r"==\1", each) for each in DEPENDENCIES))


def test_python_3_13(check, tmp_path):
    python = shutil.which("python3.13")
    if not python and shutil.which("micromamba"):
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", tmp_path / "conda", "python=3.13"], check=True)
        python = tmp_path / "conda" / "bin" / "python"
    if not python:
        pytest.skip("there is neither python3.13 nor micromamba")
    check(python, "--constraint", CHECKOUT / "constraints.txt")
