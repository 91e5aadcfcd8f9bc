"""The files and commands of docs/extending.md, taken from the page and run at tiny sizes."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import dqg

PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text("utf-8")
BRIEF = ["analysis.explain_examples=1", "analysis.check_examples=1", "analysis.resamples=40"]
BRIEF += ["analysis.stand_in_examples=2", "analysis.pictures=0", "analysis.probe_examples=2"]


@pytest.fixture
def follow(run_dqg, train_arguments, tmp_path, monkeypatch):
    """Save a section's files in the working folder, and run its commands."""
    monkeypatch.chdir(tmp_path)
    _, _, *small = train_arguments(None, "trainer.max_epochs=1")
    smaller = {"train": [*small, "test=false"], "evaluate": [], "explain": BRIEF}

    def run(heading, checkpoint=""):
        (section,) = (part for part in PAGE.split("\n## ") if part.startswith(heading))
        for name, text in re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", section, re.DOTALL):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        monkeypatch.syspath_prepend(tmp_path)
        commands = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
        for line in re.findall(r"^dqg (.*)", commands, re.MULTILINE):
            words = [word.replace("RUN", str(checkpoint)) for word in shlex.split(line)]
            assert run_dqg(*words, *smaller[words[0]]) == 0

    return run


def test_torch_geometrics_layers_train_and_load_without_trust(follow):
    follow("A torch-geometric layer")
    assert dqg.load("sage").network.attention.convolution.aggr == "max"
    model = dqg.load("transformer")
    assert model.what_if("Ada founded Norvia.", "Ada", remove="nsubj").nodes["change"].any()
    assert model.explain("Ada founded Norvia.", "Ada", explainer="attention").links["weight"].any()


def test_the_decoders_attention_trains_and_loads_on_trust(follow):
    follow("The decoder's attention")
    modules = dqg.load("bilinear", trust=["my_attention"]).network.modules()
    assert [part.temperature for part in modules if type(part).__name__ == "Bilinear"] == [8]


def test_the_attention_variant_trains_and_loads_on_trust(follow):
    follow("An attention variant")
    with pytest.raises(dqg.DqgError, match="trust"):
        dqg.load("by_label")
    model = dqg.load("by_label", trust=["my_layers"])
    assert model.network.attention.temperature == 2
    assert model.what_if("Ada founded Norvia.", "Ada", remove="nsubj").nodes["change"].any()


def test_the_graph_builder_serves_training_and_new_text(follow):
    follow("A graph builder")
    model = dqg.load("words", trust=["my_graphs"])
    nodes = model.what_if("Ada Reed founded it", "Ada", remove="compound").nodes
    assert list(nodes["text"]) == ["Ada", "Reed", "founded", "it"]
    assert "val/bleu4" in json.loads(Path("words/metrics.json").read_text())


def test_the_explainer_serves_every_kind_of_target(follow, trained):
    follow("An explainer", trained)
    for table, column in (("links", "weight"), ("fidelity", "fidelity_plus")):
        rows = pd.read_csv(f"saliency/explanations/{table}.csv")
        ours = rows[(rows["explainer"] == "my_explainers.Saliency") & (rows[column].abs() > 0)]
        assert set(ours["of"]) == {"selection", "question", "stand_in"}
