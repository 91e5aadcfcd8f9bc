"""What one model loses without a node feature or an edge label."""

import pandas as pd
from scipy.special import ndtri

from dqg.metrics.bootstrap import MIN_EXAMPLES
from dqg.report.page.blocks import Block, Folded, Section, Table, Tabs
from dqg.report.page.charts import Bar, Bars, HeatMap, Shade
from dqg.report.page.probe_findings import about_features, about_labels, harmful
from dqg.report.page.results import Results
from dqg.report.page.setup import settings_of
from dqg.report.page.words import (
    affected,
    counted,
    digits_for,
    estimate,
    number,
    probe_metrics,
    too_few,
)
from dqg.runs.names import PROBES

CHANGE = "metric examples baseline change change_low change_high"
CONTROL = "label edges links control beyond_control beyond_control_low beyond_control_high"
LABELS_SHOWN, TAGS_SHOWN = 12, 12
TERMS = {
    "node features": "a node's `type` (verb, argument or modifier), whether it is `in_answer`, and "
    "its part-of-speech `tag`",
    "zeroed": "the feature's embedding is set to zero",
    "permuted": "the feature's values are shuffled among each graph's nodes",
    "everywhere": "also wherever else the model is told the feature, such as in its word features",
    "mean matrix": "nodes of all types send their messages with the mean of the types' matrices",
    "edge probe": "all edges with one label are removed",
    "control": "each example loses as many links, chosen at random",
}


def node_table(run: Results) -> pd.DataFrame | None:
    return _table(run, "nodes", f"feature probe note {CHANGE}")


def edge_table(run: Results) -> pd.DataFrame | None:
    return _table(run, "edges", f"{CHANGE} {CONTROL}")


def _table(run: Results, name: str, columns: str) -> pd.DataFrame | None:
    """Format 1 stored intervals that hold for one row each. Bonferroni's correction widens them."""
    table = run.table(f"{PROBES}/{name}", columns)
    if table is None or "affected_examples" in table:
        return table
    table = table.assign(
        affected_examples=table.filter(["examples", "links", "relevant"]).min(axis=1),
        affected_is_bound=True,
    )
    factor = ndtri(1 - 0.025 / table.groupby("metric")["metric"].transform("size")) / ndtri(0.975)
    for column in table.columns.intersection(["change", "control", "beyond_control"]):
        half = factor * (table[f"{column}_high"] - table[f"{column}_low"]) / 2
        table[f"{column}_low"], table[f"{column}_high"] = table[column] - half, table[column] + half
    return table


def section(run: Results) -> Section:
    nodes, edges = node_table(run), edge_table(run)
    notes = [note for note in run.skipped(PROBES) if not note.startswith("No heads")]
    if nodes is None:
        if "split" not in run.config and settings_of(run).get("analysis.mode") == "off":
            notes.append("No probes or explanations, as the run had analysis=off.")
        return Section("Probes", notes=notes)
    by_tag = _table(run, "edges_by_tag", f"tag nodes relevant {CHANGE} {CONTROL}")
    panels: dict[str, list[Block]] = {}
    findings: list[str] = []
    for metric, name in probe_metrics(nodes).items():
        features, labels, cells = (
            pd.DataFrame() if table is None else table[table["metric"] == metric]
            for table in (nodes, edges, by_tag)
        )
        if not panels:  # Judging by every metric would multiply the chance of a false finding.
            findings += [*about_features(features, name), *about_labels(labels, name)]
        panels[name] = [_feature_bars(features, name)]
        if len(labels):
            panels[name] += _label_blocks(labels, name)
        if len(cells):
            maps = {"change": "change", "beyond the control": "beyond_control"}
            views: dict[str, list[Block]] = {
                view: [_heat_map(cells, column, name)] for view, column in maps.items()
            }
            panels[name].append(Tabs("Heat map of", views))
    size = nodes["examples"].max()
    intro = (
        "A probe takes something from the model's input, here on "
        f"{counted(size, f'{run.split} example')}. A negative change means that the model relies "
        "on it. Whiskers are 95% intervals that hold for all features and labels at once; a bar is "
        "pale if its interval includes zero."
    )
    blocks: list[Block] = [Tabs("Measured by", panels)]
    return Section("Probes", intro, blocks, findings, notes + too_few(size), TERMS)


