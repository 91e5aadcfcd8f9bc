"""The results page, and the tables and figures that it links to. None of them quotes the data."""

from collections import Counter
from pathlib import Path
from string import Template
from urllib.parse import quote

from dqg.files import write_text
from dqg.report.tables import write_table
from experiments.paper import claim_tables as claims
from experiments.paper import conditions, explainer_tables, figures, probe_tables, score_tables
from experiments.paper.arms import ARMS
from experiments.paper.findings import find_all
from experiments.paper.formats import as_text, markdown, save_figure, write_formats
from experiments.paper.runs import Runs
from experiments.paper.table import Table
from experiments.paper.verdicts import FAILS, HOLDS, UNTOLD, Expect

TEMPLATE = Path(__file__).with_name("page.md")
TABLES = (
    score_tables.selection,
    probe_tables.table_2,
    probe_tables.table_3,
    probe_tables.table_4,
    explainer_tables.table_5,
    explainer_tables.table_6,
    score_tables.table_7,
    score_tables.table_10,
    explainer_tables.explainers,
    explainer_tables.stand_in,
    score_tables.pan,
)
FORMATS = {"Markdown": "md", "LaTeX": "tex", "CSV": "csv", "PDF": "pdf"}


def write_page(runs: Runs, page: Path) -> None:
    """The tables and figures go to a folder of the page's name."""
    folder, parts = page.with_suffix(""), find_all(runs)
    findings = [found for part in parts.values() for found in part]
    tables = [*(make(runs) for make in TABLES), claims.all_claims(findings)]
    for table in tables:
        write_formats(table, folder)
    _write_figures(runs, folder)

    shown = {table.name.replace("-", "_"): table for table in tables}
    shown |= {"answers": claims.answers(findings), "what_matters": claims.what_matters(runs)}
    shown |= {"arms": conditions.arms(runs), "settings": conditions.settings(runs)}
    shown |= {"puzzle": probe_tables.puzzle(runs)}
    for name, part in parts.items():
        shown[f"{name}_by_arm"] = claims.by_arm(part)
        shown[f"{name}_between_arms"] = claims.between_arms(part)
    fields = {name: markdown(table) for name, table in shown.items() if table.rows}
    departures, tally = conditions.departures(runs), Counter(f.verdict.word for f in findings)
    missing = ", ".join(arm for arm in ARMS if arm not in runs)
    text = Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        fields,
        data=as_text(conditions.data(runs)),
        size="a [reduced size](#settings)" if departures else "the published size",
        runs=len(runs.every),
        seeds=runs.seeds,
        missing=f" Not run: {missing}." if missing else "",
        tally=f"{tally[HOLDS]} hold, {tally[FAILS]} fail and {tally[UNTOLD]} cannot be told",
        kinds="\n".join(f"| {kind} | {kind.value} |" for kind in Expect),
        folder=quote(folder.name),
        files="\n".join(_links(table, quote(folder.name)) for table in tables),
    )
    write_text(page, text)


def _links(table: Table, folder: str) -> str:
    links = (f"[{name}]({folder}/{table.name}.{suffix})" for name, suffix in FORMATS.items())
    return f"| {as_text(table.caption)} | {', '.join(links)} |"


def _write_figures(runs: Runs, folder: Path) -> None:
    drawn = {"probes": figures.probes(runs)}
    for name, (key, measure) in figures.FIGURES.items():
        points = figures.curve_points(runs, key)
        write_table(folder / f"{name}.csv", points)
        drawn[name] = figures.curves(points, measure)
    for name, figure in drawn.items():
        for kind in ("pdf", "png"):
            save_figure(figure, folder / f"{name}.{kind}")
