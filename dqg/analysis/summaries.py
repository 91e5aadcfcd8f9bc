"""Explanations summed up: fidelity curves, subgraph shapes (Table 5) and edge weights (Table 6)."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from dqg.analysis.explaining import TARGET, Explained
from dqg.analysis.results import Row, with_intervals
from dqg.data.graph_batch import FEATURES


def per_example(table: pd.DataFrame, column: str, examples: int) -> np.ndarray:
    """[examples] the column's sums."""
    return np.bincount(table["example"], table[column], minlength=examples)


def resampled_mean(table: pd.DataFrame, column: str, counts: np.ndarray) -> np.ndarray:
    """[1 + resamples] a column's mean. Targets of one example are resampled together."""
    values, example = table[column].to_numpy(), table["example"].to_numpy()
    known = ~np.isnan(values)
    sizes = np.bincount(example[known], minlength=len(counts))
    totals, drawn = np.bincount(example[known], values[known], len(counts)), sizes @ counts
    means = totals @ counts / np.where(drawn > 0, drawn, np.nan)
    if np.count_nonzero(sizes) < 2:  # Its interval would have no width, and look certain.
        means[1:] = np.nan
    return means


def mean_row(table: pd.DataFrame, columns: Iterable[str], counts: np.ndarray) -> Row:
    """The columns' resampled means over a table of targets, and what those rest on."""
    sizes = {"examples": table["example"].nunique(), "targets": len(table)}
    return sizes | {column: resampled_mean(table, column, counts) for column in columns}


def fidelity_curves(explained: Explained, counts: np.ndarray) -> list[Row]:
    """In points of probability, beside the random explainer on the same targets if it ran."""
    curves = explained.fidelity.merge(explained.targets, on=TARGET)
    curves[["fidelity_plus", "fidelity_minus"]] = 100 * curves[["plus", "minus"]]
    columns = ["fidelity_plus", "fidelity_minus"]
    if len(chance := curves[curves["explainer"] == "random"]):
        chance = chance[[*TARGET, "share", *columns]]
        curves = curves.merge(chance, on=[*TARGET, "share"], suffixes=("", "_random"))
        for column in list(columns):
            curves[f"{column}_over_random"] = curves[column] - curves[f"{column}_random"]
            columns.append(f"{column}_over_random")
    lines = (
        {"explainer": explainer, "predicted": predicted, "share": share}
        | mean_row(rows, columns, counts)
        for predicted, part in _groups(curves, "selected", "selected", "not selected")
        for (explainer, share), rows in part.groupby(["explainer", "share"], sort=False)
    )
    return with_intervals(lines, by=["predicted"])


def subgraph_shapes(explained: Explained, threshold: float) -> Iterator[Row]:
    for explainer, links in explained.links.groupby("explainer", sort=False):
        for group, part in subgraph_groups(Explained(explained.targets, links), threshold):
            yield {
                "explainer": explainer,
                "threshold": threshold,
                "group": group,
                "examples": part.index.get_level_values("example").nunique(),
                "subgraphs": len(part),
                "lone_nodes": int((part["nodes"] == 1).sum()),
                **part[["candidates", "nodes", "edges", "density"]].mean(),
            }


def subgraph_groups(explained: Explained, threshold: float) -> list[tuple[str, pd.DataFrame]]:
    """Each target's subgraph under one explainer, grouped by the target's label and by its tag.

    A subgraph is its target, the links at least as strong as the threshold, and their ends.
    """
    kept = explained.links[explained.links["strength"] >= threshold]
    members = [kept[TARGET].assign(member=kept[end]) for end in ("source", "target")]
    members.append(explained.targets[TARGET].assign(member=explained.targets["node"]))
    shapes = explained.targets.set_index(TARGET)
    shapes["nodes"] = pd.concat(members).drop_duplicates().groupby(TARGET).size()
    # Undirected: two links between the same nodes are one edge.
    ends = np.sort(kept[["source", "target"]], axis=1)
    pairs = kept[TARGET].assign(low=ends[:, 0], high=ends[:, 1]).drop_duplicates()
    shapes["edges"] = pairs.groupby(TARGET).size().reindex(shapes.index, fill_value=0)
    # Undefined, and so left out of the mean, for a lone node.
    shapes["density"] = 2 * shapes["edges"] / (shapes["nodes"] * (shapes["nodes"] - 1))
    return [*_groups(shapes, "relevant", "relevant", "irrelevant"), *shapes.groupby("tag")]


def edge_weights(explained: Explained) -> Iterator[Row]:
    links = explained.links.merge(explained.targets, on=TARGET)
    for tag, part in [("all", links), *(links.groupby("tag") if "tag" in links else ())]:
        by_label = part.groupby(["explainer", "label"], sort=False)
        totals = by_label.agg({"example": "nunique", "weight": ["size", "sum"]})
        for (explainer, label), (examples, edges, summed) in totals.iterrows():
            yield {
                "explainer": explainer,
                "tag": tag,
                "label": label,
                "examples": int(examples),
                "edges": int(edges),
                "summed": summed,
                "per_edge": summed / edges,
            }


def feature_masks(explained: Explained) -> Iterator[Row]:
    for explainer, masks in explained.features.groupby("explainer"):
        sizes = {"examples": masks["example"].nunique(), "targets": len(masks)}
        yield {"explainer": explainer, **sizes, **masks[list(FEATURES)].mean()}


def rank_similarity(first: pd.DataFrame, second: pd.DataFrame, counts: np.ndarray) -> Iterator[Row]:
    """Per explainer, the mean over targets of Spearman's correlation between two tables of
    links' or words' weights.

    Also of the weights' sizes: explanations that differ only in sign would average out as unlike.
    """
    both = first.merge(second, on=list(first.columns.difference(["weight", "strength"])))
    keys = [both[column] for column in ("explainer", *TARGET)]
    weights = both[["weight_x", "weight_y"]]
    columns = {"spearman": weights, "spearman_unsigned": weights.abs()}
    scores = pd.DataFrame({name: _spearman(pair, keys) for name, pair in columns.items()})
    for explainer, rows in scores.reset_index().groupby("explainer"):
        yield {"explainer": explainer} | mean_row(rows.dropna(subset="spearman"), columns, counts)


def _spearman(pair: pd.DataFrame, keys: list[pd.Series]) -> pd.Series:
    """Of two columns, within each group; NaN where a side has no order."""
    ranks = pair.groupby(keys).rank()
    x, y = (ranks - ranks.groupby(keys).transform("mean")).to_numpy().T
    sums = pd.DataFrame({"xy": x * y, "xx": x * x, "yy": y * y}).groupby(keys).sum()
    return sums["xy"] / np.sqrt(sums["xx"] * sums["yy"])


def _groups(table: pd.DataFrame, flag: str, yes: str, no: str) -> list[tuple[str, pd.DataFrame]]:
    split = [(yes, table[table[flag]]), (no, table[~table[flag]])] if flag in table else []
    return [("all", table), *((name, part) for name, part in split if len(part))]
