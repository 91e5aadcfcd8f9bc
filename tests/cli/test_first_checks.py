"""Faults in the settings are refused before torch is imported."""

import inspect
import subprocess
import sys

import pytest
import yaml

from dqg.config.components import import_target
from dqg.config.composing import CONF
from dqg.config.nested import flatten
from dqg.config.signatures import argument_names

FAULTS = {
    "train trainer.max_epoch=3": "'trainer.max_epoch'",
    "train optimizer.weight_decai=0.1": "'optimizer.weight_decai'",
    "train scheduler=cosine scheduler.eta_mn=0": "'scheduler.eta_mn'",
    "prepare +data.contxt=paragraphs": "'data.contxt'",
    "train analysis.explainer=gradient": "no explainer 'gradient'",
    "train init_from=absent.ckpt": "no such checkpoint",
    "evaluate checkpoint=own.ckpt bach_size=3": "'bach_size'",
    "evaluate checkpoint=own.ckpt search.beam=3": "'search.beam'",
    "evaluate checkpoint=own.ckpt data.vaild=x": "'data.vaild'",
    "probe checkpoint=own.ckpt split=vaild": "use train, valid or test",
    "explain checkpoint=absent.ckpt": "no such checkpoint",
}
SCRIPT = """
import sys
from dqg.cli.main import main
for command in sys.argv[1:]:
    try:
        main(command.split())
    except SystemExit as stop:
        print("torch" in sys.modules, stop.code)
"""


def test_a_misspelt_setting_is_refused_without_torch(tmp_path):
    (tmp_path / "own.ckpt").touch()
    command = [sys.executable, "-c", SCRIPT, *FAULTS]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for line, message in zip(process.stdout.splitlines(), FAULTS.values(), strict=True):
        assert line.startswith("False dqg: ") and message in line


def named_targets():
    files = (flatten(yaml.safe_load(file.read_text()) or {}) for file in CONF.rglob("*.yaml"))
    named = {value for file in files for key, value in file.items() if key.endswith("_target_")}
    return {target for target in named if str(target).startswith(("dqg", "torch.", "pytorch_l"))}


def test_the_names_read_from_source_are_those_of_the_imported_class():
    import torch

    targets = named_targets() | {"pytorch_lightning.Trainer"}
    targets |= {f"torch.optim.{name}" for name in torch.optim.__all__ if name[0].isupper()}
    read = {target: names for target in targets if (names := argument_names(target)) is not None}
    assert {"pytorch_lightning.Trainer", "torch.optim.AdamW", "dqg.data.sources.Files"} < set(read)
    for target, names in read.items():
        assert names >= set(inspect.signature(import_target("", target)).parameters), target


@pytest.mark.parametrize(
    "target", ["my_package.Layer", "torch.optim.Absent", "dqg.absent.Class", "None", "torch.mm"]
)
def test_other_targets_are_left_to_the_full_check(target):
    assert argument_names(target) is None
