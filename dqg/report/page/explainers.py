"""Whether one model's explanations are true to it."""

from collections.abc import Iterator

import pandas as pd

from dqg.metrics.bootstrap import MIN_EXAMPLES
from dqg.report.page.blocks import Block, Folded, Grid, Section, Table, Tabs
from dqg.report.page.charts import Line, Lines
from dqg.report.page.results import Results
from dqg.report.page.setup import settings_of
from dqg.report.page.words import VIEWS, counted, digits_for, estimate, listed, too_few
from dqg.runs.names import EXPLANATIONS

UNITS = {"links": "fidelity", "words": "word_fidelity"}  # what is taken away, and its table
CURVES = {
    "fidelity_plus": "Fidelity+: top {} deleted (higher is better)",
    "fidelity_minus": "Fidelity−: top {} alone kept (lower is better)",
}
RANDOMISED = (
    "Randomised weights",
    "Rank correlation with the explanation under random weights; 0 is best.",
)
CHECKS = {
    "links": {
        "stability": ("Stability", "Rank correlation with another seed's explanation; 1 is best."),
        "randomised": RANDOMISED,
        "agreement": (
            "Agreement with the probes",
            "Rank correlation, over edge labels, of the probes' harm and the explainer's weight.",
        ),
        "feature_masks": ("Feature masks", "The mean mask on each node feature."),
    },
    "words": {"word_randomised": RANDOMISED},
}
TERMS = {"explainer": "a method that weighs the links or words behind one prediction"}
STAND_IN = {
    "the stand-in": "a small, separate graph network, trained on the same graphs and labels, which "
    "Goh et al. (2021) explained in place of the real model"
}
SHARE = 0.2  # of the links or words, for the finding
GAIN = "fidelity_plus_over_random"


def section(run: Results) -> Section:
    columns = "of explainer predicted share examples targets " + " ".join(CURVES)
    tables = {unit: run.table(f"{EXPLANATIONS}/{name}", columns) for unit, name in UNITS.items()}
    found = {unit: table for unit, table in tables.items() if table is not None}
    notes = run.skipped(EXPLANATIONS)
    if not found:
        if "split" not in run.config and settings_of(run).get("analysis.mode") == "quick":
            notes.append("No fidelity curves, heat map or heads, as the run had analysis=quick.")
        return Section("Explainers", notes=notes)
    both = pd.concat(found.values())
    colours = {name: colour for colour, name in enumerate(both["explainer"].unique())}
    units = {unit: [_views(run, unit, table, colours)] for unit, table in found.items()}
    blocks: list[Block] = [Tabs("Taking away", units)]
    findings = [text for unit, table in found.items() for text in _about_fidelity(table, unit)]
    effects = run.table(f"{EXPLANATIONS}/graph_effect", "of examples graph_effect")
    if effects is not None:
        note = "The mean fall in a prediction's probability, from 0 to 1, with no edges at all."
        blocks.append(Table("The whole graph's effect", effects, note, digits=3))
        findings += _about_the_graph(effects)
    terms = dict(TERMS)
    if (stand_in := run.table(f"{EXPLANATIONS}/stand_in", "of metric examples value")) is not None:
        blocks.append(Folded("The stand-in beside the real model", [Table("Stand-in", stand_in)]))
        findings += _about_stand_in(stand_in)
        terms |= STAND_IN
    size = both["examples"].max()
    intro = (
        "Fidelity is the fall in a prediction's probability, in points, when links or words are "
        f"taken away in an explainer's order; here on {counted(size, 'example')}. Bands are 95% "
        "intervals."
    )
    return Section("Explainers", intro, blocks, findings, notes + too_few(size), terms)


def _views(run: Results, unit: str, fidelity: pd.DataFrame, colours: dict[str, int]) -> Block:
    panels: dict[str, list[Block]] = {}
    for view, rows in fidelity.groupby("of", sort=False):
        groups: dict[str, list[Block]] = {
            predicted: [Grid([_curves(part, column, unit, colours) for column in CURVES])]
            for predicted, part in rows.groupby("predicted", sort=False)
        }
        checks = list(_checks(run, CHECKS[unit], view))
        panels[VIEWS.get(view, view)] = [Tabs("Nodes", groups)]
        panels[VIEWS.get(view, view)] += [Folded("Further checks", checks)] if checks else []
    return Tabs("Explaining", panels)


def _curves(rows: pd.DataFrame, column: str, unit: str, colours: dict[str, int]) -> Block:
    lines = []
    for name, part in rows.dropna(subset=column).groupby("explainer", sort=False):
        part = part.sort_values("share")
        low, high = (part[f"{column}_{end}"] for end in ("low", "high"))
        band = (low.tolist(), high.tolist()) if low.notna().all() else None
        x, y = (100 * part["share"]).tolist(), part[column].tolist()
        lines.append(Line(name, colours[name], x, y, band, dashed=name == "random"))
    data = rows.filter(regex=f"^(explainer|share|examples|targets)$|^{column}")
    return Lines(CURVES[column].format(unit), lines, f"% of {unit}", data=data)


def _checks(run: Results, checks: dict[str, tuple[str, str]], view: str) -> Iterator[Block]:
    for name, (title, note) in checks.items():
        table = run.table(f"{EXPLANATIONS}/{name}", "of")
        if table is not None and len(rows := table[table["of"] == view]):
            yield Table(title, rows.drop(columns="of"), note)


def _about_fidelity(table: pd.DataFrame, unit: str) -> Iterator[str]:
    if f"{GAIN}_low" not in table:
        return
    view = table["of"].iloc[0]
    rows = table[(table["of"] == view) & (table["predicted"] == "all") & (table["share"] == SHARE)]
    rows = _founded(rows[rows["explainer"] != "random"]).dropna(subset=f"{GAIN}_low")
    if rows.empty:
        return
    about = f"For {VIEWS.get(view, view)}, on {counted(rows['examples'].max(), 'example')}"
    better = rows[f"{GAIN}_low"] > 0
    if not better.any():
        yield f"{about}, no explainer of {unit} has a fidelity+ that measurably beats random."
        return
    best = rows[better].nlargest(1, GAIN).to_dict("records")[0]
    weak = [f"`{name}`" for name in rows[~better]["explainer"]]
    yield (
        f"{about}, `{best['explainer']}` has the highest fidelity+ that beats random: deleting its "
        f"top {SHARE:.0%} of {unit} costs {estimate(best, GAIN, digits_for(rows[GAIN]))} points "
        "of probability more than deleting at random."
    ) + f" Not measurably better than random: {listed(weak)}." * bool(weak)


def _about_the_graph(table: pd.DataFrame) -> Iterator[str]:
    if rows := _founded(table[table["of"] != "stand_in"]).to_dict("records"):
        parts = [f"{estimate(row, 'graph_effect', 3)} for {VIEWS[row['of']]}" for row in rows]
        yield (
            f"On {counted(rows[0]['examples'], 'example')}, removing all edges lowers the "
            f"probability of the model's own prediction by {listed(parts)}, on average."
        )


def _about_stand_in(table: pd.DataFrame) -> Iterator[str]:
    for row in (
        _founded(table[table["metric"] == "kappa"]).dropna(subset="value").to_dict("records")
    ):
        yield (
            f"On {counted(row['examples'], 'example')}, the stand-in's selections agree with the "
            f"real model's at a kappa of {estimate(row, 'value')}, where 0 is chance and 1 is "
            "full agreement."
        )


def _founded(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["examples"] >= MIN_EXAMPLES]