def bar(row: dict, label: str, column: str, aside: str = "") -> Bar:
    return Bar(label, row[column], row[f"{column}_low"], row[f"{column}_high"], aside)


def _feature_bars(rows: pd.DataFrame, name: str) -> Bars:
    bars = [
        bar(row, row["feature"], "change", row["probe"].replace("_", " "))
        for row in rows.sort_values("feature", kind="stable").to_dict("records")
    ]
    examples, baseline = counted(rows["examples"].iloc[0], "example"), rows["baseline"].iloc[0]
    note = f"On {examples}, unprobed, {name} is {number(baseline)}."
    for row in rows.dropna(subset="note").drop_duplicates("feature").to_dict("records"):
        where = " everywhere" if row["probe"].endswith("everywhere") else ":"
        note += f" `{row['feature']}`{where} {row['note']}."
    return Bars(f"Node features: change in {name}", bars, note, data=rows)


def _label_blocks(rows: pd.DataFrame, name: str) -> list[Block]:
    # The commonest, and any rarer one that does harm.
    shown = rows["label"].isin([*rows["label"][:LABELS_SHOWN], *harmful(rows)["label"]])
    records = rows[shown].to_dict("records")
    changes = [
        bar(row, row["label"], "change", counted(row["edges"], "edge"))._replace(
            mark=row["control"]
        )
        for row in records
    ]
    beyond = [bar(row, row["label"], "beyond_control") for row in records]
    names = "label|edges|affected_examples|change|control|beyond_control"
    columns = rows.filter(regex=f"^({names})(_low|_high)?$")
    table = Table(f"Edge probes, {name}", columns, digits=digits_for(rows["change"]))
    return [
        Bars(
            f"Edge labels: change in {name} without them",
            changes,
            "The diamond is the control: the change when as many links go at random.",
            data=rows,
        ),
        Bars(
            "Edge labels: that change less the control's",
            beyond,
            "A frequent label does harm just by being frequent, and this chart allows for that. "
            "It says nothing of a label that does no harm in the chart above.",
            data=rows,
        ),
        Folded(f"All {counted(len(rows), 'label')}", [table]),
    ]


def _heat_map(table: pd.DataFrame, column: str, name: str) -> HeatMap:
    labels, tags = table["label"].unique(), table["tag"].unique()  # commonest first
    rows = table[(table["relevant"] > 0) | (table["metric"] == "accuracy")]
    columns = list(rows["tag"].unique()[:TAGS_SHOWN])
    shown = rows[rows["label"].isin(labels[:LABELS_SHOWN]) & rows["tag"].isin(columns)]
    shades = {
        (row["label"], row["tag"]): Shade(
            number(row[column], 1),
            row[column],
            f"{estimate(row, column)}, from {affected(row)}; "
            f"{row['relevant']:,} of {row['nodes']:,} nodes are relevant",
            bar(row, "", column).clear and row["affected_examples"] >= MIN_EXAMPLES,
        )
        for row in shown.to_dict("records")
    }
    grid = {label: [shades.get((label, tag)) for tag in columns] for label in labels[:LABELS_SHOWN]}
    note = (
        f"The commonest {len(grid)} of {counted(len(labels), 'label')} and {len(columns)} of "
        f"{counted(len(tags), 'tag')}; a tag with no relevant node has only an accuracy. A cell is "
        f"bold if it rests on {MIN_EXAMPLES} examples or more and its interval leaves out zero."
    )
    what = "Change" if column == "change" else "Change beyond the control"
    # All labels and tags would be megabytes, over the metrics; the run's folder has them.
    data = shown.filter(
        regex=f"^(label|tag|nodes|relevant|affected_examples|{column}(_low|_high)?)$"
    )
    title = f"{what} in {name}, by removed label and node's tag"
    return HeatMap(title, columns, grid, note, data=data)
