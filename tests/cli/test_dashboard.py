"""`dqg dashboard`, with W&B's service replaced by mocks."""

import json
import os
import re
from unittest.mock import Mock, patch

import pandas as pd
import pytest
import typer
import wandb
from typer.testing import CliRunner

from dqg.cli.dashboard import dashboard
from dqg.errors import DqgError
from dqg.training import wandb_results as results
from dqg.training.dashboard import SECTIONS

TITLES = ["Scores", "Training curves", "Probes", "Explanations", "Samples", "Speed"]


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """Run the command with an empty home, so with no login."""
    app = typer.Typer()
    app.command()(dashboard)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(wandb, "Api", Mock(return_value=Mock(default_entity="me")))
    with patch.dict(os.environ, {"HOME": str(tmp_path)}, clear=True):
        yield lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
        wandb.teardown()


@pytest.fixture
def upsert(monkeypatch):
    """The request that saves a view, for a user who is logged in."""
    pytest.importorskip("wandb_workspaces")
    upsert = Mock(return_value={"upsertView": {"view": {"name": "nw-abc-v", "id": "1"}}})
    monkeypatch.setattr(wandb, "login", Mock(return_value=True))
    monkeypatch.setattr("wandb_workspaces.workspaces._api.upsert_view2", upsert)
    monkeypatch.setattr("wandb_workspaces.workspaces._api.app_url", lambda: "https://wandb.test")
    return upsert


@pytest.mark.parametrize(("flags", "entity"), [([], "me"), (["--entity", "lab"], "lab")])
def test_it_saves_the_workspace_and_prints_its_url(invoke, upsert, flags, entity):
    assert invoke("--project", "study", *flags) == f"https://wandb.test/{entity}/study?nw=abc\n"
    (view,) = upsert.call_args.args
    sections = view.spec.section.panel_bank_config.sections
    assert [section.name for section in sections] == TITLES
    for section in sections:
        for sent, panel in zip(section.panels, SECTIONS[section.name], strict=True):
            assert json.dumps(panel.key) in sent.model_dump_json()
    assert [key.name for key in view.spec.section.run_sets[0].grouping] == ["group"]


def test_a_dry_run_prints_the_panels_and_saves_nothing(invoke, upsert):
    view = json.loads(invoke("--dry-run"))
    assert (view["project"], list(view["sections"])) == ("dqg", TITLES)
    assert {"kind": "bars", "key": "test/bleu4"} in view["sections"]["Scores"]
    assert not (upsert.called or wandb.login.called or wandb.Api.called)


def test_a_refusal_is_one_line(invoke, upsert):
    upsert.side_effect = RuntimeError("no such\nproject")
    with pytest.raises(DqgError, match="did not save the dashboard: no such project"):
        invoke()


def test_it_needs_a_login(invoke):
    pytest.importorskip("wandb_workspaces")
    with pytest.raises(DqgError, match="wandb login"):
        invoke()


def test_it_needs_the_extra(invoke, monkeypatch):
    monkeypatch.setattr("dqg.training.dashboard.find_spec", lambda name: None)
    with pytest.raises(DqgError, match=r"dqg\[dashboard\]"):
        invoke()


def test_every_panel_shows_something_that_a_run_logs(train_run):
    sizes = ["epoch_probe", "epoch_explain", "probe", "head", "explain", "check", "stand_in"]
    folder = train_run(
        "trainer.max_epochs=1",
        "trainer.log_every_n_steps=2",
        "analysis=full",
        *(f"analysis.{size}_examples=4" for size in sizes),
        "analysis.explainer=deletion",
        "analysis.explainers=[deletion,random]",
        "analysis.questions=false",
        "analysis.pictures=1",
        "analysis.resamples=100",
    )
    curves = list(pd.read_csv(folder / "metrics.csv"))
    logged = {
        "bars": results.read_summary(folder),
        "curve": curves,
        "curves matching": curves,
        "table": [*results.find_tables(folder), results.QUESTIONS],
        "pictures": [results.PICTURES],
    }
    assert results.find_pictures(folder)
    assert len(results.sample_questions(folder))
    for panels in SECTIONS.values():
        for panel in panels:
            assert any(re.fullmatch(panel.key, key) for key in logged[panel.kind]), panel
