"""The sentences that the probes support. docs/probing.md states the rule that they follow."""

from collections.abc import Iterator

import pandas as pd

from dqg.metrics.bootstrap import MIN_EXAMPLES
from dqg.report.page.words import affected, counted, digits_for, estimate, listed

# The least harm that is worth a finding, and its unit.
POINTS = 0.5, "points"
SMALLEST_HARM = {"log_likelihood": (0.01, "nats per word")}
LABELS_NAMED = 5
WHERE = {"permuted": "in the graph alone", "permuted_everywhere": "wherever the model is told it"}


def harmful(rows: pd.DataFrame) -> pd.DataFrame:
    """Of one metric's rows, those whose own change is large, sure and well founded; worst first."""
    size, _ = SMALLEST_HARM.get(rows["metric"].iloc[0], POINTS)
    founded = rows["affected_examples"] >= MIN_EXAMPLES
    return rows[founded & (rows["change"] <= -size) & (rows["change_high"] < 0)].sort_values(
        "change"
    )


def about_features(rows: pd.DataFrame, name: str) -> Iterator[str]:
    """From permutations, as a zeroed feature is an input that the model has never seen."""
    rows = rows[rows["probe"].isin(WHERE)]
    if rows.empty or rows["examples"].iloc[0] < MIN_EXAMPLES:
        return
    digits, parts = digits_for(rows["change"]), []
    for feature in harmful(rows)["feature"].unique():
        own = rows[rows["feature"] == feature].to_dict("records")
        changes = [f"{estimate(row, 'change', digits)} {WHERE[row['probe']]}" for row in own]
        # A word's tag says more than a node's type, so part of that change is not the type's.
        if feature == "type" and "word feature tag" in str(own[-1].get("note")):
            changes[-1] += ", which takes the words' tags too"
        parts.append(f"Permuting `{feature}` changes it by {listed(changes)}.")
    features = f"{len(parts) or 'none'} of the {counted(rows['feature'].nunique(), 'node feature')}"
    confined = " in the graph" * (set(rows["probe"]) == {"permuted"})
    yield " ".join([_opening(rows, f"permuting{confined}", name, features), *parts])


def about_labels(rows: pd.DataFrame, name: str) -> Iterator[str]:
    if rows.empty or rows["examples"].iloc[0] < MIN_EXAMPLES:
        return
    found, digits = harmful(rows), digits_for(rows["change"])
    parts = [
        f"Without `{row['label']}`, which is in {affected(row)}, it "
        f"changes by {estimate(row, 'change', digits)}: {_beside_control(row)}."
        for row in found[:LABELS_NAMED].to_dict("records")
    ]
    if others := [f"`{label}`" for label in found["label"][LABELS_NAMED:]]:
        parts.append(f"Less harm is done without {listed(others)}.")
    if rare := (rows["affected_examples"] < MIN_EXAMPLES).sum():
        parts.append(
            f"Not judged, for being in under {MIN_EXAMPLES} examples: {counted(rare, 'label')}."
        )
    labels = f"{len(found) or 'none'} of the {counted(len(rows), 'edge label')}"
    yield " ".join([_opening(rows, "removal", name, labels), *parts])


def _opening(rows: pd.DataFrame, probe: str, name: str, which: str) -> str:
    size, unit = SMALLEST_HARM.get(rows["metric"].iloc[0], POINTS)
    return (
        f"On {counted(rows['examples'].iloc[0], 'example')}, {probe} measurably lowers {name}, "
        f"by {size} {unit} or more, for {which}."
    )


def _beside_control(row: dict) -> str:
    control = "removing as many links at random"
    if row["beyond_control_high"] < 0:
        return f"more harm than {control}"
    if row["beyond_control_low"] > 0:
        return f"less harm than {control}"
    return f"not measurably more harm than {control}"
