"""Running word explainers over examples, into tables with a row per input word."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from dqg.analysis.explaining import TARGET, Explained, View, describe_nodes, fidelity_table
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.goals import Goal, NodeGoal, QuestionGoal, generated_questions, node_goals
from dqg.analysis.reruns import Reruns, Run
from dqg.analysis.results import full_precision
from dqg.analysis.word_targets import WordTargets, weigh_words
from dqg.config.analysis import AnalysisSettings

SOURCES = 5  # input words listed for each generated word


def goals_of(view: View, rows: pa.RecordBatch) -> list[Goal]:
    """Each example's question, or the decision on its likeliest node."""
    frozen = view.frozen
    found: dict[int, Goal] = {}
    with full_precision(frozen.device):
        for batch in frozen.batches(rows, view.batch_size):
            goals = _goals(view, Reruns(frozen, batch).once())
            found.update(zip(batch.positions, goals, strict=True))
    return [found[position] for position in range(len(rows))]


def word_targets(frozen: FrozenModel, rows: pa.RecordBatch, at: int, goal: Goal) -> WordTargets:
    batch = frozen.collate(rows.slice(at, 1), np.array([at])).to(frozen.device)
    return WordTargets(Reruns(frozen, batch), goal)


def explain_words(
    frozen: FrozenModel,
    targets: WordTargets,
    names: Sequence[str],
    settings: AnalysisSettings,
    fidelity: bool = False,
) -> Explained:
    """The words' weights by each named explainer, and for a question, its words' sources."""
    batch, goal, run = targets.reruns.batch, targets.goal, targets.reruns.once()
    described = _describe(frozen, targets, run)
    keys, tokens = described[TARGET], batch.rows["tokens"][0].as_py()
    every = keys.merge(pd.DataFrame({"position": range(len(tokens)), "word": tokens}), how="cross")
    parts = [Explained(described)]
    if isinstance(goal, QuestionGoal):
        parts.append(Explained(sources=_sources(run, goal, tokens)))
    for name in names:
        weights = weigh_words(targets, name, settings)
        parts.append(Explained(words=every.assign(explainer=name, weight=weights.cpu().numpy())))
        if fidelity:
            parts.append(Explained(fidelity=fidelity_table(targets, weights, keys, name)))
    return Explained.join(parts)


def _goals(view: View, run: Run) -> Iterator[Goal]:
    if view.name != "question":
        yield from node_goals(run)
        return
    for question in generated_questions(view.frozen, run):
        yield QuestionGoal.of([question], view.frozen.device)


def _describe(frozen: FrozenModel, targets: WordTargets, run: Run) -> pd.DataFrame:
    batch, goal = run.batch, targets.goal
    bare = replace(frozen.collate, edges="none")(batch.rows).to(frozen.device)
    runs = run, Reruns(frozen, bare).once()
    probability, without_edges = (float(goal.log_probability(each).exp()) for each in runs)
    table = pd.DataFrame({"example": batch.positions, "node": int(targets.node)}).assign(
        probability=probability, graph_effect=probability - without_edges, candidates=0
    )
    if isinstance(goal, NodeGoal):
        return table.assign(**describe_nodes(batch, targets.node), selected=goal.selected)
    return table.assign(question=goal.questions[0].text)


def _sources(run: Run, goal: QuestionGoal, tokens: list[str]) -> pd.DataFrame:
    """For each generated word, the input words that the decoder attended to most."""
    assert run.memory
    backbone, pieces = run.network.backbone, goal.questions[0].pieces
    trace, steps = backbone.trace(run.memory, goal.tokens), slice(len(pieces))  # less the END
    by_token = backbone.likelihood(run.memory, goal.tokens).log_probability
    written = pd.DataFrame(
        {
            "example": run.batch.positions[0],
            "step": range(len(pieces)),
            "piece": pieces,
            "probability": by_token[0, steps].exp().tolist(),
            "copied": np.nan if trace.copied is None else trace.copied[0, steps].tolist(),
        }
    )
    attention, positions = trace.attention[0, steps].topk(min(SOURCES, len(tokens)))
    table = written.loc[written.index.repeat(positions.size(1))].reset_index(drop=True)
    table["position"] = positions.flatten().tolist()
    table["word"] = [tokens[position] for position in table["position"]]
    return table.assign(attention=attention.flatten().tolist())
