"""python -m experiments.pretrained.steering RUN VALID: are plans followed, and do they differ?"""

import random
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from sacrebleu.metrics import BLEU
from typer import Argument, Option

from dqg.data.plans import Plan, phrases_used
from dqg.graphs.chains import find_chains
from dqg.metrics.bootstrap import Measure, interval, resample_counts
from dqg.metrics.overlap import bleu
from dqg.metrics.questions import scoring_corpus
from dqg.model.distinct import distinct_questions
from experiments.pretrained.scores import measure_answers, score_table, show
from experiments.pretrained.searches import Searches

COUNT = 5
TUNED_ON = 100  # `search.plan_bonus` and the choice of distinct questions were tuned on these


def main(
    run: Annotated[Path, Argument(exists=True, help="A run of experiment=questions.")],
    valid: Annotated[Path, Argument(exists=True)],
    examples: int = 150,
    output: Annotated[Path, Option(help="Searches there are reused.")] = Path("outputs/steering"),
) -> None:
    searches = Searches(run, valid, output / "searches.jsonl")
    chains = {
        at: [chain.nodes for chain in find_chains(searches.graphs[at], COUNT)]
        for at in range(TUNED_ON, min(TUNED_ON + examples, len(searches.graphs)))
    }
    searches.beams([(at, plan) for at, plans in chains.items() for plan in [(), *plans]])
    show("phrases", following(searches, chains), output)
    show("distinct", variety(searches, chains), output)


def following(searches: Searches, chains: dict[int, list[tuple[int, ...]]]) -> pd.DataFrame:
    """The share of phrases used, for chains of which the gold question uses under half."""

    def used(question: str | None, at: int, plan: Plan) -> list[bool]:
        return phrases_used(question or "", searches.graphs[at], plan)

    others = {
        at: [p for p in plans if 2 * sum(used(searches.examples[at].question, at, p)) < len(p)]
        for at, plans in chains.items()
    }
    every = [(at, plan) for at, plans in others.items() for plan in plans]
    one = [(at, random.Random(at).choice(plans)) for at, plans in others.items() if plans]
    unguided = searches.beams(one, guided=False)
    systems = {
        "no plan": (one, [beams[0] for beams in searches.beams([(at, ()) for at, _ in one])]),
        "the model alone": (one, [max(beams, key=lambda q: q.score) for beams in unguided]),
        "and reranking": (one, [beams[0] for beams in unguided]),
        "and guided search": (one, [beams[0] for beams in searches.beams(one)]),
        "the same, on every such chain": (every, [beams[0] for beams in searches.beams(every)]),
    }
    measures = {}
    for name, (asked, questions) in systems.items():
        owners, texts = [at for at, _ in asked], [question.text for question in questions]
        flags = [used(text, *task) for text, task in zip(texts, asked, strict=True)]
        sizes = np.array([[sum(each), len(each)] for each in flags])
        own = measure_answers(texts, [searches.examples[at] for at in owners])
        own["phrases_used"] = Measure(sizes, lambda sums: 100 * sums[0] / sums[1])
        measures[name] = {metric: _by_example(each, owners) for metric, each in own.items()}
    print(f"{len(every)} chains of {len(one)} examples")
    return score_table(measures, ("phrases_used", "qa_f1"), [])


def variety(searches: Searches, chains: dict[int, list[tuple[int, ...]]]) -> pd.DataFrame:
    """Five distinct questions against the five best beams, where there are five."""
    distinct = {
        at: distinct_questions(searches.beams([(at, plan) for plan in plans]))
        for at, plans in chains.items()
    }
    full = [at for at, questions in distinct.items() if len(questions) == COUNT]
    print(f"{len(full)} of {len(chains)} examples have {COUNT} distinct questions")
    systems = {
        "beams": searches.beams([(at, ()) for at in full]),
        "distinct": [distinct[at] for at in full],
    }
    measures, owners = {}, np.repeat(full, COUNT).tolist()
    for name, sets in systems.items():
        texts = [question.text for questions in sets for question in questions]
        own = measure_answers(texts, [searches.examples[at] for at in owners])
        measures[name] = {metric: _by_example(each, owners) for metric, each in own.items()}
        measures[name] |= overlaps([[question.text for question in each] for each in sets])
    metrics = ("self_bleu4", "pairwise_bleu4", "qa_f1", "gives_answer", "multi_passage")
    table, counts = (
        score_table(measures, metrics, [("distinct", "beams")]),
        resample_counts(len(full)),
    )
    for metric in metrics[:2]:
        ours, theirs = (measures[name][metric] for name in ("distinct", "beams"))
        ends = interval(ours.resampled(counts) / theirs.resampled(counts))
        table.loc[len(table)] = ["distinct / beams", metric, ours.score / theirs.score, *ends]
    return table


def overlaps(sets: list[list[str]]) -> dict[str, Measure]:
    """BLEU-4 of each question against the others of its set: all of them at once as references
    (Self-BLEU; Zhu et al., 2018), and one at a time."""
    corpora, counter = list(map(scoring_corpus, sets)), BLEU(tokenize="none", effective_order=True)
    pairs = [(at, *pair) for at, own in enumerate(corpora) for pair in permutations(own, 2)]
    owners, questions, references = zip(*pairs, strict=True)
    pairwise = _by_example(bleu(questions, references)["bleu4"], list(owners))
    sums = np.zeros_like(pairwise.statistics)
    for at, own in enumerate(corpora):
        texts = list(map(" ".join, own))
        for one, text in enumerate(texts):
            found = counter.sentence_score(text, texts[:one] + texts[one + 1 :])
            sums[at] += [found.sys_len, found.ref_len, *found.counts, *found.totals]
    return {"self_bleu4": replace(pairwise, statistics=sums), "pairwise_bleu4": pairwise}


def _by_example(measure: Measure, owners: list[int]) -> Measure:
    """An example's questions are summed, so that the bootstrap draws them together."""
    sums = pd.DataFrame(measure.statistics).groupby(np.array(owners)).sum()
    return replace(measure, statistics=sums.to_numpy())


if __name__ == "__main__":
    typer.run(main)
