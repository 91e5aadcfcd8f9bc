"""What one model loses without a node feature or an edge label."""

from collections.abc import Iterator

import pandas as pd

from dqg.report.page.blocks import Block, Folded, Section, Table, Tabs
from dqg.report.page.charts import Bar, Bars, HeatMap, Shade
from dqg.report.page.results import Results
from dqg.report.page.setup import settings_of
from dqg.report.page.words import counted, digits_for, estimate, listed, number, probe_metrics
from dqg.runs.names import PROBES

CHANGE = "metric examples baseline change change_low change_high"
CONTROL = "label edges control beyond_control beyond_control_low beyond_control_high"
LABELS_SHOWN, TAGS_SHOWN, LABELS_NAMED = 12, 12, 3


def node_table(run: Results) -> pd.DataFrame | None:
    return run.table(f"{PROBES}/nodes", f"feature probe note {CHANGE}")


def edge_table(run: Results) -> pd.DataFrame | None:
    return run.table(f"{PROBES}/edges", f"{CHANGE} {CONTROL}")


def section(run: Results) -> Section:
    nodes, edges = node_table(run), edge_table(run)
    notes = [note for note in run.skipped(PROBES) if not note.startswith("No heads")]
    if nodes is None:
        if "split" not in run.config and settings_of(run).get("analysis.mode") == "off":
            notes.append("No probes or explanations, as the run had analysis=off.")
        return Section("Probes", notes=notes)
    by_tag = run.table(f"{PROBES}/edges_by_tag", f"tag nodes relevant {CHANGE} {CONTROL}")
    panels: dict[str, list[Block]] = {}
    findings: list[str] = []
    for metric, name in probe_metrics(nodes).items():
        features, labels, cells = (
            None if table is None else table[table["metric"] == metric]
            for table in (nodes, edges, by_tag)
        )
        assert features is not None
        if not panels:
            findings += _about_features(features, name)
            findings += [] if labels is None else _about_labels(labels, name)
        panels[name] = [_feature_bars(features, name)]
        if labels is not None:
            panels[name] += _label_blocks(labels, name)
        if cells is not None and len(cells):
            maps = {"change": "change", "beyond the control": "beyond_control"}
            views: dict[str, list[Block]] = {
                view: [_heat_map(cells, column, name)] for view, column in maps.items()
            }
            panels[name].append(Tabs("Heat map of", views))
    examples = counted(nodes["examples"].iloc[0], f"{run.split} example")
    intro = (
        f"A probe takes something from the model's input, here on {examples}. A negative change "
        "means that the model relies on it. Whiskers are 95% intervals; "
        "a bar is pale if its interval includes zero."
    )
    return Section("Probes", intro, [Tabs("Measured by", panels)], findings, notes)


def bar(row: dict, label: str, column: str, aside: str = "") -> Bar:
    return Bar(label, row[column], row[f"{column}_low"], row[f"{column}_high"], aside)


def _feature_bars(rows: pd.DataFrame, name: str) -> Bars:
    bars = [
        bar(row, row["feature"] + " *" * pd.notna(row["note"]), "change", row["probe"])
        for row in rows.sort_values("feature", kind="stable").to_dict("records")
    ]
    note = f"Unprobed, {name} is {number(rows['baseline'].iloc[0])}."
    if rows["note"].notna().any():
        note += " * Word features repeat this feature, and hide its effect."
    return Bars(f"Node features: change in {name}", bars, note)


