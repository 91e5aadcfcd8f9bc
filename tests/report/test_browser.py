"""The page in headless Chromium, against the run's own files."""

import csv
import shutil
from pathlib import Path

import pytest

from dqg.report.page.render import write_report

GRAPH = "document.getElementById('graph')._cyreg.cy"


def rows(path, **wanted):
    with path.open(newline="", encoding="utf-8") as lines:
        found = list(csv.DictReader(lines))
    return [row for row in found if all(row[key] == str(value) for key, value in wanted.items())]


def strong_links(run, id, of, node, explainer, threshold):
    example = rows(run / "explanations/targets.csv", id=id)[0]["example"]
    links = rows(
        run / "explanations/links.csv", example=example, of=of, node=node, explainer=explainer
    )
    return {
        (frozenset((int(link["source"]), int(link["target"]))), float(link["strength"]) > 0)
        for link in links
        if abs(float(link["strength"])) >= threshold
    }


def drawn_links(page):
    drawn = page.evaluate(
        f"{GRAPH}.edges('.kept').map(e => "
        "[e.source().data('place'), e.target().data('place'), e.data('colour')])"
    )
    return {(frozenset(ends), colour == "#2563a8") for *ends, colour in drawn}


def point_at(page, node):
    page.locator("#graph").evaluate("element => element.scrollIntoView({block: 'end'})")
    box, at = page.locator("#graph").bounding_box(), f"{GRAPH}.$id('n{node}').renderedPosition()"
    place = page.evaluate(at)
    return box["x"] + place["x"], box["y"] + place["y"]


def find(page, text):
    page.fill("#search", text)
    assert page.inner_text("#count").startswith("1 of")


@pytest.fixture
def page(open_page, studied):
    return open_page(studied / "report.html")


def test_a_click_shows_the_explanation_in_the_runs_tables(page, studied, read_lines):
    find(page, "007")
    graph = next(line for line in read_lines(studied / "graphs.jsonl") if line["id"] == "007")
    targets = rows(studied / "explanations/targets.csv", id="007", of="selection")
    node = int(max(targets, key=lambda target: int(target["candidates"]))["node"])
    text, *_, places = graph["nodes"][node]
    page.mouse.move(*point_at(page, node))
    lit = page.locator("#passages .lit[data-node]").all_text_contents()
    assert lit == [graph["words"][place].strip() for place in places]

    page.mouse.click(*point_at(page, node))
    assert f"Why is “{text}”" in page.inner_text("#caption")
    assert drawn_links(page) == strong_links(studied, "007", "selection", node, "deletion", 0.5)
    seen = []
    for name, view in (("random", "selection"), ("random on the stand-in", "stand_in")):
        page.select_option("#explainer", name)
        for threshold in (0, 0.4):
            page.fill("#threshold", str(threshold))
            seen.append(drawn_links(page))
            assert seen[-1] == strong_links(studied, "007", view, node, "random", threshold)
    assert seen[0] > seen[1]

    page.click("#questions button")
    assert "Why ask" in page.inner_text("#caption")
    assert drawn_links(page) == strong_links(studied, "007", "question", -1, "deletion", 0.4)


def test_the_answer_and_the_selected_phrases_are_marked(copy_run, open_page, read_lines):
    def select_the_second(lines):
        for line in lines:
            line["selection"] = [0.9 if n == 1 else 0.1 for n in range(len(line["selection"]))]
        return lines

    run = copy_run("run", edit=select_the_second)
    write_report([run], run / "report.html")
    page = open_page(run / "report.html")
    find(page, "=1+1")
    graph = next(line for line in read_lines(run / "graphs.jsonl") if line["id"] == "=1+1")
    assert graph["answer"] in "".join(page.locator("#passages p .answer").all_text_contents())
    selected = page.locator("#passages p .selected[data-node]").all_text_contents()
    assert selected == [graph["words"][place].strip() for place in graph["nodes"][1][3]]
    assert page.locator("#controls").is_visible()  # Its explanations were found under its id.


def test_examples_sort_by_score_and_tabs_switch(page, studied, read_lines):
    lines = sorted(read_lines(studied / "predictions.jsonl"), key=lambda line: line["score"])
    page.select_option("#sort", "Lowest log-probability")
    assert page.locator("#list span").all_text_contents() == [line["question"] for line in lines]
    page.locator("#list button").last.click()
    assert page.text_content("#questions button span") == lines[-1]["prediction"]
    page.fill("#search", "no example says this")
    assert page.locator("#example").is_hidden()

    page.click("#probes button:text('log-likelihood')")
    (row,) = rows(
        studied / "probes/nodes.csv", feature="in_answer", probe="zeroed", metric="log_likelihood"
    )
    shown = page.locator("#probes .value:visible").first.inner_text().replace("−", "-").split()
    expected = [float(row[key]) for key in ("change", "change_low", "change_high")]
    precision = 10 ** -len(shown[0].partition(".")[2])
    assert [float(shown[n]) for n in (0, 1, 3)] == pytest.approx(expected, abs=precision)

    page.click("#scores summary")
    with page.expect_download() as download:
        page.click("#scores a:text('CSV')")
    assert rows(Path(download.value.path()))[0]["score"] == "BLEU-4"


def test_markup_stays_text(page, markup):
    find(page, "<b>id</b>")
    for part in ("#passages b", "#questions", "#list", "#source"):
        assert markup in page.locator(part).first.text_content()
    assert page.inner_text("#example-id") == "Example <b>id</b>"
    assert page.locator("#controls").is_visible()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)


def test_a_phone_scrolls_only_downwards_and_taps_nodes(open_page, studied, read_lines):
    page = open_page(studied / "report.html", width=360, has_touch=True)
    find(page, "007")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    node = page.evaluate(f"{GRAPH}.nodes().min(n => n.position('x')).ele.data('place')")
    page.touchscreen.tap(*point_at(page, node))
    assert page.input_value("#target") == str(node)


def test_runs_stand_side_by_side(copy_run, open_page, tmp_path, markup):
    def reworded(lines):
        return [line | {"prediction": f"Why {line['id']}?"} for line in reversed(lines[1:])]

    runs = [copy_run("a"), copy_run("b", edit=reworded, init_from=markup)]
    write_report(runs, tmp_path / "both.html")
    page = open_page(tmp_path / "both.html")
    find(page, "=1+1")
    page.click("#questions button:has-text('Why =1+1?')")
    assert page.text_content("#caption").startswith(f"init_from={markup}: Why ask")
    find(page, "007")
    assert "not scored on this example" in page.inner_text("#questions")
    assert "not scored on the same examples" in page.inner_text("#findings")
    assert page.locator("img").count() == 0


def test_a_run_without_graphs_shows_what_it_has(copy_run, open_page):
    run = copy_run("old")
    (run / "graphs.jsonl").unlink()
    write_report([run], run / "report.html")
    page = open_page(run / "report.html")
    find(page, "007")
    assert drawn_links(page) == strong_links(run, "007", "question", -1, "deletion", 0.5)

    shutil.rmtree(run / "explanations")
    write_report([run], run / "report.html")
    page.reload()
    find(page, "007")
    assert page.locator("#no-graph").is_visible()
    answer = page.locator("#questions span").first.text_content()
    assert set(page.locator("#passages mark").all_text_contents()) == {answer}
