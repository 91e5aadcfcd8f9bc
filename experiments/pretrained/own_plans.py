"""python -m experiments.pretrained.own_plans RUN VALID: should the selector plan the question?"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from typer import Argument, Option

from dqg.metrics.overlap import bleu
from dqg.metrics.questions import measure_questions, scoring_corpus
from dqg.model.questions import Question, merit
from experiments.pretrained.runs import read_lines
from experiments.pretrained.scores import measure_answers, score_table, show
from experiments.pretrained.searches import Searches

THRESHOLDS = (0.7, 0.5)  # The selector's plan has the nodes that are likelier than this.
METRICS = ("bleu4", "rouge_l", "qa_f1", "gives_answer")
BASELINE, UPPER_BOUND = "no plan", "upper bound: the gold question's nodes"


def main(
    run: Annotated[Path, Argument(exists=True, help="Of experiment=questions test=false.")],
    valid: Annotated[Path, Argument(exists=True)],
    examples: int = 300,
    output: Annotated[Path, Option(help="Searches there are reused.")] = Path("outputs/steering"),
) -> None:
    searches = Searches(run, valid, output / "searches.jsonl")
    lines, search = read_lines(run / "predictions.jsonl")[:examples], searches.model.settings.search
    asked = searches.examples[:examples]
    read = [(each.answer, [passage.text for passage in each.passages]) for each in asked]
    assert [line["id"] for line in lines] == [example.id for example in asked]

    def beams(plans: list[list[int]]) -> list[list[Question]]:
        """A guessed plan may be wrong, so nothing but the model makes the question follow it."""
        found = searches.beams(list(enumerate(plans)), guided=False)
        return [
            sorted(own, key=lambda question: -merit(question.text, question.score, *each, search))
            for own, each in zip(found, read, strict=True)
        ]

    by_plan = {BASELINE: beams([[]] * len(lines))}
    for threshold in THRESHOLDS:
        plans = [
            np.flatnonzero(np.greater(line["selection"], threshold)).tolist() for line in lines
        ]
        by_plan[f"selector above {threshold}"] = beams(plans)
    systems = {name: [own[0].text for own in found] for name, found in by_plan.items()}
    systems["agreement of one search's beams"] = list(map(most_agreed, by_plan[BASELINE]))
    pooled = ([q for own in each for q in own] for each in zip(*by_plan.values(), strict=True))
    systems["agreement of all three searches"] = list(map(most_agreed, pooled))
    gold = [[n for n, node in enumerate(g.nodes) if node.relevant] for g in searches.graphs]
    systems[UPPER_BOUND] = [own[0].text for own in beams(gold[: len(lines)])]

    references = [line["question"] for line in lines]
    measures = {
        name: measure_questions(texts, references, meteor=False) | measure_answers(texts, asked)
        for name, texts in systems.items()
    }
    pairs = [(name, BASELINE) for name in systems if name != BASELINE]
    show("own_plans", score_table(measures, METRICS, pairs), output)


def most_agreed(questions: list[Question]) -> str:
    """The one with the best BLEU-4 against the others (minimum Bayes risk; Kumar & Byrne, 2004)."""
    corpus = scoring_corpus(question.text for question in questions)
    scores = [bleu([one] * len(corpus), corpus)["bleu4"].score for one in corpus]
    return questions[int(np.argmax(scores))].text


if __name__ == "__main__":
    typer.run(main)
