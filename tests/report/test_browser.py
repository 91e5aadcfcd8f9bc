"""The example browser in headless Chromium, against the run's own files."""

import re
import shlex
import shutil

import pytest

from dqg.report.page.render import write_report
from dqg.report.tables import read_table, write_table


@pytest.fixture
def explained(studied, read_rows):
    """The rows of a table in `explanations/` that are about the example 007."""
    example = read_rows(studied / "explanations/targets.csv", id="007")[0]["example"]

    def read(name, **wanted):
        return read_rows(studied / f"explanations/{name}.csv", example=example, **wanted)

    return read


@pytest.fixture
def strong_links(explained):
    def find(of, node, explainer, threshold):
        return {
            (frozenset((link["source"], link["target"])), float(link["weight"]) >= 0)
            for link in explained("links", of=of, node=node, explainer=explainer)
            if abs(float(link["strength"])) >= threshold
        }

    return find


@pytest.fixture
def graphs(studied, read_lines):
    return {line["id"]: line for line in read_lines(studied / "graphs.jsonl")}


@pytest.fixture
def page(open_page, studied):
    return open_page(studied / "report.html", search="007")


@pytest.fixture
def report_on(open_page):
    def report(run, **options):
        write_report([run], run / "report.html")
        return open_page(run / "report.html", **options)

    return report


def drawn_links(page):
    drawn = page.locator(".edge.kept").evaluate_all(
        "all => all.map(e => [e.dataset.source, e.dataset.target, e.matches('.supports')])"
    )
    return {(frozenset(ends), supports) for *ends, supports in drawn}


def shades(page):
    """Each word's depth of colour, negative if it opposes."""
    return page.locator("#passages .word").evaluate_all(
        "all => all.map(e => e.style.getPropertyValue('--size') * (e.matches('.opposes') ? -1 : 1))"
    )


def numbers(page, selector):
    texts = page.locator(f"{selector} .number").all_text_contents()
    return [float(text.replace("−", "-").rstrip("%")) for text in texts]


def node_button(page, node):
    return page.locator(f".node[data-node='{node}']")


def test_a_click_shows_the_explanation_in_the_runs_tables(page, graphs, explained, strong_links):
    target = max(explained("targets", of="selection"), key=lambda row: int(row["candidates"]))
    node, graph = int(target["node"]), graphs["007"]
    text, *_, places = graph["nodes"][node]
    node_button(page, node).hover()
    lit = page.locator("#passages .word.lit").all_text_contents()
    assert lit == [graph["words"][place].strip() for place in places]

    node_button(page, node).click()
    assert f"Why is “{text}”" in page.inner_text("#caption")
    assert drawn_links(page) == strong_links("selection", node, "deletion", 0.5)
    seen = []
    for name, view in (("random", "selection"), ("random on the stand-in", "stand_in")):
        page.select_option("#explainer", name)
        for threshold in (0, 0.4):
            page.fill("#threshold", str(threshold))
            seen.append(drawn_links(page))
            assert seen[-1] == strong_links(view, node, "random", threshold)
    assert seen[0] > seen[1]
    assert "The stand-in is a small, separate GNN" in page.inner_text("#caption")

    page.click("#questions button")
    assert "Why ask" in page.inner_text("#caption")
    assert drawn_links(page) == strong_links("question", -1, "deletion", 0.4)


def test_an_unselected_node_is_given_its_probability_of_selection(copy_run, report_on):
    run = copy_run("run")
    targets = read_table(run / "explanations/targets.csv", ["id"])
    targets = targets.assign(selected=False, probability=0.89, graph_effect=0.25)
    write_table(run / "explanations/targets.csv", targets)
    page = report_on(run, search="007")
    node_button(page, 1).click()
    assert (
        "not selected? Probability of selection 0.11, and 0.36 with no edges at all: "
        "the whole graph's effect on this decision is 0.25."
    ) in page.inner_text("#caption")


@pytest.mark.parametrize(("largest", "width"), [(0.005, 1.225), (0.3, 5.5)])
def test_a_links_width_follows_its_weight_and_not_its_rank(copy_run, report_on, largest, width):
    run = copy_run("run")
    links = read_table(run / "explanations/links.csv")
    write_table(run / "explanations/links.csv", links.assign(weight=largest * links["strength"]))
    page = report_on(run, search="007")
    widths = page.locator(".edge.kept path").evaluate_all(
        "all => all.map(e => parseFloat(getComputedStyle(e).strokeWidth.replace('calc(', '')))"
    )
    assert max(widths) == pytest.approx(width)
    assert abs(numbers(page, "#links")[0]) == largest
    assert ("negligible" in page.inner_text("#caption")) == (largest < 0.01)