def _label_blocks(rows: pd.DataFrame, name: str) -> list[Block]:
    # The commonest, and any rarer one that the findings name.
    shown = rows["label"].isin([*rows["label"][:LABELS_SHOWN], *_needed(rows)["label"]])
    records = rows[shown].to_dict("records")
    changes = [
        bar(row, row["label"], "change", counted(row["edges"], "edge"))._replace(
            mark=row["control"]
        )
        for row in records
    ]
    beyond = [bar(row, row["label"], "beyond_control") for row in records]
    columns = rows.filter(regex="^(label|edges|change|control|beyond_control)(_low|_high)?$")
    table = Table(f"Edge probes, {name}", columns, digits=digits_for(rows["change"]))
    return [
        Bars(
            f"Edge labels: change in {name} without them",
            changes,
            "The diamond is the control: the change when as many links go at random.",
        ),
        Bars(
            "Edge labels: that change less the control's",
            beyond,
            "A frequent label does harm just by being frequent, so judge labels by this chart.",
        ),
        Folded(f"All {counted(len(rows), 'label')}", [table]),
    ]


def _heat_map(rows: pd.DataFrame, column: str, name: str) -> HeatMap:
    labels, tags = rows["label"].unique(), rows["tag"].unique()  # commonest first
    rows = rows[(rows["relevant"] > 0) | (rows["metric"] == "accuracy")]
    columns = list(rows["tag"].unique()[:TAGS_SHOWN])
    shown = rows[rows["label"].isin(labels[:LABELS_SHOWN]) & rows["tag"].isin(columns)]
    largest = shown[column].abs().max() or 1
    shades = {
        (row["label"], row["tag"]): Shade(
            number(row[column], 1),
            row[column] / largest,
            f"{estimate(row, column)}; {row['relevant']:,} of {row['nodes']:,} nodes are relevant",
            bar(row, "", column).clear,
        )
        for row in shown.to_dict("records")
    }
    grid = {label: [shades.get((label, tag)) for tag in columns] for label in labels[:LABELS_SHOWN]}
    note = (
        f"The commonest {len(grid)} of {counted(len(labels), 'label')} and {len(columns)} of "
        f"{counted(len(tags), 'tag')}; a tag with no relevant node has only an accuracy. Bold "
        "cells' intervals leave out zero. Rare tags are noisy: a cell's tooltip has its interval."
    )
    what = "Change" if column == "change" else "Change beyond the control"
    return HeatMap(f"{what} in {name}, by removed label and node's tag", columns, grid, note)


def _needed(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["beyond_control_high"] < 0].nsmallest(LABELS_NAMED, "beyond_control")


def _about_features(rows: pd.DataFrame, name: str) -> Iterator[str]:
    rows = rows[rows["probe"] == "permuted"].dropna(subset="change_high")
    if rows.empty:
        return
    used, digits = rows[rows["change_high"] < 0].sort_values("change"), digits_for(rows["change"])
    parts = [
        f"{estimate(row, 'change', digits)} for `{row['feature']}`"
        for row in used.to_dict("records")
    ]
    on = f"On {counted(rows['examples'].iloc[0], 'example')}"
    text = f"{on}, permuting a node feature changes {name} by {listed(parts)}."
    if not parts:
        text = f"{on}, permuting a node feature does not measurably lower {name}."
    if hidden := [f"`{feature}`" for feature in rows.dropna(subset="note")["feature"]]:
        which = "every node feature" if len(hidden) == len(rows) else listed(hidden)
        text += f" Word features repeat {which}, and so hide part of the effect."
    yield text


def _about_labels(rows: pd.DataFrame, name: str) -> Iterator[str]:
    if rows["beyond_control_high"].isna().all():
        return
    labels, digits = counted(len(rows), "edge label"), digits_for(rows["beyond_control"])
    if not (count := (rows["beyond_control_high"] < 0).sum()):
        yield f"None of the {labels} measurably matters more to {name} than as many random links."
        return
    parts = [
        f"`{row['label']}` with {estimate(row, 'beyond_control', digits)}"
        for row in _needed(rows).to_dict("records")
    ]
    yield (
        f"Of {labels}, {count} matter{'s' * int(count == 1)} more to {name} than as many random "
        f"links{', led by' if count > LABELS_NAMED else ':'} {listed(parts)} beyond that control. "
        "The intervals are not corrected for the number of labels."
    )
