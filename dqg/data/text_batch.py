"""The words of several examples as padded tensors of ids.

The decoder writes *extended* ids. Below `target_size` they are the vocabulary's; a source word
that cannot be generated is `target_size` plus the position where it first occurs in its example.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from dqg.data.rows import flat, lengths
from dqg.data.vocabulary import END, PAD, UNKNOWN, Vocabulary, lowered

WordFeature = Literal["answer", "answer_sentence", "repeated", "shape", "tag", "entity", "bridge"]
WORD_FEATURES: tuple[WordFeature, ...] = get_args(WordFeature)

_SHAPES = (pc.utf8_is_lower, pc.utf8_is_title, pc.utf8_is_upper, pc.utf8_is_digit)


@dataclass
class Source:
    """What the model reads, for B examples of up to S words."""

    words: Tensor  # [B, S] vocabulary ids
    features: Tensor  # [B, S, 7] ids, in the order of WORD_FEATURES
    extended: Tensor  # [B, S] the id that copying each word writes
    answer: Tensor  # [B, A] vocabulary ids
    # [B, S] whether the question is to use each word; None if no example has a plan.
    planned: Tensor | None = field(default=None, kw_only=True)
    # [B, S, spellings] for search: the ids that can begin each content word of a plan, or PAD.
    wanted: Tensor | None = field(default=None, kw_only=True)

    @property
    def mask(self) -> Tensor:
        return self.words != PAD

    def without_plan(self) -> Self:
        return replace(self, planned=None)

    def changed(self, change: Callable[[Tensor], Tensor]) -> Self:
        present = {name: ids for name, ids in vars(self).items() if ids is not None}
        return type(self)(**{name: change(ids) for name, ids in present.items()})


def feature_sizes(vocabulary: Vocabulary) -> dict[WordFeature, int]:
    sizes = (2, 2, 2, len(_SHAPES) + 1, len(vocabulary.tags), len(vocabulary.entities), 2)
    return dict(zip(WORD_FEATURES, sizes, strict=True))


def collate_text(rows: pa.RecordBatch, vocabulary: Vocabulary) -> tuple[Source, Tensor]:
    """The source, and the gold questions [B, T] in extended ids, each closed by END."""
    source_lengths, question_lengths = lengths(rows["tokens"]), lengths(rows["question_tokens"])
    words = pa.concat_arrays([lowered(rows["tokens"]), lowered(rows["question_tokens"])])
    examples = np.arange(len(rows))
    example = np.concatenate([examples.repeat(source_lengths), examples.repeat(question_lengths)])
    split = source_lengths.sum()

    # Sources come before questions, so a copyable word first occurs below `split`.
    spelling = example * len(words) + words.dictionary_encode().indices.to_numpy()
    _, firsts, inverse = np.unique(spelling, return_index=True, return_inverse=True)
    first = firsts[inverse]
    position = first - (source_lengths.cumsum() - source_lengths)[example]
    ids = vocabulary.words.ids(words)
    copied = np.where(first < split, vocabulary.target_size + position, UNKNOWN)
    extended = np.where((ids < vocabulary.target_size) & (ids != UNKNOWN), ids, copied)

    features = _features(rows, vocabulary, example[:split], first[:split])
    answer = vocabulary.words.ids(lowered(rows["answer_tokens"]))
    source = Source(
        words=padded(ids[:split], source_lengths),
        features=padded(features, source_lengths),
        extended=padded(extended[:split], source_lengths),
        answer=padded(answer, lengths(rows["answer_tokens"])),
    )
    closed = np.insert(extended[split:], question_lengths.cumsum(), END)
    return source, padded(closed, question_lengths + 1)


def _features(
    rows: pa.RecordBatch, vocabulary: Vocabulary, example: np.ndarray, first: np.ndarray
) -> np.ndarray:
    tokens, answer = rows["tokens"].flatten(), flat(rows["answer_mask"])
    # A title counts as part of the sentence after it. Otherwise a passage's opening name would be
    # "repeated" only where the data has titles.
    sentence = (flat(rows["sentences"]).astype(np.int64) + flat(rows["title_mask"])) * len(rows)
    sentence += example
    passage, tags = flat(rows["passages"]), rows["tags"].flatten()
    shared = np.isin(first, first[passage != passage[first]])
    shapes = [np.asarray(has_shape(tokens)) for has_shape in _SHAPES]
    columns: dict[WordFeature, np.ndarray] = {
        "answer": answer,
        "answer_sentence": np.isin(sentence, sentence[answer]),
        "repeated": np.isin(first, first[sentence != sentence[first]]),  # in another sentence
        "shape": np.select(shapes, list(range(len(shapes))), default=len(shapes)),
        "tag": vocabulary.tags.ids(tags),
        "entity": vocabulary.entities.ids(rows["entities"].flatten()),
        "bridge": shared & np.asarray(pc.starts_with(tags, "NNP")),  # a name in two passages
    }
    return np.stack([columns[name] for name in WORD_FEATURES], axis=1)


def padded(values: np.ndarray, sizes: np.ndarray) -> Tensor:
    present = np.arange(sizes.max()) < sizes[:, None]
    table = np.full((*present.shape, *values.shape[1:]), PAD, dtype=np.int64)
    table[present] = values
    return torch.from_numpy(table)
