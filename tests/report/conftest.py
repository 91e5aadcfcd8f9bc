"""One analysed run whose test examples hold markup, and copies of it that pass for other runs."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
MARKUP = '</script><img src=x onerror="document.title=1"><!-- &amp; {{7*7}}'
ODD_IDS = ["007", "=1+1", "NA", "<b>id</b>"]


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def studied(train_run, files, tmp_path_factory):
    """Its data is gone by the time that a test sees it."""
    lines = [json.loads(line) for line in Path(files["test"]).read_text().splitlines()][:8]
    for line, id in zip(lines, ODD_IDS, strict=False):
        line["id"] = id
    lines[3]["question"] += f" {MARKUP}"
    lines[3]["context"][0]["title"] = MARKUP
    lines[3]["context"][0]["text"] += f" {MARKUP}"
    lines[4]["question"] += " Was it Zoë O’Łeary’s “café”?"
    lines[5]["context"] += lines[6]["context"] + lines[7]["context"] + lines[0]["context"]
    lines[5]["id"] = "large"
    test = tmp_path_factory.mktemp("markup") / "test.jsonl"
    test.write_text("".join(json.dumps(line) + "\n" for line in lines))
    analysis = {
        "explainers": "[deletion,attention,random]",
        "explainer": "deletion",
        "resamples": 40,
        "control_draws": 1,
        "check_examples": 1,
        "stand_in_examples": 8,
        "pictures": 0,
        "epoch_probe_examples": 2,
        "epoch_explain_examples": 1,
    }
    folder = train_run(
        *("model=multihead", "heads=2", "model.layers=2", "optimizer.lr=0.02", "batch_size=8"),
        *("trainer.max_epochs=3", "analysis=full", f"data.test={test}"),
        *(f"analysis.{key}={value}" for key, value in analysis.items()),
    )
    test.rename(test.with_suffix(".away"))
    return folder


@pytest.fixture
def data_restored(studied):
    """For a test that runs the studied model again."""
    test = Path(yaml.safe_load((studied / "config.yaml").read_text())["data"]["test"])
    shutil.copy(test.with_suffix(".away"), test)
    yield
    test.unlink()


@pytest.fixture(scope="session")
def read_lines():
    return lambda path: [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture(scope="session")
def read_rows():
    """The rows of a CSV file that have the given values, as text."""

    def read(path, **wanted):
        with Path(path).open(newline="", encoding="utf-8") as lines:
            found = list(csv.DictReader(lines))
        return [row for row in found if all(row[key] == str(wanted[key]) for key in wanted)]

    return read


@pytest.fixture
def copy_run(studied, tmp_path, read_lines):
    """With other settings and test scores, and with `edit` applied to its predictions."""

    def copy(name, scores=None, edit=None, **settings):
        folder = tmp_path / name
        shutil.copytree(studied, folder, ignore=shutil.ignore_patterns("checkpoints", "*.html"))
        config = yaml.safe_load((folder / "config.yaml").read_text())
        (folder / "config.yaml").write_text(yaml.safe_dump(config | settings))
        metrics = json.loads((folder / "metrics.json").read_text())
        metrics |= {f"test/{key}": value for key, value in (scores or {}).items()}
        (folder / "metrics.json").write_text(json.dumps(metrics))
        if edit:
            lines = edit(read_lines(folder / "predictions.jsonl"))
            (folder / "predictions.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return folder

    return copy


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright's event loop would stand in the way of other tests'."""
    names = [os.environ["DQG_CHROMIUM"]] if "DQG_CHROMIUM" in os.environ else BROWSERS
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no browser: install chromium, or name one with DQG_CHROMIUM")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_page(browser):
    """The test fails if a page logs anything, throws, or asks for another file."""
    faults, pages = [], []

    def open_(path, width=1280, search=None, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        pages.append(page)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        page.set_default_timeout(20_000)
        page.goto(path.as_uri())
        if search:
            page.fill("#search", search)
            assert page.inner_text("#count").startswith("1 of")
        return page

    yield open_
    for page in pages:
        page.close()
    assert not faults
