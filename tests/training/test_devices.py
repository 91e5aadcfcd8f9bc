"""Two processes against one, and what a GPU and half precision need of a step."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from dqg.config.composing import CONF
from dqg.config.settings import Settings
from dqg.model.loss import loss_terms
from tests.training.two_processes import observe

MODELS = sorted(path.stem for path in (CONF / "model").glob("*.yaml"))
NO_DROPOUT = [
    f"{key}dropout=0"
    for key in ("backbone.", "backbone.word_", "backbone.readout_", "nodes.", "nodes.attention_")
]
QUICK_CASES = [["task=joint"], ["+trainer.accumulate_grad_batches=2"]]
ALL_CASES = [
    ["t5", "backbone.gradient_checkpointing=true"],
    ["bart", "backbone.selector_bias=true", "plans.share=0.5"],
    ["model=original", "plans.share=0.5"],
    *(
        [f"model={name}", f"task={task}"]
        for name in MODELS
        for task in ("joint", "selection", "generation")
    ),
    ["backbone.tie_embeddings=false"],
]


@pytest.fixture
def observed(cases, files, make_settings, pretrained, tmp_path_factory):
    """Each case in one process and in two. The last training batch has one example, so a rank
    has none; the last case has three scoring batches, and the others leave a rank without any."""
    folder = tmp_path_factory.mktemp("devices")
    lines = Path(files["train"]).read_text().splitlines(keepends=True)
    for name, chosen in {
        "train": lines[:11],
        "valid": lines[11:18],
        "long": (lines[11:] * 2)[:131],
    }.items():
        (folder / f"{name}.jsonl").write_text("".join(chosen))
    usual = ["batch_size=5", "trainer.max_epochs=1", "vocabulary.target_min_count=2"]
    usual += [
        "data=files",
        *(f"data.{split}={folder / split}.jsonl" for split in ("train", "valid")),
    ]
    usual += ["trainer.log_every_n_steps=1", "trainer.num_sanity_val_steps=0"]
    shared = [key for key in NO_DROPOUT if "word_" not in key and "readout_" not in key]
    configs = [
        make_settings(
            *(
                [*pretrained[first], *shared, *usual, *rest]
                if first in pretrained
                else [*NO_DROPOUT, *usual, first, *rest]
            )
        ).model_dump(mode="json")
        for first, *rest in cases
    ]
    configs[-1]["data"]["valid"] = str(folder / "long.jsonl")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])

    def start(rank):
        job = [configs, str(folder / str(rank))]
        ranks = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "LOCAL_RANK": str(rank)}
        script = Path(__file__).with_name("two_processes.py")
        return subprocess.Popen([sys.executable, script, json.dumps(job)], env=os.environ | ranks)

    alone = [observe(Settings.check(config), devices=1) for config in configs]
    processes = [start(0), start(1)]
    try:
        assert [process.wait(timeout=400) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return alone, torch.load(folder / "0")


@pytest.mark.parametrize(
    "cases", [QUICK_CASES, pytest.param(ALL_CASES, marks=pytest.mark.slow)], ids=["quick", "all"]
)
def test_two_processes_give_the_gradients_and_scores_of_one(observed, cases):
    for case, one, two in zip(cases, *observed, strict=True):
        assert len(one["gradients"]) >= 2, case
        assert_close(
            two["gradients"], one["gradients"], atol=1e-6, rtol=1e-4, msg=f"{case}: {{}}".format
        )
        assert two["predictions"] == one["predictions"], case
        assert len(one["predictions"]) in (7, 131), case
        assert two["figures"] == pytest.approx(one["figures"], rel=1e-5), case


@pytest.mark.slow
def test_a_ddp_run_writes_what_one_process_does(train_run):
    recipe = [
        *NO_DROPOUT,
        "analysis=quick",
        "analysis.epoch_explain_examples=2",
        "analysis.pictures=0",
    ]
    recipe.append("optimizer.lr=1e-30")  # The same weights, so that no rounding reorders nodes.
    one, two = (
        train_run(*recipe),
        train_run(*recipe, "trainer.strategy=ddp_find_unused_parameters_true", "trainer.devices=2"),
    )
    files = [sorted(path.relative_to(run) for path in run.rglob("*")) for run in (one, two)]
    assert files[0] == files[1]
    for name in ("metrics.csv", "probes/epochs.csv", "probes/edges.csv", "probes/nodes.csv"):
        tables = (pd.read_csv(run / name).filter(regex="^(?!speed)") for run in (one, two))
        pd.testing.assert_frame_equal(*tables, check_like=True)
    lines = (pd.read_json(run / "predictions.jsonl", lines=True) for run in (one, two))
    pd.testing.assert_frame_equal(*(table.drop(columns="selection") for table in lines), atol=1e-3)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("name", MODELS)
def test_sharp_attention_and_gates_stay_finite_in_half_precision(make_model, stores, name, dtype):
    model = make_model(f"model={name}")
    for key, weight in model.network.named_parameters():
        if "score" in key or "copy_gate" in key:
            weight.data *= 100
    batch = model.collate(stores["valid"].take(range(4)))
    with torch.autocast("cpu", dtype):
        terms = loss_terms(model.network.train()(batch), batch)
    sum(total / count for total, count in terms.values()).backward()
    assert all(total.isfinite() for total, _ in terms.values())
    assert all(weight.grad.isfinite().all() for weight in model.network.parameters())


@pytest.mark.parametrize("name", [*sorted({*MODELS} - {"gatv2", "rgcn"}), "t5", "bart"])
def test_off_the_cpu_a_step_never_asks_the_device_for_a_value(make_model, pretrained, stores, name):
    """Tensors on the meta device have no values, so any such wait raises. torch-geometric's
    layers do wait, as they select edges by mask."""
    model = make_model(*pretrained.get(name, [f"model={name}"]))
    model.network.to("meta")
    batch = model.collate(stores["valid"].take(range(2))).to("meta")
    terms = loss_terms(model.network.train()(batch), batch)
    sum(total / count for total, count in terms.values()).backward()
    assert all(weight.grad.is_meta for weight in model.network.parameters())
