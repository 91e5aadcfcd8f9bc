"""Plans: the nodes that a question is to be asked through.

They travel in an extra column of the rows, so every batch that is made from those rows has them.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import cast

import pyarrow as pa
import torch

from dqg.data.subwords import SPELLINGS, SubwordSource, subwords_of
from dqg.data.text_batch import Source
from dqg.data.vocabulary import PAD, Vocabulary
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.labels import content_stems, is_content_word, stem
from dqg.graphs.words import read_words

Plan = Collection[int]  # numbers of nodes; empty for no plan


def with_plans(rows: pa.RecordBatch, plans: Sequence[Plan]) -> pa.RecordBatch:
    numbers = [sorted(set(plan)) for plan in plans]
    return rows.append_column("plan", pa.array(numbers, pa.list_(pa.int32())))


def plans_of(rows: pa.RecordBatch) -> list[list[int]]:
    return rows["plan"].to_pylist() if "plan" in rows.column_names else [[]] * len(rows)


def steer(source: Source, rows: pa.RecordBatch, vocabulary: Vocabulary) -> Source:
    """The source with the plans of its rows, for the encoder and for search."""
    if not any(plans_of(rows)):
        return source
    positions = _planned_words(rows)
    wanted = torch.full((*source.words.shape, SPELLINGS), PAD)
    for example, words in enumerate(rows["tokens"].to_pylist()):
        for at in (at for at in positions[example] if is_content_word(words[at])):
            if vocabulary.pretrained:
                first = subwords_of(vocabulary.pretrained).first_subwords(words[at])
                wanted[example, at] = torch.tensor(first)
            else:
                wanted[example, at] = source.extended[example, at]
    return replace(mark(source, positions, vocabulary), wanted=wanted)


def _planned_words(rows: pa.RecordBatch) -> list[list[int]]:
    """For each example, the positions of the words in its plan's nodes."""
    pairs = zip(plans_of(rows), rows["nodes"].to_pylist(), strict=True)
    return [[at for number in plan for at in nodes[number]["tokens"]] for plan, nodes in pairs]


def mark(source: Source, positions: Sequence[list[int]], vocabulary: Vocabulary) -> Source:
    """The source with these words of each example as its plan."""
    if not any(positions):
        return source
    planned = torch.zeros_like(source.words, dtype=torch.bool)
    for example, own in enumerate(positions):
        planned[example, own] = True
    source = replace(source, planned=planned)
    if vocabulary.pretrained:
        return subwords_of(vocabulary.pretrained).write_plan(cast(SubwordSource, source))
    return source


def phrases_used(question: str, graph: SemanticGraph, plan: Plan) -> list[bool]:
    """For each of the plan's nodes, whether the question has all of its content words, in any
    inflection. A phrase that has none, such as "it", needs all of its words."""
    asked = set(map(stem, read_words(question)))
    phrases = ([graph.tokens[at] for at in graph.nodes[number].tokens] for number in plan)
    return [(content_stems(words) or set(map(stem, words))) <= asked for words in phrases]
