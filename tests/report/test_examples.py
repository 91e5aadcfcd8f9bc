"""Which examples and explanations a page holds."""

import json
import re
import shutil
import subprocess

import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from dqg.report.page.command import explain_command, ids_argument
from dqg.report.page.render import write_report
from dqg.report.page.results import Results
from dqg.report.tables import read_table, write_table

ODD_TEXTS = [
    *("007", "1e3", "null", "a b", "a,b]", "東京 é", "it's", '"quoted"', "!!", "x\\", 'x\\"y'),
    *("$(echo no)", "`echo no`", "; echo no #", "${oc.env:HOME}", "\\${x}", "\\\\${x"),
]


def examples_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(), re.S)[1])["examples"]


def explained_in(path):
    return {example["id"] for example in examples_of(path) if "why" in example["runs"][0]}


def as_read(word):
    """The value of KEY=VALUE once the shell, Hydra and OmegaConf have each read it."""
    typed = subprocess.check_output(["sh", "-c", f"printf %s {word}"], encoding="utf-8")
    value = OverridesParser.create().parse_override(typed).value()
    return OmegaConf.to_container(OmegaConf.create({"key": value}), resolve=True)["key"]


@pytest.fixture
def run_and_later(copy_run):
    """A run without explanations, and a folder like one of `dqg explain` that has them."""
    run = copy_run("run")
    later = copy_run("later", checkpoint=str(run), split="test")
    shutil.rmtree(run / "explanations")
    for name in ("run.json", "metrics.json", "metrics.csv", "predictions.jsonl"):
        (later / name).unlink()
    return run, later


@pytest.mark.parametrize("id", ODD_TEXTS)
def test_an_id_reaches_the_command_as_it_is(id):
    assert as_read(ids_argument(id)) == [id]


def test_an_id_that_a_terminal_would_act_on_gets_no_command():
    assert [ids_argument(id) for id in ("a\nb", "\x03", "\x1b[201~")] == [None] * 3


def test_the_commands_paths_are_quoted_and_relative(tmp_path):
    run = Results(tmp_path / "it's 1,2" / "0", "job")
    command = explain_command(run, tmp_path / "report.html", alone=False)
    assert as_read(command["folder"]) == "it's 1,2/0/explained/NUMBER"
    elsewhere = explain_command(run, tmp_path / "other" / "page.html", alone=True)
    assert "in the folder of job" in elsewhere["text"]
    assert elsewhere["start"] == "dqg explain checkpoint=. split=valid"


def test_a_page_keeps_to_its_size_and_keeps_the_worst_and_best(copy_run):
    def many(lines):
        lines = [line | {"prediction": line["question"].split()[0]} for line in lines]
        lines[1]["prediction"], lines[6]["prediction"] = "nonsense", lines[6]["question"]
        return [*lines, *(lines[n % 8] | {"id": f"東京-{n}"} for n in range(300))]

    run = copy_run("run", edit=many)
    page = run / "report.html"
    write_report([run], page)
    whole = examples_of(page)
    assert len(whole) == 308
    assert "Left out to keep" not in page.read_text()

    def size(examples):
        return len(json.dumps(examples, ensure_ascii=False, separators=(",", ":")).encode())

    extremes = [example for example in whole if example["place"] in (1, 6)]
    limit = page.stat().st_size - size(whole) + size(extremes) + 12_000
    write_report([run], page, limit / 1e6)
    assert limit - 12_000 < page.stat().st_size <= limit
    assert explained_in(page) == {example["id"] for example in extremes}
    left_out = 308 - len(examples_of(page))
    assert f"{left_out} of the 308 examples, and the explanations of 6 of the 8" in page.read_text()


def test_a_page_holds_no_path_of_its_author(studied, tmp_path_factory):
    assert str(tmp_path_factory.getbasetemp()) not in (studied / "report.html").read_text()


def test_a_named_folder_of_explanations_joins_the_run_that_it_is_of(
    run_and_later, copy_run, run_dqg, tmp_path
):
    run, later = run_and_later
    assert run_dqg("report", run, later) == 0
    assert len(explained_in(run / "report.html")) == 8

    other = copy_run("other", edges="none")
    shutil.rmtree(other / "explanations")
    write_report([later, other, run], tmp_path / "both.html")
    outputs = examples_of(tmp_path / "both.html")[0]["runs"]
    assert ["why" in output for output in outputs] == [False, True]

    assert run_dqg("report", later) == 0
    assert len(explained_in(later / "report.html")) == 8


@pytest.mark.parametrize(
    ("settings", "columns", "reason"),
    [
        ({"edges": "shuffled"}, {}, "their `edges` differs"),
        ({"checkpoint": "run/checkpoints/last.ckpt"}, {}, "they are of `last.ckpt`"),
        ({}, {"id": "unknown"}, "examples that it did not score"),
        ({}, {"probability": 1.0, "selected": True}, "their model selects otherwise"),
    ],
)
def test_another_models_explanations_are_left_out(run_and_later, caplog, settings, columns, reason):
    run, later = run_and_later
    config = yaml.safe_load((later / "config.yaml").read_text())
    (later / "config.yaml").write_text(yaml.safe_dump(config | settings))
    targets = later / "explanations" / "targets.csv"
    write_table(targets, read_table(targets, ["id"]).assign(**columns))
    shutil.move(later, run / "explained" / "0")
    write_report([run], run / "report.html")
    assert not explained_in(run / "report.html")
    assert reason in caplog.text
    assert "run/explained/0</code> are left out" in (run / "report.html").read_text()
