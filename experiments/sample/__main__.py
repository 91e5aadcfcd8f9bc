"""`python -m experiments.sample` writes the bundled sample again, the same each time."""

import json
from pathlib import Path
from random import Random

from experiments.sample.examples import draw_example

FOLDER = Path(__file__).parents[2] / "dqg" / "data" / "sample"
SIZES = {"train": 1200, "valid": 100, "test": 100}


def write_sample(folder: Path) -> None:
    random = Random(0)
    for split, size in SIZES.items():
        rows = ({"id": f"{split}-{number}", **draw_example(random)} for number in range(size))
        lines = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
        (folder / f"{split}.jsonl").write_text(lines, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    write_sample(FOLDER)
