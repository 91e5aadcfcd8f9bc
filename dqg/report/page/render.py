"""Putting the page together."""

import base64
import hashlib
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from dqg.errors import DqgError
from dqg.files import write_text
from dqg.report.page import (
    curves,
    differences,
    explainers,
    heads,
    means,
    probes,
    scores,
    setup,
    slices,
)
from dqg.report.page.blocks import Section
from dqg.report.page.command import explain_command
from dqg.report.page.examples import Browser, Source, browse
from dqg.report.page.groups import group_runs
from dqg.report.page.merging import merge
from dqg.report.page.results import Results, find_runs
from dqg.report.page.words import counted, digits_for, listed, number, span

log = logging.getLogger(__name__)

ASSETS = Path(__file__).parent / "assets"
# They are joined into one script, in which each may use those before it.
SCRIPTS = (
    "dom",
    "tabs",
    "charts",
    "layout",
    "graph",
    "passages",
    "questions",
    "captions",
    "example",
    "list",
)
MAX_MB = 5.0
BROWSER_BYTES = 6000  # its controls and notes


@dataclass
class Page:
    title: str
    chips: list[str]
    cautions: list[str]
    sections: list[Section]  # The examples come before the last.
    runs: list[tuple[Results, str]]  # with their names in the example browser


def write_report(
    folders: Sequence[Path], output: Path, max_mb: float = MAX_MB, names: Sequence[str] = ()
) -> None:
    """One file that needs nothing else, of a run, several, or the jobs of a sweep.
    Each of the `names` names a group of runs, as in "Ours: model=multihead heads=8"."""
    found, empty = find_runs(folders)
    added, unmerged = merge(found)
    runs = list(added)
    if names and len(runs) == 1:
        raise DqgError("--name is for a report of several runs")
    for caution in unmerged:
        log.warning(caution)
    page = _of_one(runs[0]) if len(runs) == 1 else _of_several(runs, folders, names)
    page.cautions += [f"Job `{job.name}` of the sweep left no results." for job in empty]
    page.cautions += unmerged
    needed = len(_render(page, Browser()).encode()) + BROWSER_BYTES
    if needed > max_mb * 1e6:
        raise DqgError(f"this report needs {needed / 1e6:.2f} MB without examples: raise --max-mb")
    sources = [
        Source(run, name, added[run], explain_command(run, output, alone=len(found) == 1))
        for run, name in page.runs
    ]
    write_text(output, _render(page, browse(sources, int(max_mb * 1e6) - needed)))


def _of_one(run: Results) -> Page:
    modules = (scores, slices, curves, probes, explainers, heads, setup)
    parts = [module.section(run) for module in modules]
    chips = setup.summary(setup.settings_of(run))
    return Page(run.name, chips, list(scores.cautions(run)), parts, [(run, run.name)])


def _of_several(runs: Sequence[Results], folders: Sequence[Path], names: Sequence[str]) -> Page:
    if not (scored := [run for run in runs if run.scores()]):
        raise DqgError("none of these runs has scores to compare: report on each by itself")
    groups = group_runs(scored, names)
    parts = [means.scores(groups), differences.section(groups), slices.compared(groups)]
    parts += [curves.compared(groups), means.probed(groups), means.setups(groups)]
    each = [setup.settings_of(run) for run in scored]
    shared = {k: v for k, v in each[0].items() if all(other.get(k) == v for other in each)}
    named = [
        (run, group.name + f" seed={run.config['seed']}" * (len(group.runs) > 1))
        for group in groups
        for run in group.runs
    ]
    title = counted(len(scored), "run") + f" of {folders[0].resolve().name}" * (len(folders) == 1)
    return Page(title, setup.summary(shared), list(_cautions(runs, scored)), parts, named)


def _cautions(runs: Sequence[Results], scored: Sequence[Results]) -> Iterator[str]:
    if unscored := [f"`{run.name}`" for run in runs if run not in scored]:
        yield f"Left out for having no scores: {listed(unscored)}."
    if len({run.examples_key for run in scored}) > 1:
        yield "These runs were not all scored on the same examples, so not all scores compare."
    if len({run.record.get("commit") for run in scored} - {None}) > 1:
        yield "These runs were made by different commits of dqg."
    told = {run: list(scores.cautions(run)) for run in scored}
    for text in dict.fromkeys(text for texts in told.values() for text in texts):
        names = [f"`{run.name}`" for run in scored if text in told[run]]
        which = listed(names) if len(names) <= 4 else f"{len(names)} of the runs"
        yield text + f" That holds for {which}." * (len(names) < len(scored))


def _render(page: Page, browser: Browser) -> str:
    script = "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
    # The browser runs this script and nothing else, and fetches nothing.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        _templates()
        .get_template("page.html")
        .render(
            page=page,
            browser=browser,
            data=Markup(browser.json),
            style=Markup(_asset("page.css") + _asset("charts.css") + _asset("examples.css")),
            file_name=partial(_file_name, Counter()),
            script=Markup(script),
            policy=f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
        )
    )


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "prose": _prose, "download": _download}
    templates.globals |= {"span": span, "zip": zip, "digits_for": digits_for}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _prose(text: str) -> Markup:
    """Code between backticks, and intervals in a quieter type and on one line."""
    html = re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))
    html = re.sub(r"[−\d.,]+ ± [\d.,]*\d", r'<span class="number">\g<0></span>', html)
    return Markup(
        re.sub(r"\([−\d.,%]+ to [−\d.,%]+\)", r'<small class="number">\g<0></small>', html)
    )


def _file_name(used: Counter[str], parts: Sequence[str]) -> str:
    """Such as `heads_1-incoming_head-profiles`. A name that was used before gets a number."""
    name = "_".join("-".join(re.findall(r"[^\W_]+", str(part).lower())) for part in parts)[:120]
    used[name] += 1
    return name if used[name] == 1 else f"{name}_{used[name]}"


def _download(text: str) -> str:
    return f"data:text/plain;charset=utf-8,{quote(text, safe=',:=()')}"
