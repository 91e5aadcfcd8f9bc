"""The files that the commands and calls are timed on."""

import json
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from dqg.data.readers import ReadOptions, read_examples
from dqg.data.sources.files import SAMPLE_FOLDER
from dqg.graphs.example import Example

FEW = 8
PARAGRAPHS = 10
WORDS = (600, 1200, 2400)


@dataclass(frozen=True)
class Inputs:
    train: Path
    few_train: Path
    few: Path
    many: Path
    long: Path  # with ten paragraphs to an example, when read with its distractors
    scratch: Path

    @classmethod
    def gather(cls, data: Path | None, scratch: Path, count: int) -> "Inputs":
        folder = data / "hotpot-mini" if data else SAMPLE_FOLDER
        records = read_records(folder / "valid.jsonl", count)
        if data:
            long = read_records(data / "formats/hotpot_hub.jsonl", max(5, count // 40))
        else:
            passages = [passage for record in records for passage in record["context"]]
            long = [records[0] | {"context": passages[:PARAGRAPHS]}]
        return cls(
            folder / "train.jsonl",
            _write(scratch / "few-train.jsonl", read_records(folder / "train.jsonl", FEW)),
            _write(scratch / "few.jsonl", records[:FEW]),
            _write(scratch / "many.jsonl", records),
            _write(scratch / "long.jsonl", long),
            scratch,
        )

    def passages(self, words: int) -> Path:
        """One example, with the long examples' paragraphs cut to about this many words."""
        examples = read_long(self.long)
        context, left = [], words
        for passage in cycle([passage for passages, _ in examples for passage in passages]):
            if left <= 0:
                break
            context.append(passage | {"text": " ".join(passage["text"].split()[:left])})
            left -= len(passage["text"].split())
        record = {"context": context, "answer": examples[0][1], "question": "Who is it?"}
        return _write(self.scratch / f"{words}-words.jsonl", [record])

    def documents(self, examples: Path) -> Path:
        """A folder with a text file for each passage of these examples."""
        folder = self.scratch / f"documents-{examples.stem}"
        folder.mkdir(exist_ok=True)
        passages = (passage for record in read_records(examples) for passage in record["context"])
        for number, passage in enumerate(passages):
            text = f"# {passage['title']}\n\n{passage['text']}\n"
            (folder / f"{number}.md").write_text(text, encoding="utf-8")
        return folder


def read_long(path: Path) -> list[tuple[list[dict[str, str]], str]]:
    """Each example's whole paragraphs, and its answer."""
    return [
        (
            [{"title": passage.title or "", "text": passage.text} for passage in item.passages],
            item.answer,
        )
        for item in read_examples(path, ReadOptions("paragraphs"))
        if isinstance(item, Example)
    ]


def read_records(path: Path, count: int | None = None) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in islice(lines, count)]


def _write(path: Path, records: list[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
