"""Settings of GNNExplainer on a trained model, compared by fidelity on its valid split.

python -m experiments.explainers.tune RUN [--examples 4] [--of selection|question]

The score is fidelity+ less fidelity- at 20% of edges. For nodes it is the mean of the two
predicted classes' scores, because most nodes are not selected.
"""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
import typer

from dqg.analysis.explainers import Explainer, GNNExplainer, find_explainer
from dqg.analysis.explaining import View, explain_examples
from dqg.analysis.frozen import fixed_subset
from dqg.analysis.results import weightings
from dqg.analysis.summaries import fidelity_curves
from dqg.api import Model
from dqg.data.splits import open_splits

SHARE = 0.2
GRID: dict[str, list[float]] = {  # It includes the published settings.
    "lr": [0.1, 0.5],
    "edge_size": [0.0005, 0.005, 0.05],
    "edge_entropy": [0.0, 1.0],
    "feature_size": [0.0, 1.0],
}
REFERENCES = ("deletion", "integrated_gradients", "attention", "random")


def grid() -> dict[str, Explainer]:
    explainers: dict[str, Explainer] = {}
    for values in product(*GRID.values()):
        settings: dict[str, Any] = dict(zip(GRID, values, strict=True))
        settings["feature_entropy"] = settings["feature_size"] / 10  # as published
        name = " ".join(f"{key}={value}" for key, value in settings.items())
        explainers[name] = GNNExplainer(**settings)
    return explainers


def compare(model: Model, examples: int, of: str) -> pd.DataFrame:
    """A row per setting or reference, best first."""
    rows = fixed_subset(open_splits(model.settings, "valid")["valid"], examples)
    view = View(of, model.frozen())
    explainers = grid() | {name: find_explainer(name) for name in REFERENCES}
    if view.why_no_attention:
        del explainers["attention"]
    found = explain_examples(view, rows, explainers, seed=0, fidelity=True)
    curves = pd.DataFrame(fidelity_curves(found, weightings(len(rows), resamples=0, seed=0)))
    classes = ["all"] if of == "question" else ["selected", "not selected"]
    curves = curves[(curves["share"] == SHARE) & curves["predicted"].isin(classes)]
    curves = curves.rename(columns={"fidelity_plus": "plus", "fidelity_minus": "minus"})
    table = curves.pivot(index="explainer", columns="predicted", values=["plus", "minus"])
    table["score", ""] = (table["plus"] - table["minus"]).mean(axis=1)
    return table.sort_values(("score", ""), ascending=False)


def main(
    run: Path,
    examples: Annotated[int, typer.Option(min=1)] = 4,
    of: Literal["selection", "question"] = "selection",
) -> None:
    model = Model.load(run)
    if reason := model.frozen().why_no_edges:
        raise typer.BadParameter(reason, param_hint="RUN")
    if not (model.settings.generates if of == "question" else model.settings.selects):
        raise typer.BadParameter(f"its task has no {of}", param_hint="RUN")
    print(compare(model, examples, of).to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    typer.run(main)