def test_words_are_shaded_by_their_weights(page, graphs, explained):
    (target,) = explained("targets", of="question")
    effect = float(target["graph_effect"])
    assert numbers(page, "#caption")[2] == pytest.approx(effect, rel=0.05, abs=1e-5)

    rows = explained("words", explainer="integrated_gradients")
    assert page.locator("#passages .word").all_text_contents() == [
        word.strip() for word in graphs["007"]["words"]
    ]
    weights = [float(row["weight"]) for row in rows]
    assert shades(page) == pytest.approx([max(-1, min(1, w / 0.1)) for w in weights], abs=1e-4)
    top = max(range(len(weights)), key=lambda place: abs(weights[place]))
    page.locator("#passages .word").nth(top).click()
    told = re.search(r"weight (\S+) in the question", page.inner_text("#word"))[1]
    assert float(told.replace("−", "-")) == pytest.approx(weights[top], rel=0.05)


def test_a_generated_word_shows_its_sources(page, graphs, explained):
    rows = explained("sources", step=1)
    weights = shades(page)
    page.click(".piece[data-step='1']")
    assert f"Where is “{rows[0]['piece'].strip()}” from?" in page.inner_text("#caption")
    copied = float(rows[0]["copied"])
    assert ("It was copied" in page.inner_text("#caption")) == (copied > 0.5)
    assert numbers(page, "#caption")[1] == pytest.approx(100 * copied, abs=0.51)
    attention = {int(row["position"]): float(row["attention"]) for row in rows}
    expected = [attention.get(place, 0) for place in range(len(graphs["007"]["words"]))]
    assert shades(page) == pytest.approx(expected, abs=1e-4)
    assert numbers(page, "#links") == pytest.approx(list(attention.values()), abs=0.0051)

    page.click("#questions button")
    assert shades(page) == weights


def test_passages_stand_in_the_order_of_reading_with_each_title_once(page, graphs):
    graph = graphs["large"]
    assert graph["order"] != sorted(graph["order"])
    page.fill("#search", "large")
    read = [graph["context"][place] for place in graph["order"]]
    shown = page.locator("#passages p").all_text_contents()
    assert [text.strip() for text in shown] == [f"{p['title']}: {p['text']}" for p in read]
    assert page.inner_text("#source summary").endswith("(the model read them in another order)")


def test_a_narrowed_example_says_that_it_was_read_in_part(copy_run, report_on):
    file = (run := copy_run("run")) / "graphs.jsonl"
    file.write_bytes(file.read_bytes().replace(b'"narrowed":false', b'"narrowed":true'))
    summary = report_on(run, search="large").inner_text("#source summary")
    assert summary.endswith("read them only in part and in another order)")


def test_any_node_tells_its_tag_probability_and_words(copy_run, report_on, graphs):
    def select_the_second(lines):
        for line in lines:
            line["selection"] = [0.9 if n == 1 else 0.1 for n in range(len(line["selection"]))]
        return lines

    run = copy_run("run", edit=select_the_second)
    shutil.rmtree(run / "explanations")
    page, graph = report_on(run, search="=1+1"), graphs["=1+1"]
    assert graph["answer"] in "".join(page.locator("#passages .answer").all_text_contents())
    selected = page.locator("#passages .word.selected").all_text_contents()
    assert selected == [graph["words"][place].strip() for place in graph["nodes"][1][3]]

    text, _, tag, places = graph["nodes"][3]
    node_button(page, 3).click()
    assert page.inner_text("#node").startswith(f"“{text}”: tag {tag}")
    assert page.inner_text("#node").endswith("Probability of selection 0.10.")
    assert page.locator("#passages .word.chosen").count() == len(places)


def test_examples_sort_by_score(page, studied, read_lines):
    lines = sorted(read_lines(studied / "predictions.jsonl"), key=lambda line: line["score"])
    page.fill("#search", "")
    page.select_option("#sort", "Lowest log-probability")
    assert page.locator("#list span").all_text_contents() == [line["question"] for line in lines]
    page.locator("#list button").last.click()
    assert page.text_content("#questions [data-run] .text") == lines[-1]["prediction"]
    page.fill("#search", "no example says this")
    assert page.locator("#example").is_hidden()


