"""Runs on the Hugging Face Hub, and docs/sharing.md, against a server on this machine."""

import io
import os
import re
import shutil
import threading
from pathlib import Path

import pytest
import torch
import yaml
from huggingface_hub import constants

import dqg
from dqg.runs import checkpoint
from dqg.runs.names import BEST
from dqg.training import QuestionModule
from tests.runs.loopback_hub import Hub

STORED = Path(__file__).parent / "stored"
OLD, NEW = (STORED / f"format-{number}" / "finished" for number in (1, 2))
MANUAL = (Path(__file__).parents[2] / "docs" / "sharing.md").read_text(encoding="utf-8")
CONTEXT, ANSWER = ["Ada Reed founded Norvia.", "Norvia is in Oslo."], "Oslo"


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """It has `ada/model`. The library has read its environment already, so its values are set."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings = {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_TOKEN_PATH": str(tmp_path / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_XET": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value, raising=False)
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(tmp_path)
        server.first = server.commit("ada/model", {BEST: content(NEW), "code.py": b"raise"})
        yield server
        server.shutdown()


def content(run):
    return (run / BEST).read_bytes()


def assert_reads(address, run):
    torch.testing.assert_close(checkpoint.read(address).weights, checkpoint.read(run).weights)


def test_a_repository_gives_its_runs_questions_and_only_its_checkpoint_is_fetched(
    hub, run_dqg, capsys
):
    question = dqg.load(NEW).generate(CONTEXT, ANSWER)
    assert dqg.load("hf://ada/model").generate(CONTEXT, ANSWER) == question
    passages = (f"--context={text}" for text in CONTEXT)
    assert run_dqg("generate", "hf://ada/model", *passages, "--answer", ANSWER) == 0
    assert capsys.readouterr().out.startswith(f"{question.text}\t")
    assert len(QuestionModule.load_from_checkpoint("hf://ada/model").trained_on) > 1000
    assert [path for verb, path in hub.asked if verb == "GET"] == [
        f"/ada/model/resolve/main/{BEST}"
    ]


def test_a_branch_follows_its_uploads_and_a_commit_stays(hub):
    pinned = checkpoint.read("hf://ada/model").source
    assert pinned == f"hf://ada/model@{hub.first}"
    hub.commit("ada/model", {BEST: content(OLD)})
    assert_reads("hf://ada/model", OLD)
    hub.asked.clear()
    assert_reads(pinned, NEW)
    assert not hub.asked


@pytest.mark.parametrize(
    ("ending", "branch", "file"),
    [
        ("@v1.0", "v1.0", BEST),
        ("@refs/pr/3", "refs/pr/3", BEST),
        ("/small/", "main", f"small/{BEST}"),
        ("@next/a/b.ckpt", "next", "a/b.ckpt"),
    ],
)
def test_an_address_names_a_revision_a_folder_or_a_file(hub, ending, branch, file):
    commit = hub.commit("ada/model", {file: content(OLD)}, branch)
    source = checkpoint.read(f"hf://ada/model{ending}").source
    assert source.startswith(f"hf://ada/model@{commit}")
    assert_reads(source, OLD)


def test_offline_the_cache_serves_what_it_has(hub, monkeypatch):
    checkpoint.read("hf://ada/model")
    hub.asked.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert_reads("hf://ada/model", NEW)
    with pytest.raises(dqg.DqgError, match="not in the cache"):
        dqg.load("hf://ada/other")
    assert not hub.asked


def test_without_the_hub_the_cache_serves_what_it_has(hub):
    checkpoint.read("hf://ada/model")
    hub.shutdown()
    hub.server_close()
    assert_reads("hf://ada/model", NEW)


def test_a_mistyped_path_asks_the_hub_nothing_though_it_has_that_name(hub):
    with pytest.raises(dqg.DqgError, match=r"no such checkpoint.* write hf://ada/model$"):
        dqg.load("ada/model")
    for path in ("absent", "ada/model.ckpt", "ada/model/0", "/ada/model"):
        with pytest.raises(dqg.DqgError, match=r"no such checkpoint$"):
            dqg.load(path)
    assert not hub.asked


def test_a_downloaded_repository_needs_no_scheme_unless_a_folder_has_its_owners_name():
    checkpoint.read("hf://ada/model")
    assert_reads("ada/model", NEW)
    Path("ada").mkdir()
    with pytest.raises(dqg.DqgError, match=r"no such checkpoint$"):
        dqg.load("ada/model")
    shutil.copytree(OLD, "ada/model")
    assert_reads("ada/model", OLD)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://ada", "OWNER/NAME"),
        ("hf://ada/absent", "no such repository, or it is private"),
        ("hf://ada/gated", "is gated"),
        ("hf://ada/model@v9", "no branch, tag or commit v9"),
        ("hf://ada/model/small", f"has no small/{BEST}"),
        ("hf://ada/mo--del", "--"),
    ],
)
def test_a_wrong_address_is_explained(hub, address, message):
    hub.gated.add("ada/gated")
    with pytest.raises(dqg.DqgError, match=message):
        dqg.load(address)


def test_a_download_is_trusted_no_more_than_a_file(hub, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for change, message in [
        ({"seed": Payload()}, "not a dqg checkpoint"),
        ({"backbone": {"_target_": "theirs.Backbone"}}, "if you trust the package"),
    ]:
        stored, file = checkpoint.load(NEW / BEST), io.BytesIO()
        stored["dqg"]["config"].update(change)
        torch.save(stored, file)
        hub.commit("ada/model", {BEST: file.getvalue()})
        with pytest.raises(dqg.DqgError, match=message):
            dqg.load("hf://ada/model")
    assert not (tmp_path / "ran").exists()


def test_an_evaluation_records_the_commit_that_it_scored(hub, run_dqg, files):
    data = "data=files", f"data.test={files['valid']}"
    assert run_dqg("evaluate", "checkpoint=hf://ada/model@main", "hydra.run.dir=out", *data) == 0
    config = yaml.safe_load(Path("out/config.yaml").read_text())
    assert config["checkpoint"] == f"hf://ada/model@{hub.first}"


def test_training_starts_from_a_repository(hub, trained, compose):
    hub.commit("ada/model", {BEST: content(trained)})
    settings = compose("model=multihead", "heads=2", "init_from=hf://ada/model")
    model = dqg.load(trained)
    started = QuestionModule(settings, model.vocabulary).network
    torch.testing.assert_close(started.state_dict(), model.network.state_dict())


def test_the_manuals_upload_gives_a_model_that_loads(hub, trained, files):
    (card,), (upload, private) = (
        re.findall(f"```{kind}\n(.*?)```", MANUAL, re.DOTALL) for kind in ("markdown", "python")
    )
    shutil.copytree(trained, "outputs/my-run")
    Path("card.md").write_text(card)
    exec(upload, names := {})
    assert_reads("hf://ada/dqg-bart@v1", trained)
    uploaded = hub.files[hub.revisions["ada/dqg-bart"]["v1"]]
    assert yaml.safe_load(uploaded["README.md"].split(b"---")[1])["library_name"] == "dqg"
    assert str(Path(files["train"]).parent).encode() not in uploaded[BEST]
    assert len(checkpoint.read("model.ckpt").trained_on)
    exec(private, names)
    assert checkpoint.read("model.ckpt").trained_on is None
