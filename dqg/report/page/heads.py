"""What each attention head reads."""

import math

import pandas as pd

from dqg.report.page.blocks import Block, Section, Table, Tabs
from dqg.report.page.charts import HeatMap, Shade
from dqg.report.page.results import Results
from dqg.report.page.words import counted, digits_for, number, probe_metrics, too_few
from dqg.runs.names import PROBES

PLACE = ["layer", "direction"]
COLUMNS = {
    "head": "head",
    "favourite_type": "favourite type",
    "entropy": "entropy",
    "explained_by_type": "explained by type",
    "explained_by_label": "explained by label",
}
LABELS_SHOWN = 9
DARKEST_LIFT = 3


def section(run: Results) -> Section:
    profiles = run.table(f"{PROBES}/heads", " ".join([*PLACE, *COLUMNS]))
    lifts = run.table(f"{PROBES}/head_attention", "layer direction head by value edges lift")
    if profiles is None or lifts is None:
        return Section("Heads")
    columns, digits, examples = dict(COLUMNS), 2, 0
    removal = run.table(f"{PROBES}/head_removal", "layer direction head examples metric change")
    if removal is not None:
        metric, name = next(iter(probe_metrics(removal).items()))
        removal = removal[removal["metric"] == metric]
        examples = removal["examples"].iloc[0]
        profiles = profiles.merge(removal, "left", [*PLACE, "head"])
        digits = digits_for(removal["change"])
        columns |= {f"change{end}": f"change in {name}{end}" for end in ("", "_low", "_high")}

    note = (
        "Entropy runs from 0 (one neighbour) to 1 (all alike). “Explained by” is a share of the "
        "lift's variance. The last column is the change when the head's output is zeroed."
    )
    panels: dict[str, list[Block]] = {
        f"{layer} {direction}": [
            _heat_map(lifts[(lifts["layer"] == layer) & (lifts["direction"] == direction)]),
            Table("Head profiles", rows[list(columns)].rename(columns=columns), note, digits),
        ]
        for (layer, direction), rows in profiles.groupby(PLACE)
    }
    intro = (
        "Lift is a head's attention over an even share, so 1 is indifference. If the heads had "
        "rediscovered the three node types, their favourites would differ, and type would explain "
        "most of their attention."
    )
    notes = too_few(examples) if examples else []
    findings = _about_heads(profiles, examples) if examples and not notes else []
    return Section("Heads", intro, [Tabs("Layer", panels)], findings, notes)


def _heat_map(rows: pd.DataFrame) -> HeatMap:
    kinds = rows.drop_duplicates(["by", "value"])
    types, labels = (kinds[kinds["by"] == by] for by in ("type", "label"))
    shown = pd.concat([types, labels.nlargest(LABELS_SHOWN, "edges")])
    keys = list(zip(shown["by"], shown["value"], strict=True))
    shades = {
        (row["head"], row["by"], row["value"]): _shade(row["lift"], row["edges"])
        for row in rows.to_dict("records")
    }
    grid = {
        f"head {head}": [shades.get((head, *key)) for key in keys] for head in rows["head"].unique()
    }
    note = f"The first {len(types)} columns are the sender's type; the rest, the commonest labels."
    columns = [value for _, value in keys]
    return HeatMap("Lift, by what a head reads", columns, grid, note, limit=1, data=rows)


def _shade(lift: float, edges: int) -> Shade:
    level = math.log(max(lift, 1e-9), DARKEST_LIFT)
    return Shade(number(lift), max(-1, min(1, level)), f"over {counted(edges, 'edge')}")


def _about_heads(profiles: pd.DataFrame, examples: int) -> list[str]:
    rows = profiles.dropna(subset="explained_by_type")
    if rows.empty:
        return []
    by_type = rows["explained_by_type"]
    return [
        f"On {counted(examples, 'example')} and over {counted(len(rows), 'head')}, "
        f"the sender's type explains {by_type.mean():.0%} of "
        f"the variance of a head's attention on average ({by_type.min():.0%} to "
        f"{by_type.max():.0%}), and the edge's label {rows['explained_by_label'].mean():.0%}."
    ]
