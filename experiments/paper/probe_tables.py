"""Tables 2 to 4, for parsed and complement edges under both kinds of label."""

from functools import partial
from itertools import product

from experiments.paper import measures, published
from experiments.paper.arms import PROBED_ARMS
from experiments.paper.runs import Runs, reader
from experiments.paper.table import Cell, Number, Row, Table, measured

SCORES = {
    "F1": "f1",
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "AP": measures.AP,
}
NODE_PROBES = [
    *((feature, how) for feature in published.FEATURES for how in ("zeroed", "permuted")),
    ("type", "mean_matrix"),
]


def _cell(runs: Runs, arm: str, table: str, column: str, digits: int, **where: str) -> Cell:
    read = reader(f"probes/{table}", column, **where)
    return measured(runs.estimate(arm, read), digits)


def _unprobed(runs: Runs, arm: str, names: list[str]) -> Row:
    where = {"feature": "type", "probe": "zeroed"}  # Every probe's row repeats the baseline.
    return {n: _cell(runs, arm, "nodes", "baseline", 1, metric=SCORES[n], **where) for n in names}


def _beside(scores: tuple[float, float] | None) -> Row:
    if not scores:
        return {}
    return {"published F1": Number(scores[0]), "published accuracy": Number(scores[1])}


def table_2(runs: Runs) -> Table:
    rows: list[Row] = []
    for arm in PROBED_ARMS:
        start: Row = {"arm": arm, "feature": "(unprobed)", "probe": ""}
        rows.append(start | _unprobed(runs, arm, list(SCORES)) | _beside(published.UNPROBED))
        for feature, how in NODE_PROBES:
            cell = partial(_cell, runs, arm, "nodes", feature=feature, probe=how)
            row: Row = {"arm": arm, "feature": feature, "probe": how}
            row |= {name: cell("value", 1, metric=metric) for name, metric in SCORES.items()}
            row |= _beside(published.TABLE_2[feature] if how == "zeroed" else None)
            rows.append(row | {"change in AP": cell("change", 2, metric=measures.AP)})
    caption = "Table 2. Node probes: selection scores with one feature taken away."
    return Table("table2", caption, rows)


def table_3(runs: Runs) -> Table:
    rows: list[Row] = []
    shown = ["F1", "accuracy", "AP"]
    for arm in PROBED_ARMS:
        start: Row = {"arm": arm, "label": "(unprobed)"}
        rows.append(start | _unprobed(runs, arm, shown) | _beside(published.UNPROBED))
        for label in published.LABELS:
            cell = partial(_cell, runs, arm, "edges", label=label)
            row: Row = {"arm": arm, "label": label}
            row |= {name: cell("value", 1, metric=SCORES[name]) for name in shown}
            row |= _beside(published.TABLE_3[label])
            row["change in AP"] = cell("change", 2, metric=measures.AP)
            row["control"] = cell("control", 2, metric=measures.AP)
            row["beyond control"] = cell("beyond_control", 2, metric=measures.AP)
            row["edges"] = cell("edges", 0, metric=measures.AP)
            row["published edges"] = Number(1000 * published.THOUSANDS_OF_EDGES[label])
            rows.append(row)
    caption = (
        "Table 3. Edge probes: selection scores without one label's edges. The control is the "
        "change in AP without as many links at random. Our edges are counted on the test split."
    )
    return Table("table3", caption, rows)


def table_4(runs: Runs) -> Table:
    rows: list[Row] = []
    for label, printed in published.TABLE_4.items():
        start: Row = {"label": label, "arm": "published"}
        rows.append(start | dict(zip(published.TAGS, map(Number, printed), strict=True)))
        for arm in PROBED_ARMS:
            cell = partial(_cell, runs, arm, "edges_by_tag", "change", 1, label=label, metric="f1")
            rows.append(start | {"arm": arm} | {tag: cell(tag=tag) for tag in published.TAGS})
    caption = "Table 4. The change in F1 on the nodes of each tag, without one label's edges."
    return Table("table4", caption, rows)


def puzzle(runs: Runs) -> Table:
    """Table 3's two large effects, without the control."""
    rows: list[Row] = []
    for label, name in product(("SIMILAR", "partmod"), ("F1", "AP")):
        row: Row = {"without": label, "change in": name}
        for arm in PROBED_ARMS:
            row[arm] = _cell(runs, arm, "edges", "change", 2, label=label, metric=SCORES[name])
        if name == "F1":
            row["published"] = Number(published.TABLE_3[label][0] - published.UNPROBED[0], 1)
        rows.append(row)
    return Table("puzzle", "", rows)
