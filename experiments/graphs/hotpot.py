"""The examples that the measurements run on."""

import json
from pathlib import Path

from dqg.graphs.example import Example, Passage


def read_split(data: Path, split: str) -> list[Example]:
    with (data / "hotpot-mini" / f"{split}.jsonl").open(encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    return [
        Example(
            row["id"],
            tuple(Passage(passage["text"], passage.get("title")) for passage in row["context"]),
            row["answer"],
            row["question"],
        )
        for row in rows
    ]
