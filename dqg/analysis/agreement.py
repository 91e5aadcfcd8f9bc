"""Whether explainers agree with the probes, and the stand-in with the model it stands for."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from dqg.analysis.explaining import Explained, View
from dqg.analysis.outcomes import ALL, Judge, Outcome
from dqg.analysis.probing import BATCH_SIZE, Probing
from dqg.analysis.results import Row, full_precision, with_intervals
from dqg.analysis.summaries import per_example

MIN_LINKS = 10  # A label with fewer in the explained examples has too noisy a rank.
MIN_LABELS = 3


def with_probes(view: View, explained: Explained, probing: Probing) -> list[Row]:
    """Spearman's correlation, over edge labels, of the probes' harm and the explainers' weight.

    The explained examples are the first of the probed ones, so one resampling serves both sides.
    """
    rows = with_intervals(_correlations(view, explained, probing))
    return [_within(row, "spearman", -1, 1) for row in rows]


def _correlations(view: View, explained: Explained, probing: Probing) -> Iterator[Row]:
    counts, examples = probing.judge.counts, explained.targets["example"].max() + 1
    names = probing.frozen.label_names
    metrics = ["log_likelihood"] if view.name == "question" else ["f1", "average_precision"]
    links = {
        label: n for label, n in probing.edges.links.items() if n[:examples].sum() >= MIN_LINKS
    }
    if len(links) < MIN_LABELS:
        return
    baseline = probing.judge.score(probing.baseline)
    probed = [probing.without_label(label) for label in links]
    frequency = np.stack([n @ counts for n in links.values()])  # [labels, 1 + resamples]

    for explainer, table in explained.links.assign(one=1).groupby("explainer", sort=False):
        by_label = [table[table["label"] == names[label]] for label in links]
        weight, candidates = (
            np.stack([per_example(rows, column, len(counts)) @ counts for rows in by_label])
            for column in ("weight", "one")
        )
        for metric, basis in product(metrics, ("summed", "per_edge")):
            harm = np.stack([baseline[ALL, metric] - scores[ALL, metric] for scores in probed])
            sides = harm, weight
            if basis == "per_edge":
                sides = harm / frequency.clip(min=1), weight / candidates.clip(min=1)
            row = {"explainer": explainer, "metric": metric, "basis": basis, "labels": len(links)}
            yield row | {"examples": int(examples), "spearman": spearman(*sides)}


def spearman(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Column by column; NaN where a side has no order."""
    ranks = (pd.DataFrame(side).rank().to_numpy() for side in (first, second))
    x, y = (side - (len(side) + 1) / 2 for side in ranks)
    scale = np.sqrt((x * x).sum(0) * (y * y).sum(0))
    return (x * y).sum(0) / np.where(scale > 0, scale, np.nan)


def with_stand_in(real: View, stand_in: View, judge: Judge) -> list[Row]:
    """Both models' scores on the gold labels, and Cohen's kappa between their selections."""

    def row(of: str, metric: str, values: np.ndarray) -> Row:
        return {"of": of, "metric": metric, "examples": len(judge.rows), "value": values}

    logits = [_selection_logits(view, judge) for view in (real, stand_in)]
    scores = [
        row(view.name, metric, values)
        for view, own in zip((real, stand_in), logits, strict=True)
        for (_, metric), values in judge.score(Outcome(own)).items()
    ]
    cells = np.zeros((4, len(judge.rows)))
    np.add.at(cells, (2 * (logits[0] > 0) + (logits[1] > 0), judge.example), 1)
    kappa = row("both", "kappa", cohens_kappa((cells @ judge.counts).reshape(2, 2, -1)))
    *scores, kappa = with_intervals([*scores, kappa])
    return [*(_within(score, "value", 0, 100) for score in scores), _within(kappa, "value", -1, 1)]


def _within(row: Row, name: str, least: float, most: float) -> Row:
    """The row, with its interval cut to the values that the figure can take."""
    return row | {end: np.clip(row[end], least, most) for end in (f"{name}_low", f"{name}_high")}


def _selection_logits(view: View, judge: Judge) -> np.ndarray:
    logits = np.zeros(len(judge.example))
    with full_precision(view.frozen.device):
        for batch in view.frozen.batches(judge.rows, BATCH_SIZE):
            logits[judge.nodes_of(batch)] = (
                view.predictions(batch).logits.diff().squeeze(1).cpu().numpy()
            )
    return logits


def cohens_kappa(confusion: np.ndarray) -> np.ndarray:
    """Of counts [classes, classes, ...]; NaN where both models always say the same one class."""
    shares = confusion / confusion.sum((0, 1))
    by_chance = (shares.sum(0) * shares.sum(1)).sum(0)
    return (np.trace(shares) - by_chance) / np.where(by_chance < 1, 1 - by_chance, np.nan)
