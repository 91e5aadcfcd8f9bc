"""Which of a run folder's results go to W&B, and under which keys."""

import json
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

STEP, PICTURES, QUESTIONS = "step", "pictures", "questions"
SAMPLED_QUESTIONS = 50
TOO_LONG = ("links", "targets")  # They have a row for each explained edge or node.


def read_curves(path: Path) -> list[dict[str, float]]:
    """The rows of a `metrics.csv`, without their empty cells."""
    rows = pd.read_csv(path).iterrows() if path.exists() else ()
    return [row.dropna().to_dict() for _, row in rows]


def read_summary(folder: Path) -> dict[str, float]:
    path = folder / "metrics.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def find_pictures(folder: Path) -> list[Path]:
    return sorted(folder.glob("explanations/pictures/*.png"))


def find_tables(folder: Path) -> dict[str, Path]:
    """The prefix keeps them apart from the `probes/` and `explanations/` curves."""
    paths = sorted([*folder.glob("probes/*.csv"), *folder.glob("explanations/*.csv")])
    return {
        f"tables/{path.parent.name}/{path.stem}": path
        for path in paths
        if path.stem not in TOO_LONG
    }


def read_cells(path: Path) -> pd.DataFrame:
    """A table as it was before it became CSV: "NA" is a word, and only an empty cell is missing."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    table = table.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)  # The guard for spreadsheets.
    return table.astype(object).where(table.notna(), None)


def sample_questions(folder: Path) -> pd.DataFrame:
    """The first examples, so that all runs show the same. Empty if nothing was generated."""
    path = folder / "predictions.jsonl"
    if not path.exists():
        return pd.DataFrame()
    with path.open(encoding="utf-8") as lines:
        examples = [json.loads(line) for line in islice(lines, SAMPLED_QUESTIONS)]
    rows = [_question_row(example) for example in examples if "prediction" in example]
    return pd.DataFrame(rows, dtype=object)


def _question_row(example: dict[str, Any]) -> dict[str, str]:
    return {
        "id": example["id"],
        "context": "\n".join(passage["text"] for passage in example["context"]),
        "answer": example["answer"],
        "gold": example["question"],
        "generated": example["prediction"],
    }
