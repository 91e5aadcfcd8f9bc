"""The results page, and the tables and figures that it links to. None of them quotes the data."""

from collections import Counter
from pathlib import Path
from string import Template
from urllib.parse import quote

from dqg.files import write_text
from dqg.report.tables import write_table
from experiments.paper import claim_tables as claims
from experiments.paper import conditions, explainer_tables, figures, probe_tables, score_tables
from experiments.paper.arms import EVERY_ARM
from experiments.paper.findings import Finding, find_all
from experiments.paper.formats import as_text, frame, markdown, save_figure, write_formats
from experiments.paper.headlines import sentences
from experiments.paper.repeats import repeats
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
    repeats,
)


def write_page(runs: Runs, page: Path, copies: Path) -> None:
    """The page's CSV files and pictures go to a folder of its name, and all formats to `copies`."""
    folder, parts = page.with_suffix(""), find_all(runs)
    findings = [found for part in parts.values() for found in part]
    tables = [make(runs) for make in TABLES]
    tables += [claims.all_claims(findings), claims.intervals(findings)]
    for table in tables:
        write_table(folder / f"{table.name}.csv", frame(table))
        write_formats(table, copies)
    _write_figures(runs, findings, folder, copies)

    shown = {table.name.replace("-", "_"): table for table in tables}
    shown |= {"what_matters": claims.what_matters(runs)}
    shown |= {"arms": conditions.arms(runs), "settings": conditions.settings(runs)}
    shown |= {"puzzle": probe_tables.puzzle(runs)}
    for name, part in parts.items():
        shown[f"{name}_by_arm"] = claims.by_arm(part)
        shown[f"{name}_between_arms"] = claims.between_arms(part)
    fields = {name: markdown(table) for name, table in shown.items() if table.rows}
    tally = Counter(found.verdict.word for found in findings)
    decided = [found for found in findings if found.verdict.word != UNTOLD]
    missing = ", ".join(arm for arm in EVERY_ARM if arm not in runs)
    text = Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        fields,
        headlines=sentences(findings),
        data=as_text(conditions.data(runs)),
        size=conditions.size(runs),
        runs=len(runs.every),
        seeds=runs.seeds,
        missing=f" Not run: {missing}." if missing else "",
        claims=len(findings),
        tally=f"{tally[HOLDS]} hold, {tally[FAILS]} fail and {tally[UNTOLD]} cannot be told",
        surviving=f"{sum(found.survives for found in decided)} of the {len(decided)}",
        kinds="\n".join(f"| {kind} | {kind.value} |" for kind in Expect),
        folder=quote(folder.name),
        files="\n".join(_link(table, quote(folder.name)) for table in tables),
    )
    write_text(page, text)


def _link(table: Table, folder: str) -> str:
    return f"| [{table.name}.csv]({folder}/{table.name}.csv) | {as_text(table.caption)} |"


def _write_figures(runs: Runs, findings: list[Finding], folder: Path, copies: Path) -> None:
    drawn = {"effects": figures.effects(findings), "probes": figures.probes(runs)}
    for name, (key, measure) in figures.FIGURES.items():
        points = figures.curve_points(runs, key)
        write_table(folder / f"{name}.csv", points)
        drawn[name] = figures.curves(points, measure)
    for name, figure in drawn.items():
        save_figure(figure, folder / f"{name}.png")
        save_figure(figure, copies / f"{name}.pdf")
