"""Several runs' scores and probes, as means over seeds."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dqg.report.page import probes
from dqg.report.page.blocks import Block, Folded, Section, Table, Tabs
from dqg.report.page.comparisons import same_examples
from dqg.report.page.groups import Group, differing_settings
from dqg.report.page.paper_table import paper_table
from dqg.report.page.results import Results
from dqg.report.page.setup import without_folders
from dqg.report.page.words import (
    HEADLINE,
    SCORES,
    counted,
    digits_for,
    listed,
    probe_metrics,
    too_few,
)

LABELS_SHOWN = 12
ENDS = ("_low", "_high")


def scores(groups: Sequence[Group]) -> Section:
    """A table for each set of examples, so that no column mixes them."""
    sets: list[list[Group]] = []
    for group in groups:
        if alike := next((found for found in sets if same_examples(found[0], group)), None):
            alike.append(group)
        else:
            sets.append([group])
    blocks: list[Block] = []
    findings = []
    for number, members in enumerate(sets, 1):
        first = members[0].runs[0]
        examples = counted(first.size, f"{first.split} example")
        title = f"On {examples}" + f" (set {number})" * (len(sets) > 1)
        blocks.append(paper_table(title, members, marked=number == 1))
        if number == 1 and not too_few(first.size):
            findings.append(_about_means(members[0], examples))
    each = [
        {"folder": run.name, "runs": group.name, "seed": str(run.config["seed"])}
        | {"best epoch": _epochs(run)}
        | {name: run.scores()[key] for key, name in SCORES.items() if key in run.scores()}
        for group in groups
        for run in group.runs
    ]
    blocks.append(Folded("Every run and score", [Table("Runs", pd.DataFrame(each))]))
    intro = "From 0 to 100. `dqg report --name 'Ours: heads=8'` gives a row a name of your own."
    return Section("Scores", intro, blocks, findings, too_few(groups[0].runs[0].size))


def probed(groups: Sequence[Group]) -> Section:
    rows = [row for group in groups for row in _probe_rows(group)]
    if not rows:
        return Section("Probes")
    table = pd.concat(rows)
    panels: dict[str, list[Block]] = {
        name: [
            _probe_table(part, f"{kind}, in {name}")
            for kind, part in table[table["metric"] == metric].groupby("kind", sort=False)
        ]
        for metric, name in probe_metrics(table).items()
    }
    intro = (
        "The mean over seeds ± their standard deviation or, for one seed, its 95% interval over n "
        "examples. A negative number means that the model relies on what was taken. Each run's "
        "own report has the rarer labels, the heads and the explainers."
    )
    return Section("Probes", intro, [Tabs("Measured by", panels)], terms=probes.TERMS)


def setups(groups: Sequence[Group]) -> Section:
    if not (keys := differing_settings(groups)):
        return Section("Setup")
    rows = [
        {"setting": key} | {g.name: without_folders(g.settings.get(key, "")) for g in groups}
        for key in keys
    ]
    intro = "A group's name need not say all that sets it apart. This is all that differs."
    return Section("Setup", intro, [Table("Settings that differ", pd.DataFrame(rows))])


def _epochs(run: Results) -> str:
    best, last = (run.metrics.get(f"train/{key}") for key in ("best_epoch", "epochs"))
    return "" if best is None else f"{best:.0f} of {last:.0f}"


def _about_means(group: Group, examples: str) -> str:
    parts = [
        f"{SCORES[key]} {np.mean(values):.2f}"
        + (f" ± {np.std(values, ddof=1):.2f}" if len(values) > 1 else "")
        for key in HEADLINE
        if (values := group.scores(key))
    ]
    seeds = counted(len(group.runs), "seed")
    return f"With {seeds}, on {examples}, `{group.name}` has {listed(parts)}."


def _probe_rows(group: Group) -> Iterator[pd.DataFrame]:
    """Seeds that were probed on fewer examples than the others are left out of the mean."""
    tables = [(probes.node_table(run), probes.edge_table(run)) for run in group.runs]
    sizes = [0 if nodes is None else nodes["examples"].max() for nodes, _ in tables]
    seeds = counted(sizes.count(max(sizes)), "seed")

    def named(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
        names = [f"{group.name} ({seeds}, n={examples:,})" for examples in rows["examples"]]
        return rows.assign(kind=kind, runs=names)

    for (nodes, edges), size in zip(tables, sizes, strict=True):
        if nodes is None or size < max(sizes):
            continue
        probe = nodes["feature"] + " " + nodes["probe"].str.replace("_", " ")
        yield named(nodes.assign(probe=probe), "Node features: change")
        if edges is not None:
            # Each run lists its commonest labels first.
            edges = edges.assign(probe=edges["label"], rank=edges.groupby("metric").cumcount())
            yield named(edges, "Edge labels: change")
            beyond = {f"change{end}": edges[f"beyond_control{end}"] for end in ("", *ENDS)}
            yield named(edges.assign(**beyond), "Edge labels: change beyond the control")


def _probe_table(rows: pd.DataFrame, title: str) -> Table:
    if "rank" in rows and rows["rank"].notna().all():
        rows = rows[rows["probe"].isin(rows[rows["rank"] < LABELS_SHOWN]["probe"])]
    return Table(title, by_group(rows, ["probe"], "change"), digits=digits_for(rows["change"]))


def by_group(rows: pd.DataFrame, keys: list[str], figure: str) -> pd.DataFrame:
    """A row for each of the `keys`' values, and a column for each name in `runs`: the figure's
    mean and deviation over seeds or, for one seed, its own interval."""
    columns = {}
    for name, part in rows.groupby("runs", sort=False):
        seeds = part.groupby(keys, sort=False)
        columns[f"{name}"] = seeds[figure].mean()
        if seeds.size().max() > 1:
            columns[f"{name}_sd"] = seeds[figure].std()
        else:
            columns |= {f"{name}{end}": seeds[figure + end].first() for end in ENDS}
    return pd.concat(columns, axis=1, sort=False).reset_index()
