"""Remake docs/report.png from a run on the sample: its report's findings and one example."""

import io
import os
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from dqg.report.page.render import write_report
from dqg.runs.names import REPORT

PICTURE = Path(__file__).parents[1] / "docs" / "report.png"
STYLE = """
section:not(#findings, #examples), #source { display: none }
main { padding-bottom: 8px }
#panel { position: static }
"""
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


def main(run: Path) -> None:
    if not (chromium := shutil.which(os.environ.get("DQG_CHROMIUM", "chromium"))):
        sys.exit("The screenshot needs chromium on PATH, or a browser's path in DQG_CHROMIUM")
    write_report([run], run / REPORT)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1180, "height": 760})
        page.goto((run / REPORT).resolve().as_uri())
        page.add_style_tag(content=STYLE)
        page.locator("#list button").nth(2).click()
        page.locator("#threshold").fill("0.1")
        page.evaluate("scrollTo(0, 0)")
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
    picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
