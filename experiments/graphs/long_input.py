"""The BLEU-4 that a run loses on whole paragraphs, with and without narrowing them to a chain.

python -m experiments.graphs.long_input RUN DATA [--records hub] [--distractors]
"""

from pathlib import Path

import typer

import dqg
from dqg.graphs.chains import narrow
from dqg.graphs.example import Passage
from dqg.metrics.bootstrap import resample_counts
from dqg.metrics.questions import measure_questions
from experiments.graphs.facts import read_records


def main(
    run: Path,
    data: Path,
    records: str = "paragraphs",
    distractors: bool = False,
    device: str = "cpu",
) -> None:
    model, found = dqg.load(run, device=device), read_records(data, records)
    whole = [(each if distractors else each.without_distractors()).whole for each in found]
    readings = {
        "supporting sentences": [each.supporting for each in found],
        "chain, of text called paragraphs": narrow(
            whole, model.builder.parser, context="paragraphs"
        ),
        "chain, of text with over four sentences": narrow(whole, model.builder.parser),
    }
    if not distractors:  # Ten paragraphs are more than BART can read.
        readings["everything"] = whole

    asked: dict[tuple[tuple[Passage, ...], str], str] = {}  # Readings often agree on an example.
    gold, counts = [example.question or "" for example in whole], resample_counts(len(whole))
    scores = {}
    print(f"{len(whole)} examples; BLEU-4, and its paired difference with a 95% interval")
    for name, examples in readings.items():
        new = [example for example in examples if (example.passages, example.answer) not in asked]
        for example, (question,) in zip(new, model.questions_for(new) if new else [], strict=True):
            asked[example.passages, example.answer] = question.text
        questions = [asked[example.passages, example.answer] for example in examples]
        scores[name] = bleu = measure_questions(questions, gold, meteor=False)["bleu4"]
        change, low, high, _ = bleu.compare(scores["supporting sentences"], counts)
        print(
            f"  {name:40} {bleu.score:5.2f}  {change:+.2f} ({low:+.2f} to {high:+.2f})", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
