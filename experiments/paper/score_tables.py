"""The arms' test scores, among them Table 7, and Table 10."""

import json

from experiments.paper import measures, published
from experiments.paper.arms import ARMS, EXPLAINED_ARMS, ORIGINAL
from experiments.paper.measures import bleu, selection_ap
from experiments.paper.runs import PARAMETERS, Runs
from experiments.paper.table import Number, Row, Table, measured

SELECTION = {"AP": "selection_ap", "F1": "selection_f1", "accuracy": "selection_acc"}
QUESTIONS = {"BLEU-4": "bleu4", "ROUGE-L": "rouge_l"}
RULE = {"AP": measures.AP, "F1": "f1", "accuracy": "accuracy"}


def _scores(runs: Runs, arm: str, keys: dict[str, str]) -> Row:
    def cell(key: str) -> Number | str:
        return measured(runs.estimate(arm, lambda run: run.score(key)), 1)

    return {name: cell(key) for name, key in keys.items()}


def _size(runs: Runs, arm: str) -> Row:
    if arm not in runs:
        return {}
    return {"parameters": Number(int(runs[arm][0].metrics["model/parameters"]))}


def selection(runs: Runs) -> Table:
    rows: list[Row] = []
    for labels, base in zip(("question", "released"), EXPLAINED_ARMS, strict=True):
        for arm, overrides in ARMS.items():
            released = "labels=released" in overrides
            if "task=selection" in overrides and released == (labels == "released"):
                gain = measured(runs.difference(arm, base, selection_ap), 2)
                row: Row = {"labels": labels, "arm": arm} | _scores(runs, arm, SELECTION)
                row["AP less parsed"] = "" if arm == base else gain
                rows.append(row | _size(runs, arm))
        if base in runs:
            rule = {name: Number(runs[base][0].rule[key], 1) for name, key in RULE.items()}
            rows.append({"labels": labels, "arm": "no model: has a SIMILAR edge", **rule})
    f1, accuracy = map(Number, published.UNPROBED)
    rows.append({"labels": "released?", "arm": "Goh et al.", "F1": f1, "accuracy": accuracy})
    caption = f"Content selection on test. The arm {ORIGINAL} is the original model."
    return Table("selection", caption, rows)


def _questions(runs: Runs, printed: dict[str, float]) -> list[Row]:
    rows = []
    for arm, score in printed.items():
        row: Row = {"arm": arm} | _scores(runs, arm, QUESTIONS)
        row["loss per word"] = measured(runs.estimate(arm, lambda run: run.score("loss_nll")), 3)
        gain = measured(runs.difference(arm, "joint", bleu), 2)
        row["BLEU-4 less joint"] = "" if arm == "joint" else gain
        rows.append(row | {"published BLEU-4": Number(score)} | _size(runs, arm))
    return rows


def table_7(runs: Runs) -> Table:
    caption = "Table 7. Questions of the original model (joint), and with 4 and 8 heads."
    return Table("table7", caption, _questions(runs, published.TABLE_7))


def pan(runs: Runs) -> Table:
    caption = "Pan et al.'s comparison: the dependency graph (joint), the role graph and ablations."
    return Table("pan", caption, _questions(runs, published.PAN_BLEU))


def table_10(runs: Runs) -> Table:
    ours, printed = json.loads((runs.folder / PARAMETERS).read_bytes()), published.TABLE_10
    rows: list[Row] = [
        {
            "model": model,
            "parameters": Number(ours[model]),
            "published": Number(printed[model]),
            "over the original": Number(ours[model] - ours["original"]),
            "published, over the original": Number(printed[model] - printed["original"]),
        }
        for model in printed
    ]
    caption = "Table 10. Parameters at the published size. The totals depend on the vocabulary."
    return Table("table10", caption, rows)
