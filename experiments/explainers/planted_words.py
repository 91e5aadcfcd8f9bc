"""Passages whose question depends on one planted word: do the word explainers find it?

python -m experiments.explainers.planted_words [--seed 0]

Each passage is random filler with one key word, and each key has a question of its own, which the
model must generate since it is not there to copy. Some training passages have no key, and yet
another question; otherwise one key could be told from the absence of the others. The model is the
real one, but small.
"""

import random

import pandas as pd
import pyarrow as pa
import torch
import typer

import dqg
from dqg.analysis.explaining import View
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.results import Tables
from dqg.analysis.word_study import WordStudy
from dqg.config.analysis import AnalysisSettings
from dqg.data.batch import Collator
from dqg.data.rows import to_rows
from dqg.data.vocabulary import SPECIALS, Names, Vocabulary
from dqg.graphs.example import Example, Passage
from dqg.graphs.graph import Edge, Node, SemanticGraph
from dqg.model.building import build_network
from experiments.explainers.recovery import auc, with_interval

QUESTIONS = {"person": "who", "place": "where", "time": "when", "reason": "why"}
NO_KEY = {"filler0": "what"}
FILLERS = [f"filler{number}" for number in range(20)]
WORDS, BATCH_SIZE, LEARNING_RATE = 12, 32, 0.01
LEARNT, MOST_STEPS = 0.03, 1000  # Training stops at this loss per word.
SMALL = (
    *(f"backbone.{part}_size=16" for part in ("embedding", "encoder", "decoder", "attention")),
    *(f"nodes.{size}=8" for size in ("size", "feature_size", "pooling_size")),
    "backbone.word_features=[]",
    "task=generation",
    "search.max_length=3",
)


def planted_rows(count: int, questions: dict[str, str], chance: random.Random) -> pa.RecordBatch:
    """Each word is a node, in a chain."""
    examples, graphs = [], []
    for number in range(count):
        words, key = chance.choices(FILLERS, k=WORDS), chance.choice(list(questions))
        words[chance.randrange(WORDS)] = key
        examples.append(Example(str(number), (Passage(" ".join(words)),), "yes", questions[key]))
        graph = SemanticGraph(
            tokens=words,
            spaces=[True] * WORDS,
            tags=["NN"] * WORDS,
            entities=["O"] * WORDS,
            sentences=[0] * WORDS,
            passages=[0] * WORDS,
            answer_mask=[False] * WORDS,
            nodes=[Node([at], "argument", "NN") for at in range(WORDS)],
            edges=[Edge(at, at + 1, "next") for at in range(WORDS - 1)],
            answer_tokens=["yes"],
            question_tokens=[questions[key]],
        )
        graphs.append(graph)
    return to_rows(examples, graphs)


def planted_model(seed: int, examples: int = 20) -> tuple[FrozenModel, pa.RecordBatch]:
    """A model that has learnt the rule, and passages that it has not seen."""
    torch.manual_seed(seed)
    chance, settings = random.Random(seed), dqg.compose(*SMALL)
    asked = [*QUESTIONS.values(), *NO_KEY.values()]
    lists = [[*asked, *QUESTIONS, *FILLERS], asked, ["NN"], ["O"], ["next"]]
    words, spellings, tags, entities, labels = (Names([*SPECIALS, *names]) for names in lists)
    collate = Collator(Vocabulary(words, spellings, tags, entities, labels))
    network = build_network(settings, collate.vocabulary).eval()  # It needs no dropout.
    optimizer = torch.optim.Adam(network.parameters(), lr=LEARNING_RATE)
    for _ in range(MOST_STEPS):
        optimizer.zero_grad()
        batch = collate(planted_rows(BATCH_SIZE, QUESTIONS | NO_KEY, chance))
        likelihood = network(batch).likelihood
        loss = -likelihood.log_probability.mean()
        if loss < LEARNT:
            break
        loss.backward()
        optimizer.step()
    frozen = FrozenModel.copy_of(network, collate, settings.search)
    return frozen, planted_rows(examples, QUESTIONS, chance)


def planted_aucs(frozen: FrozenModel, rows: pa.RecordBatch) -> pd.DataFrame:
    """A row per passage and a column per explainer."""
    study = WordStudy(View("question", frozen), rows, AnalysisSettings())
    words = study.explain(Tables(), checked=len(rows)).words
    by_example = words.groupby(["example", "explainer"])[["weight", "word"]]
    return by_example.apply(lambda own: auc(own["weight"], own["word"].isin(QUESTIONS))).unstack()


def main(seed: int = 0) -> None:
    for explainer, scores in planted_aucs(*planted_model(seed)).items():
        print(f"{explainer:22} AUC {with_interval(scores)}")


if __name__ == "__main__":
    typer.run(main)
