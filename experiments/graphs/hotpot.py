"""The examples that the measurements run on."""

from pathlib import Path

from dqg.data.sources import Files
from dqg.graphs.example import Example


def read_split(data: Path, split: str) -> list[Example]:
    items = Files(test=data / "hotpot-mini" / f"{split}.jsonl").examples("test")
    return [item for item in items if isinstance(item, Example)]
