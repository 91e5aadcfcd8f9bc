"""Which of a run folder's results go to W&B, and under which keys."""

import json
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from dqg.report.studies import LONG_TABLES
from dqg.report.tables import read_table
from dqg.runs import names

STEP, PICTURES, QUESTIONS = "step", "pictures", "questions"
SAMPLED_QUESTIONS = 50


def read_summary(folder: Path) -> dict[str, float]:
    path = folder / names.METRICS
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def find_pictures(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{names.EXPLANATIONS}/{names.PICTURES}/*.png"))


def find_tables(folder: Path) -> dict[str, Path]:
    """The prefix keeps them apart from the `probes/` and `explanations/` curves."""
    patterns = (names.SLICES, f"{names.PROBES}/*.csv", f"{names.EXPLANATIONS}/*.csv")
    return {
        f"tables/{path.relative_to(folder).with_suffix('').as_posix()}": path
        for pattern in patterns
        for path in sorted(folder.glob(pattern))
        if path.stem not in LONG_TABLES
    }


def read_cells(path: Path) -> pd.DataFrame:
    """A table as it was before it became CSV: "NA" is a word, and only an empty cell is missing."""
    table = read_table(path, ["value"] if path.name == names.SLICES else [])
    table = table.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)  # The guard for spreadsheets.
    return table.astype(object).where(table.notna(), None)


def sample_questions(folder: Path) -> pd.DataFrame:
    """The first examples, so that all runs show the same. Empty if nothing was generated."""
    path = folder / names.PREDICTIONS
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
