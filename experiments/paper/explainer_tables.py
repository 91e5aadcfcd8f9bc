"""Tables 5 and 6, and the checks of whether the explanations behind them are true."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from dqg.analysis.explainers import BUILT_IN
from experiments.paper import measures, published
from experiments.paper.arms import EXPLAINED_ARMS, ORIGINAL
from experiments.paper.runs import Runs, reader
from experiments.paper.table import Number, Row, Table, measured

MODELS = {"stand_in": "stand-in", "selection": "real"}
SHAPES = {"nodes": 1, "edges": 1, "density": 3, "candidates": 1, "subgraphs": 0, "lone_nodes": 0}


def _views() -> Iterator[tuple[str, str, Row]]:
    for of, arm in product(MODELS, EXPLAINED_ARMS):
        yield arm, of, {"model": MODELS[of], "arm": arm}


def table_5(runs: Runs) -> Table:
    rows: list[Row] = []
    for shape, digits in SHAPES.items():
        start: Row = {"measure": shape, "model": "stand-in", "arm": "published"}
        if printed := published.TABLE_5.get(shape):
            rows.append(start | dict(zip(published.GROUPS, map(Number, printed), strict=True)))
        for arm, of, names in _views():
            row = start | names
            for group in published.GROUPS:
                read = partial(measures.subgraphs, column=shape, group=group, of=of)
                row[group] = measured(runs.estimate(arm, read), digits)
            rows.append(row)
    analysis = runs.get(ORIGINAL, runs.every)[0].config["analysis"]
    caption = (
        "Table 5. GNNExplainer's subgraphs, by the explained node: the links with a mask of "
        f"{analysis['threshold']} or more, out of its candidates. Lone nodes keep no link, and "
        "have no density. The paper states no threshold."
    )
    return Table("table5", caption, rows)


def table_6(runs: Runs) -> Table:
    rows: list[Row] = []
    for (column, digits), label in product((("summed", 0), ("per_edge", 2)), published.LABELS):
        start: Row = {"masks": column, "label": label, "model": "stand-in", "arm": "published"}
        if column == "summed":
            printed = map(Number, published.TABLE_6[label])
            rows.append(start | dict(zip(published.TAGS, printed, strict=True)))
        for arm, of, names in _views():
            row = start | names
            for tag in published.TAGS:
                where = {"of": of, "explainer": "gnnexplainer", "label": label, "tag": tag}
                read = reader("explanations/edge_weights", column, **where)
                row[tag] = measured(runs.estimate(arm, read), digits)
            rows.append(row)
    caption = (
        "Table 6. GNNExplainer's masks, by edge label and the explained node's tag: summed, as "
        "published, which mostly counts edges, and per edge."
    )
    return Table("table6", caption, rows)


def explainers(runs: Runs) -> Table:
    rows: list[Row] = []
    for (arm, of, names), explainer in product(_views(), BUILT_IN):
        if (of, explainer) == ("stand_in", "attention"):  # It has none.
            continue
        fidelity = partial(measures.fidelity, of=of, explainer=explainer)
        agreement = partial(measures.agreement, of=of, explainer=explainer)
        reads = {
            "fidelity+": partial(fidelity, column="fidelity_plus"),
            "fidelity-": partial(fidelity, column="fidelity_minus"),
            "fidelity+, selected": partial(fidelity, column="fidelity_plus", predicted="selected"),
            "agreement per edge": agreement,
            "agreement summed": partial(agreement, basis="summed"),
        }
        cells = {name: measured(runs.estimate(arm, read), 2) for name, read in reads.items()}
        rows.append(names | {"explainer": explainer} | cells)
    caption = (
        f"Fidelity at {measures.FIDELITY_SHARE:.0%} of the candidates, in points of probability, "
        "and Spearman's correlation over edge labels with the real model's probes."
    )
    return Table("explainers", caption, rows)


def stand_in(runs: Runs) -> Table:
    rows: list[Row] = []
    for arm in EXPLAINED_ARMS:
        row: Row = {"arm": arm}
        for (name, metric), of in product((("AP", measures.AP), ("F1", "f1")), MODELS):
            where = {"of": of, "metric": metric}
            read = reader("explanations/stand_in", "value", **where)
            row[f"{name}, {MODELS[of]}"] = measured(runs.estimate(arm, read), 1)
        rows.append(row | {"kappa": measured(runs.estimate(arm, measures.kappa), 2)})
    caption = "The stand-in beside the real model, and Cohen's kappa between their selections."
    return Table("stand-in", caption, rows)
