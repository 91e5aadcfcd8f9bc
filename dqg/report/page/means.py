"""Several runs' scores and probes, as means over seeds."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dqg.report.page import probes
from dqg.report.page.blocks import Block, Folded, Section, Table, Tabs
from dqg.report.page.differences import same_examples, same_nodes
from dqg.report.page.groups import Group, differing_settings
from dqg.report.page.results import Results
from dqg.report.page.setup import without_folders
from dqg.report.page.words import HEADLINE, SCORES, counted, digits_for, listed, probe_metrics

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
        blocks.append(Table(title, pd.DataFrame(map(_mean_scores, members)), _warning(members)))
        if number == 1:
            findings.append(_about_means(members[0], examples))
    each = [
        {"folder": run.name, "runs": group.name, "seed": str(run.config["seed"])}
        | {"best epoch": _epochs(run)}
        | {name: run.scores()[key] for key, name in SCORES.items() if key in run.scores()}
        for group in groups
        for run in group.runs
    ]
    blocks.append(Folded("Every run and score", [Table("Runs", pd.DataFrame(each))]))
    intro = "From 0 to 100: the mean over seeds, ± their standard deviation."
    return Section("Scores", intro, blocks, findings)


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
    return Section("Probes", intro, [Tabs("Measured by", panels)])


def setups(groups: Sequence[Group]) -> Section:
    if not (keys := differing_settings(groups)):
        return Section("Setup")
    rows = [
        {"setting": key} | {g.name: without_folders(g.settings.get(key, "")) for g in groups}
        for key in keys
    ]
    intro = "A group's name holds only enough to tell it from the others. This is all that differs."
    return Section("Setup", intro, [Table("Settings that differ", pd.DataFrame(rows))])


def _warning(groups: Sequence[Group]) -> str:
    selecting = [group for group in groups if group.scores("selection_ap")]
    if all(same_nodes(group, selecting[0]) for group in selecting):
        return ""
    return "Selection scores compare only between runs with the same graph and labels."


def _epochs(run: Results) -> str:
    best, last = (run.metrics.get(f"train/{key}") for key in ("best_epoch", "epochs"))
    return "" if best is None else f"{best:.0f} of {last:.0f}"


def _mean_scores(group: Group) -> dict[str, object]:
    row: dict[str, object] = {"runs": group.name, "seeds": len(group.runs)}
    for key in HEADLINE:
        if values := group.scores(key):
            row[SCORES[key]] = float(np.mean(values))
            row[f"{SCORES[key]}_sd"] = np.std(values, ddof=1) if len(values) > 1 else np.nan
    return row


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
    """Only the seeds that were probed on the most examples: fewer are another measurement."""
    tables = [(probes.node_table(run), probes.edge_table(run)) for run in group.runs]
    sizes = [0 if nodes is None else nodes["examples"].iloc[0] for nodes, _ in tables]
    name = f"{group.name} ({counted(sizes.count(max(sizes)), 'seed')}, n={max(sizes):,})"
    for (nodes, edges), size in zip(tables, sizes, strict=True):
        if nodes is None or size < max(sizes):
            continue
        probe = nodes["feature"] + " " + nodes["probe"]
        yield nodes.assign(kind="Node features: change", probe=probe, runs=name)
        if edges is not None:
            kind = "Edge labels: change beyond the control"
            beyond = {f"change{end}": edges[f"beyond_control{end}"] for end in ("", *ENDS)}
            yield edges.assign(kind=kind, probe=edges["label"], runs=name, **beyond)


def _probe_table(rows: pd.DataFrame, title: str) -> Table:
    # Each run lists its commonest labels first.
    probes_shown = rows.groupby("runs", sort=False).head(LABELS_SHOWN)["probe"].unique()
    table = pd.DataFrame(index=pd.Index(probes_shown, name="probe"))
    for name, part in rows.groupby("runs", sort=False):
        seeds = part.groupby("probe")
        table[name] = seeds["change"].mean()
        if seeds.size().max() > 1:
            table[f"{name}_sd"] = seeds["change"].std()
        else:
            table = table.assign(**{name + end: seeds[f"change{end}"].first() for end in ENDS})
    return Table(title, table.reset_index(), digits=digits_for(rows["change"]))
