"""Whether one model's explanations are true to it."""

from collections.abc import Iterator

import pandas as pd

from dqg.report.page.blocks import Block, Folded, Grid, Section, Table, Tabs
from dqg.report.page.charts import Line, Lines
from dqg.report.page.results import Results
from dqg.report.page.setup import settings_of
from dqg.report.page.words import VIEWS, counted, digits_for, estimate, listed
from dqg.runs.names import EXPLANATIONS

CURVES = {
    "fidelity_plus": "Fidelity+: top links deleted (higher is better)",
    "fidelity_minus": "Fidelity−: top links alone kept (lower is better)",
}
CHECKS = {
    "stability": ("Stability", "Rank correlation with another seed's explanation; 1 is best."),
    "randomised": (
        "Randomised weights",
        "Rank correlation with the explanation of an untrained graph encoder; 0 is best.",
    ),
    "agreement": (
        "Agreement with the probes",
        "Rank correlation, over edge labels, of the probes' harm and the explainer's weight.",
    ),
    "feature_masks": ("Feature masks", "The mean mask on each node feature."),
}
SHARE = 0.2  # of the links, for the finding
GAIN = "fidelity_plus_over_random"


def section(run: Results) -> Section:
    columns = "of explainer predicted share examples targets " + " ".join(CURVES)
    fidelity = run.table(f"{EXPLANATIONS}/fidelity", columns)
    notes = run.skipped(EXPLANATIONS)
    if fidelity is None:
        if "split" not in run.config and settings_of(run).get("analysis.mode") == "quick":
            notes.append("No fidelity curves, heat map or heads, as the run had analysis=quick.")
        return Section("Explainers", notes=notes)
    colours = {name: colour for colour, name in enumerate(fidelity["explainer"].unique())}
    panels: dict[str, list[Block]] = {}
    for view, rows in fidelity.groupby("of", sort=False):
        groups: dict[str, list[Block]] = {
            predicted: [Grid([_curves(part, column, colours) for column in CURVES])]
            for predicted, part in rows.groupby("predicted", sort=False)
        }
        checks = list(_checks(run, view))
        panels[VIEWS.get(view, view)] = [Tabs("Nodes", groups)]
        panels[VIEWS.get(view, view)] += [Folded("Further checks", checks)] if checks else []
    blocks: list[Block] = [Tabs("Explaining", panels)]
    findings = list(_about_fidelity(fidelity))
    if (stand_in := run.table(f"{EXPLANATIONS}/stand_in", "of metric value")) is not None:
        blocks.append(Folded("The stand-in beside the real model", [Table("Stand-in", stand_in)]))
        findings += _about_stand_in(stand_in)
    intro = (
        "Fidelity is the fall in a prediction's probability, in points, when links are taken away "
        f"in an explainer's order; here on {counted(fidelity['examples'].max(), 'example')}. "
        "Bands are 95% intervals."
    )
    return Section("Explainers", intro, blocks, findings, notes)


def _curves(rows: pd.DataFrame, column: str, colours: dict[str, int]) -> Block:
    lines = []
    for name, part in rows.dropna(subset=column).groupby("explainer", sort=False):
        part = part.sort_values("share")
        low, high = (part[f"{column}_{end}"] for end in ("low", "high"))
        band = (low.tolist(), high.tolist()) if low.notna().all() else None
        x, y = (100 * part["share"]).tolist(), part[column].tolist()
        lines.append(Line(name, colours[name], x, y, band, dashed=name == "random"))
    return Lines(CURVES[column], lines, "% of links")


def _checks(run: Results, view: str) -> Iterator[Block]:
    for name, (title, note) in CHECKS.items():
        table = run.table(f"{EXPLANATIONS}/{name}", "of")
        if table is not None and len(rows := table[table["of"] == view]):
            yield Table(title, rows.drop(columns="of"), note)


def _about_fidelity(table: pd.DataFrame) -> Iterator[str]:
    if f"{GAIN}_low" not in table:
        return
    view = table["of"].iloc[0]
    rows = table[(table["of"] == view) & (table["predicted"] == "all") & (table["share"] == SHARE)]
    rows = rows[rows["explainer"] != "random"].dropna(subset=f"{GAIN}_low")
    if rows.empty:
        return
    best = rows.nlargest(1, GAIN).to_dict("records")[0]
    about = f"For {VIEWS.get(view, view)}, on {counted(best['examples'], 'example')}"
    text = (
        f"{about}, `{best['explainer']}` has the highest fidelity+: deleting "
        f"its top {SHARE:.0%} of links costs {estimate(best, GAIN, digits_for(rows[GAIN]))} points "
        "of probability more than deleting at random."
    )
    weak = [f"`{name}`" for name in rows[rows[f"{GAIN}_low"] <= 0]["explainer"]]
    if len(weak) == len(rows):
        yield f"{about}, no explainer's fidelity+ measurably beats random."
    else:
        yield text + f" Not measurably better than random: {listed(weak)}." * bool(weak)


def _about_stand_in(table: pd.DataFrame) -> Iterator[str]:
    for row in table[table["metric"] == "kappa"].dropna(subset="value").to_dict("records"):
        yield (
            f"The stand-in's selections agree with the real model's at a kappa of "
            f"{estimate(row, 'value')}, where 0 is chance and 1 is full agreement."
        )
