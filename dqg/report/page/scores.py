"""One run's scores, and what a reader must know before quoting them."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from dqg.metrics.bootstrap import interval
from dqg.report.page.blocks import Cell, Folded, Section, Table, Tiles
from dqg.report.page.resampling import resampled
from dqg.report.page.results import Results
from dqg.report.page.setup import settings_of
from dqg.report.page.words import HEADLINE, SCORES, counted, estimate, listed, number, span, too_few
from dqg.runs.names import EXPLANATIONS, PREDICTIONS

SYNTHETIC = "The data is the bundled synthetic sample, so its numbers mean nothing."


def section(run: Results) -> Section:
    if not (scores := run.scores()):
        unfinished = ["This run has no scores: it has not finished."] * ("split" not in run.config)
        return Section("Scores", findings=unfinished)
    split, valid = run.split, run.scores("valid")
    rows = {name: {"score": SCORES[name], split: scores[name]} for name in SCORES if name in scores}
    for name, values in resampled(run).items():
        low, high = interval(values)
        rows[name] |= {f"{split}_low": float(low), f"{split}_high": float(high)}
    for name in rows.keys() & valid.keys():
        rows[name]["valid"] = valid[name]

    leading = [name for name in HEADLINE if name in rows]
    tiles = {SCORES[name]: _tile(rows[name], split) for name in leading}
    examples = counted(run.size, f"{split} example")
    told = listed([f"{SCORES[name]} is {estimate(rows[name], split, 1)}" for name in leading])
    table = Table("Scores", pd.DataFrame(list(rows.values())))
    return Section(
        "Scores",
        f"From 0 to 100, on {examples}. Intervals are 95% bootstrap intervals over examples, and "
        "say nothing of other training seeds. AP is average precision.",
        [Tiles(tiles), Folded("All scores", [table])],
        too_few(run.size) or [f"On {examples}, {told}."],
    )


def cautions(run: Results) -> Iterator[str]:
    if settings_of(run).get("data") == "sample":
        yield SYNTHETIC
    if run.still_improving:
        yield "The best epoch was the last, so longer training may change the results."
    if run.split == "valid" and run.metrics:
        yield "The scores are on valid, which also chose the checkpoint, so they are optimistic."
    if run.metrics and "split" not in run.config and _analysis_unfinished(run):
        yield "The run's analysis has not finished, so parts of this page are missing."
    if run.metrics and len(run.predictions) != run.size:
        yield f"`{PREDICTIONS}` lacks some of the scored examples, so there are no intervals."
    if run.split == "train":
        yield "The results are on the examples that the model was trained on."
    if seen := set(run.data.get(run.split, {}).get("also_in_train", ())):
        examples = counted(len(seen), f"{run.split} example")
        if seen.isdisjoint(run.predictions):
            yield f"Left out, as the model was trained on them: {examples}."
        else:  # Only a run of format 1 scored them.
            yield (
                f"The stored results include {examples} that the model was trained on. "
                "`dqg score` and `dqg evaluate` leave those out."
            )
    if run.config["labels"] == "released":
        yield (
            "Under `labels=released` a `SIMILAR` edge makes a node relevant by definition, which "
            "raises selection scores and that label's effect."
        )


def _analysis_unfinished(run: Results) -> bool:
    last = (run.folder / EXPLANATIONS / name for name in ("links.csv", "skipped.txt"))
    return settings_of(run).get("analysis.mode") == "full" and not any(map(Path.exists, last))


def _tile(row: dict, split: str) -> Cell:
    ends = span(row[f"{split}_low"], row[f"{split}_high"], 1) if f"{split}_low" in row else ""
    return Cell(number(row[split], 1), ends)
