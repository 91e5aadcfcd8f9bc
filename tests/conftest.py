"""Small data and models, made from the bundled sample and the real config files."""

import os
import sys
from itertools import islice
from pathlib import Path

import hydra
import pandas as pd
import pytest
import torch

import dqg
from dqg.cli.main import main
from dqg.config.composing import CONF, resolve, with_plus
from dqg.config.settings import Settings
from dqg.data.cache import GraphCache
from dqg.data.readers import parse_example
from dqg.data.rows import to_rows
from dqg.data.sources import Files
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.runs import checkpoint
from dqg.training import QuestionModule
from dqg.training.initial_weights import initial_vocabulary

SAMPLE = Path(__file__).parents[1] / "dqg" / "data" / "sample"
SIZES = {"train": 96, "valid": 13, "test": 11}
TINY = [
    "backbone.embedding_size=24",
    "backbone.encoder_size=32",
    "nodes.size=16",
    "nodes.feature_size=4",
    "nodes.pooling_size=8",
    "vectors=null",
    "trainer.precision=32-true",
    "trainer.accelerator=cpu",
]
TINY_DECODER = ["backbone.decoder_size=32", "backbone.attention_size=16", "search.max_length=16"]

torch.set_num_threads(1)  # At these sizes, threads only wait for each other.


def tiny(overrides):
    sizes = [*TINY, *([] if "task=selection" in overrides else TINY_DECODER)]
    if {"backbone=t5", "backbone=bart"} & set(overrides):
        sizes = [size for size in sizes if not size.startswith("backbone.")]
    return [*sizes, *overrides]


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DQG_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("DQG_DATA") or "absent")  # make sets it, if only to nothing.
    if not folder.is_dir():
        pytest.skip("DQG_DATA names no folder")
    return folder


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for split, size in SIZES.items():
        with (SAMPLE / f"{split}.jsonl").open(encoding="utf-8") as lines:
            (folder / f"{split}.jsonl").write_text("".join(islice(lines, size)), encoding="utf-8")
    return {split: str(folder / f"{split}.jsonl") for split in SIZES}


@pytest.fixture(scope="session")
def stores(files, cache_folder):
    return GraphCache(cache_folder, Files(**files), DependencyGraphBuilder()).prepare(SIZES)


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory):
    """By family, the overrides that choose a tiny model with random weights."""
    from tests.tiny_transformers import save_tiny

    folder = tmp_path_factory.mktemp("pretrained")
    return {
        family: [f"backbone={family}", f"backbone.name={save_tiny(family, folder / family)}"]
        for family in ("t5", "bart")
    }


@pytest.fixture(scope="session")
def make_settings():
    def make(*overrides, small=True):
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            config = hydra.compose(
                "config", [*map(with_plus, tiny(overrides) if small else overrides)]
            )
        return Settings.check(resolve(config))

    return make


@pytest.fixture(scope="session")
def make_model(make_settings, stores):
    """An untrained model, ready for scoring."""

    def make(*overrides, small=True):
        torch.manual_seed(0)
        settings = make_settings(*overrides, small=small)
        model = QuestionModule(settings, initial_vocabulary(settings, stores["train"])).as_model()
        model.network.eval()
        return model

    return make


@pytest.fixture(scope="session")
def run_dqg():
    """Run a command in this process; return its exit status or its error line."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code

    return run


@pytest.fixture(scope="session")
def train_arguments(files):
    def arguments(folder, *overrides):
        data = ["data=files", *(f"data.{split}={path}" for split, path in files.items())]
        usual = ["analysis=off", "trainer.max_epochs=2", "batch_size=16", *data]
        chosen = {override.partition("=")[0]: override for override in tiny([*usual, *overrides])}
        return ["train", f"hydra.run.dir={folder}", *chosen.values()]

    return arguments


@pytest.fixture(scope="session")
def compose(train_arguments):
    """The settings that `train_run` would have, as a script gets them."""
    return lambda *overrides: dqg.compose(*train_arguments(None, *overrides)[2:])


@pytest.fixture(scope="session")
def train_run(run_dqg, train_arguments, tmp_path_factory):
    def train(*overrides):
        folder = tmp_path_factory.mktemp("run")
        assert run_dqg(*train_arguments(folder, *overrides)) == 0
        return folder

    return train


@pytest.fixture(scope="session")
def trained(train_run):
    """The folder of a joint run that has learnt a little."""
    return train_run(
        "model=multihead", "heads=2", "trainer.max_epochs=6", "patience=6", "optimizer.lr=0.01"
    )


@pytest.fixture(scope="session")
def build_rows():
    """Arrow rows of (context, answer, question) triples."""

    def build(*triples):
        examples = [parse_example(*triple, id=str(n)) for n, triple in enumerate(triples)]
        return to_rows(examples, DependencyGraphBuilder().build(examples))

    return build


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Hide METEOR, whose Java takes ten seconds to start, from all but the metrics' tests."""
    # Not a fixture: the runs that a session shares are trained before a test's fixtures start.
    with pytest.MonkeyPatch.context() as patch:
        if item.path.parent.name != "metrics":
            patch.setattr("dqg.metrics.meteor.find_spec", lambda name: None)
        return (yield)


@pytest.fixture(scope="session")
def dqg_command():
    """The start of a command line that runs this checkout's dqg in a process of its own."""
    return [sys.executable, "-m", "dqg.cli"]


@pytest.fixture(scope="session")
def assert_same_run():
    """Bit for bit: the last and the best weights, the scores and the predictions."""

    def check(folder, other):
        for name in ("last.ckpt", "best.ckpt"):
            ours, theirs = (checkpoint.read(run / "checkpoints" / name) for run in (folder, other))
            torch.testing.assert_close(ours.weights, theirs.weights, rtol=0, atol=0)
        for name in ("metrics.json", "predictions.jsonl"):
            assert (folder / name).read_text() == (other / name).read_text()
        curves = (
            pd.read_csv(run / "metrics.csv").filter(regex="^(?!speed)") for run in (folder, other)
        )
        pd.testing.assert_frame_equal(*curves, check_like=True)

    return check


@pytest.fixture(scope="session")
def tiny_overrides():
    return tiny
