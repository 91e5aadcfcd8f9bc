"""dqg as users install it, run far from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[1]
ATTENTION = """
from dqg.model.attention import MeanAttention

class Scaled(MeanAttention):
    def __init__(self, size, edge_labels, dropout, scale: float):
        super().__init__(size, edge_labels, dropout)
        self.scale = scale

    def forward(self, states, neighbours):
        return super().forward(states * self.scale, neighbours)
"""
CONFIG = "layers: 2\nattention: {_target_: mine.Scaled, scale: 0.5}\n"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_dqg_trains_a_users_own_attention(source, tiny_overrides, tmp_path):
    def run(*command, **environment):
        options = {"cwd": tmp_path, "env": os.environ | environment, "text": True}
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout

    # The new environment borrows the dependencies, which take minutes to install, but not dqg:
    # a path file doesn't bring along the editable install's own.
    venv.create(tmp_path / "env", with_pip=True)
    python, dqg = (tmp_path / "env" / "bin" / name for name in ("python", "dqg"))
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    run(python, "-m", "pip", "install", "--quiet", "--no-deps", package)
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import dqg; print(dqg.__file__)").startswith(str(packages))

    (packages / "mine.py").write_text(ATTENTION)
    (tmp_path / "conf" / "model").mkdir(parents=True)
    (tmp_path / "conf" / "model" / "scaled.yaml").write_text(CONFIG)
    overrides = tiny_overrides(["model=scaled", "trainer.max_epochs=1", "analysis=off"])
    run(dqg, "train", "--config-dir", "conf", "hydra.run.dir=run", *overrides)
    assert "test/bleu4" in json.loads((tmp_path / "run" / "metrics.json").read_text())
    asked = ["--context", "Ada lives in Fenwick.", "--answer", "Fenwick"]
    assert run(dqg, "generate", "run", "--trust", "mine", *asked).strip()
