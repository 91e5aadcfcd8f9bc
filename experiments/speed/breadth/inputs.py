"""The files that the commands and calls are timed on."""

import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from dqg.data.sources.files import SAMPLE_FOLDER

FEW = 8
PARAGRAPHS = 10


@dataclass(frozen=True)
class Inputs:
    train: Path
    few: Path
    many: Path
    long: Path  # with ten paragraphs to an example, when read with its distractors
    scratch: Path

    @classmethod
    def gather(cls, data: Path | None, scratch: Path, count: int) -> "Inputs":
        folder = data / "hotpot-mini" if data else SAMPLE_FOLDER
        records = read_records(folder / "valid.jsonl", count)
        if data:
            long = read_records(data / "formats/hotpot_hub.jsonl", max(1, count // 40))
        else:
            passages = [passage for record in records for passage in record["context"]]
            long = [records[0] | {"context": passages[:PARAGRAPHS]}]
        return cls(
            folder / "train.jsonl",
            _write(scratch / "few.jsonl", records[:FEW]),
            _write(scratch / "many.jsonl", records),
            _write(scratch / "long.jsonl", long),
            scratch,
        )


def read_records(path: Path, count: int | None = None) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in islice(lines, count)]


def _write(path: Path, records: list[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
