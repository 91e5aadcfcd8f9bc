"""A study's results as the `probes` and `explanations` folders of a run."""

import logging
from pathlib import Path

import pandas as pd

from dqg.analysis.results import Tables
from dqg.analysis.study import Study
from dqg.data.rows import to_graphs
from dqg.files import write_text
from dqg.report.explanation import Explanation
from dqg.report.tables import write_table

log = logging.getLogger(__name__)


def write_tables(folder: Path, tables: Tables) -> None:
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table)
    if reasons := [f"No {part}: {reason}." for part, reason in tables.skipped.items()]:
        log.info("\n".join(reasons))
        write_text(folder / "skipped.txt", "\n".join(reasons) + "\n")


def write_explanations(folder: Path, study: Study) -> None:
    """Every target, every link's weight, and pictures for the first few examples."""
    if not study.explained:
        return
    rows = study.explained_rows
    targets, links = (
        pd.concat([getattr(found, part).assign(of=view) for view, found in study.explained.items()])
        for part in ("targets", "links")
    )
    ids, graphs = rows["id"].to_pylist(), to_graphs(rows)
    targets.insert(0, "id", [ids[example] for example in targets["example"]])
    targets["text"] = [
        graphs[example].text(graphs[example].nodes[node]) if node >= 0 else None
        for example, node in zip(targets["example"], targets["node"], strict=True)
    ]
    for name, table in (("targets", targets), ("links", links)):
        table = table.sort_values(["of", "example", "node"], kind="stable")
        write_table(folder / f"{name}.csv", table[["of", *table.columns.drop("of")]])

    for view, found in study.explained.items():
        ran, default = list(found.links["explainer"].unique()), study.settings.explainer
        for example in range(min(study.settings.pictures, len(rows))):
            target = likeliest(found.targets[found.targets["example"] == example])
            explainer = default if default in ran else ran[0]
            shown = Explanation.from_tables(found, target, explainer, rows, study.frozen)
            for suffix in ("svg", "png"):
                shown.save(folder / "pictures" / f"{example}-{view}.{suffix}")


def likeliest(targets: pd.DataFrame) -> pd.Series:
    """The question, or the node that is likeliest to be selected."""
    chance = targets["probability"]
    if "selected" in targets:
        chance = chance.where(targets["selected"], 1 - chance)
    return targets.iloc[chance.argmax()]