def test_search_ignores_accents_and_the_kind_of_quote(page):
    for typed in ("zoe o'leary's \"CAFE\"", "Zoe\u0308 O`Łeary «café»"):
        page.fill("#search", typed)
        assert page.inner_text("#count") == "1 of 8"
        assert "Zoë" in page.inner_text("#questions")


@pytest.mark.usefixtures("data_restored")
def test_the_command_for_an_unexplained_example_adds_it_to_the_page(
    studied, tmp_path, report_on, run_dqg, monkeypatch
):
    run = shutil.copytree(studied, tmp_path / "moved run")
    targets = read_table(run / "explanations/targets.csv", ["id"])
    write_table(run / "explanations/targets.csv", targets[targets["id"] != "<b>id</b>"])
    page = report_on(run)
    page.check("#explained")
    assert page.inner_text("#count") == "7 of 8"
    assert page.locator("#command").is_hidden()
    page.uncheck("#explained")
    page.fill("#search", "<b>id</b>")

    monkeypatch.chdir(run)
    for command in page.inner_text("#command code").split(" && "):
        program, *arguments = shlex.split(command)
        assert (program, run_dqg(*arguments)) == ("dqg", 0)
    page.reload()
    assert page.inner_text("#example-id") == "Example <b>id</b>"
    assert page.locator("#command").is_hidden()
    assert drawn_links(page)
    assert any(shades(page))


def test_markup_stays_text(page, markup):
    page.fill("#search", "<b>id</b>")
    for part in ("#passages", "#questions", "#list", "#source"):
        assert markup.partition("&")[0] in page.locator(part).first.text_content()
    assert page.inner_text("#example-id") == "Example <b>id</b>"
    assert page.locator("#controls").is_visible()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_after_back_the_controls_and_the_example_are_as_they_were(page):
    def state():
        controls = [page.input_value(f"#{name}") for name in ("search", "sort", "threshold")]
        texts = [page.inner_text(f"#{name}") for name in ("list", "example-id", "panel")]
        return controls, texts, drawn_links(page)

    page.fill("#search", "the")
    page.select_option("#sort", "Lowest log-probability")
    page.locator("#list button").nth(2).click()
    node_button(page, 2).click()
    page.select_option("#explainer", "random")
    page.fill("#threshold", "0.15")
    before = state()
    page.goto("about:blank")
    page.go_back()
    assert state() == before


def test_runs_stand_side_by_side_and_keep_the_chosen_node(copy_run, open_page, tmp_path, markup):
    def reworded(lines):
        return [line | {"prediction": f"Why {line['id']}?"} for line in reversed(lines[1:])]

    runs = [copy_run("a"), copy_run("b", edit=reworded, init_from=markup)]
    write_report(runs, tmp_path / "both.html")
    page = open_page(tmp_path / "both.html", search="=1+1")
    node_button(page, 4).click()
    page.click("[data-run='1'] button")
    assert page.text_content("#caption").startswith(f"init_from={markup}: Why is")
    assert node_button(page, 4).get_attribute("aria-pressed") == "true"
    page.click("[data-run='1'] button")
    assert page.text_content("#caption").startswith(f"init_from={markup}: Why ask")
    assert page.inner_text("[data-run='1'] .text").startswith("Why =1+1?\nWhen explained: ")

    page.fill("#search", "007")
    assert "not scored on this example" in page.inner_text("#questions")
    assert "not scored on the same examples" in page.inner_text("#findings")
    assert page.locator("img").count() == 0


def test_a_run_with_fewer_files_shows_what_it_has(copy_run, report_on, strong_links):
    run = copy_run("run")
    (run / "explanations/links.csv").rename(run / "links.csv")  # as for a model without edges
    page = report_on(run, search="007")
    assert any(shades(page))
    assert page.locator("#threshold").is_hidden()

    (run / "links.csv").rename(run / "explanations/links.csv")
    (run / "graphs.jsonl").unlink()
    page = report_on(run, search="007")
    assert drawn_links(page) == strong_links("question", -1, "deletion", 0.5)

    shutil.rmtree(run / "explanations")
    page = report_on(run, search="007")
    assert page.locator("#no-graph").is_visible()
    answer = page.locator("#questions .text").first.text_content()
    assert set(page.locator("#passages mark").all_text_contents()) == {answer}
