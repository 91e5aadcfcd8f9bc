"""The page in headless Chromium by keyboard and touch, at a phone's size, and in dark mode."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from dqg.report.page.render import write_report

STORED = Path(__file__).parents[1] / "runs" / "stored" / "format-1"
PHONE = {"width": 360, "has_touch": True, "is_mobile": True}
BOXES = "all => all.map(e => e.getBoundingClientRect().toJSON())"
# Each number in the visible text that stands on more than one line.
BROKEN_NUMBERS = """() => {
  const [broken, texts] = [[], document.createTreeWalker(document.querySelector("main"), 4)];
  while (texts.nextNode()) {
    if (texts.currentNode.parentElement.closest("code, #list")) continue;
    for (const found of texts.currentNode.data.matchAll(/−?\\d+\\.\\d+/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, found.index);
      range.setEnd(texts.currentNode, found.index + found[0].length);
      if (new Set([...range.getClientRects()].map((r) => r.top)).size > 1) broken.push(found[0]);
    }
  }
  return broken;
}"""


def focused(page, selector):
    return page.evaluate("selector => document.activeElement.matches(selector)", selector)


def luminance(colour):
    """WCAG's, of a colour such as "rgb(1, 2, 3)"."""
    parts = [int(part) / 255 for part in colour.strip("rgb()").split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_the_keyboard_reaches_everything_in_few_presses(copy_run, open_page):
    run = copy_run("run", edit=lambda rows: rows + [rows[0] | {"id": f"{n}"} for n in range(70)])
    write_report([run], run / "report.html")
    page = open_page(run / "report.html")
    page.locator("#list button").first.focus()
    for key in ("End", "Enter"):  # "Show more"
        page.keyboard.press(key)
    assert page.locator("#list button").count() == 78
    assert focused(page, "#list :nth-child(61)")
    for key in ("Home", "ArrowDown", "Enter", "Tab"):
        page.keyboard.press(key)
    assert page.locator("#list button").nth(1).get_attribute("aria-current") == "true"
    assert focused(page, "#questions button")

    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert "Where is" in page.inner_text("#caption")
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert page.locator("#passages .word").nth(1).inner_text() == page.evaluate(
        "document.activeElement.textContent"
    )
    for _ in range(3):
        if not focused(page, ".node"):
            page.keyboard.press("Tab")
    for key in ("End", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".node").last.get_attribute("title") in page.inner_text("#node")
    (node,), (panel,) = (page.locator(s).evaluate_all(BOXES) for s in (".node:focus", "#panel"))
    assert node["bottom"] <= panel["top"]
    page.keyboard.press("Tab")
    assert focused(page, "#target")


def test_heat_maps_and_curves_tell_their_values_to_a_finger_and_a_keyboard(open_page, studied):
    page = open_page(studied / "report.html", **PHONE)
    figure = page.locator("figure:has(.heat):visible").first
    cells = figure.locator("[data-hint]")
    cells.first.tap()
    assert figure.locator(".readout").inner_text().endswith(cells.first.get_attribute("data-hint"))
    page.keyboard.press("ArrowRight")
    assert figure.locator(".readout").inner_text().endswith(cells.nth(1).get_attribute("data-hint"))
    assert focused(page, ".read")

    losses = pd.read_csv(studied / "metrics.csv")["val/loss"].dropna().tolist()
    figure = page.locator("#training figure:has([download='training_loss.csv'])")
    figure.locator(".plot").tap()  # in the middle, at the second of three epochs
    assert f"epoch 2 · valid {losses[1]:.4g}" in figure.locator(".readout").inner_text()
    page.keyboard.press("ArrowRight")
    assert f"epoch 3 · valid {losses[2]:.4g}" in figure.locator(".readout").inner_text()


def test_every_figure_downloads_under_a_name_of_its_own(open_page, studied, read_rows):
    page = open_page(studied / "report.html")
    assert page.locator("figure:not(:has(a[download$='.csv']))").count() == 0
    names = page.locator("[download]").evaluate_all("all => all.map(link => link.download)")
    assert len(set(names)) == len(names)

    page.click("#probes button:text('log-likelihood')")
    with page.expect_download() as download:
        page.locator("#probes a:text('CSV'):visible").first.click()
    assert download.value.suggested_filename.startswith("probes_log-likelihood_")
    stored = read_rows(studied / "probes/nodes.csv", metric="log_likelihood")
    changes = [row["change"] for row in read_rows(download.value.path())]
    assert sorted(changes) == sorted(row["change"] for row in stored)


@pytest.mark.parametrize("screen", [{"width": 1280}, PHONE], ids=["laptop", "phone"])
def test_a_large_graph_fits_the_width_and_keeps_its_controls_in_view(open_page, studied, screen):
    page = open_page(studied / "report.html", search="large", **screen)
    page.evaluate("document.body.style.fontFamily = 'DejaVu Sans'")
    page.select_option("#explainer", "random")
    page.fill("#threshold", "0")
    boxes = page.locator(".node").evaluate_all(BOXES)
    assert len(boxes) >= 37
    assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
    (frame,) = page.locator("#graph").evaluate_all(BOXES)
    assert all(frame["left"] < box["left"] and box["right"] < frame["right"] for box in boxes)
    for box in boxes:
        beside = [b for b in boxes if b["left"] < box["right"] and box["left"] < b["right"]]
        assert sum(b["top"] < box["bottom"] and box["top"] < b["bottom"] for b in beside) == 1

    for part in ("#passages", ".node >> nth=0", ".node >> nth=-1"):
        page.locator(part).evaluate("element => element.scrollIntoView()")
        shown, controls = (page.locator(s).evaluate_all(BOXES)[0] for s in (part, "#controls"))
        assert 0 <= shown["top"] < controls["top"] < controls["bottom"] < 800
    page.select_option("#explainer", "deletion")
    assert "−" in page.inner_text("#links")
    assert page.evaluate(BROKEN_NUMBERS) == []


def test_a_swipe_that_starts_on_a_node_scrolls_and_a_tap_chooses_it(open_page, studied):
    page = open_page(studied / "report.html", search="large", **PHONE)
    node = page.locator(".node").nth(8)
    node.evaluate("element => element.scrollIntoView({block: 'center'})")
    box, before = node.bounding_box(), page.evaluate("scrollY")
    touch = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
        point = {"x": box["x"] + 20, "y": box["y"] + 10 - 30 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    page.wait_for_function("before => scrollY > before + 60", arg=before)
    assert page.input_value("#target") == "-1"
    node.tap()
    assert page.input_value("#target") == node.get_attribute("data-node")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_follows_the_colour_scheme_with_readable_text(open_page, studied, scheme):
    page = open_page(studied / "report.html", color_scheme=scheme)
    parts = "body, nav, .node, #passages, #panel, .cautions, .choices button, .tiles div"
    pairs = page.locator(parts).evaluate_all(
        "all => all.map(e => getComputedStyle(e)).map(s => [s.backgroundColor, s.color])"
    )
    assert (luminance(pairs[0][0]) < 0.1) == (scheme == "dark")
    for pair in pairs:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) > 4.5


def test_a_run_of_format_1_gives_a_working_page(open_page, tmp_path):
    run = shutil.copytree(STORED / "finished", tmp_path / "run")
    write_report([run], run / "report.html")
    page = open_page(run / "report.html", search="Galinora Road")
    assert "Galinora Road" in page.inner_text("#passages")
    assert page.inner_text("#command code").startswith("dqg explain checkpoint=. split=valid")
