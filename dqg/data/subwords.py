"""A pretrained model's tokeniser, and which of its subwords spell each word of a graph.

Subwords have the tokeniser's ids plus SHIFT, and PAD, UNKNOWN and END keep their meaning, so that
batches, search and analysis treat them as they treat words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from dqg.data.text_batch import Source, padded
from dqg.data.vocabulary import END, PAD, SPECIALS, START, UNKNOWN, Pretrained
from dqg.errors import DqgError
from dqg.graphs.markup import without_markup

SHIFT = len(SPECIALS)
SPELLINGS = 3  # of a word, in `first_subwords`


@dataclass
class SubwordSource(Source):
    subwords: Tensor  # [B, L] the answer and then each passage, all closed by END
    spans: Tensor  # [B, S, 2] each word's first subword, and the one after its last
    # A plan's phrases are also written after the answer. These are then the two as they were.
    bare_subwords: Tensor | None = None
    bare_spans: Tensor | None = None
    plan_spans: Tensor | None = None  # [B, S, 2] as `spans`, for each word's copy in the plan

    def without_plan(self) -> Self:
        if self.bare_subwords is None or self.bare_spans is None:
            return self
        absent: dict[str, Any] = dict.fromkeys(
            ("planned", "bare_subwords", "bare_spans", "plan_spans")
        )
        return replace(self, subwords=self.bare_subwords, spans=self.bare_spans, **absent)


class Spelt(NamedTuple):
    """One example in subwords."""

    id: str
    source: list[int]
    spans: np.ndarray  # [words, 2]
    question: list[int]
    unknown: list[str]  # the stretches of text that no subword spells


class Subwords:
    def __init__(self, pretrained: Pretrained) -> None:
        from tokenizers import Tokenizer

        self.tokenizer, self.limit = Tokenizer.from_str(pretrained.tokenizer), pretrained.limit
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "</s>" in a passage is text.
        added = self.tokenizer.get_added_tokens_decoder()
        self.special = {id for id, token in added.items() if token.special}
        # BART opens each text with a token of its own; T5 doesn't.
        empty = self.tokenizer.encode("").ids
        self.opening, self.size = empty[:-1], self.tokenizer.get_vocab_size()

    def spell(self, rows: pa.RecordBatch) -> Iterator[Spelt]:
        columns = ["id", "answer", "question", "tokens", "spaces", "passages"]
        for row in rows.select(columns).to_pylist():
            unknown: list[str] = []
            # The passages' words have their HTML decoded, so the rest must match them.
            answer, asked = (without_markup(row[key] or "") for key in ("answer", "question"))
            source = [START] * len(self.opening) + self._split(f" {answer}", unknown)[0]
            spans = []
            for text, starts, ends in _passages(row["tokens"], row["spaces"], row["passages"]):
                ids, offsets = self._split(text, unknown)
                first = np.searchsorted(offsets[:, 1], starts, side="right")
                spans.append(len(source) + np.c_[first, np.searchsorted(offsets[:, 0], ends)])
                source += ids
            question, _ = self._split(" ".join(asked.split()), unknown)
            yield Spelt(row["id"], source, np.concatenate(spans), question, unknown)

    def why_too_long(self, example: Spelt) -> str | None:
        """Nothing is ever cut to fit."""
        lengths = {
            "answer and passages have": len(example.source),
            "question has": len(self.opening) + len(example.question),
        }
        for part, length in lengths.items():
            if length > self.limit:
                which = f"example {example.id!r}" if example.id else "the example"
                return (
                    f"{which} is too long: its {part} {length:,} subwords, "
                    f"and the model reads {self.limit:,} at most"
                )
        return None

    def collate(self, rows: pa.RecordBatch, words: Source) -> tuple[SubwordSource, Tensor]:
        """The source with its subwords, and the gold questions [B, T]."""
        examples = list(self.spell(rows))
        for example in examples:
            if reason := self.why_too_long(example):
                raise DqgError(reason)
        subwords, spans, question = (
            padded(np.concatenate(parts), np.array([len(part) for part in parts]))
            for parts in zip(*((e.source, e.spans, e.question) for e in examples), strict=True)
        )
        return SubwordSource(**vars(words), subwords=subwords, spans=spans), question

    def write_plan(self, source: SubwordSource) -> SubwordSource:
        """`answer | phrase; phrase`, for the words that are marked as planned.

        With the phrases in its text a model learns to use them sooner than from the marks alone.
        Near the model's limit on length, the phrases that don't fit have only their marks.
        """
        assert source.planned is not None
        bar, semicolon = (self._split(text, [])[0][:-1] for text in (" |", ";"))
        written, spans, copies = [], source.spans.clone(), torch.zeros_like(source.spans)
        for example, planned in enumerate(source.planned.numpy()):
            ids, plan = [id for id in source.subwords[example].tolist() if id != PAD], list[int]()
            answer_end = ids.index(END)
            for first, after in _phrases(planned, spans[example], ids):
                own, separator = spans[example, first:after], semicolon if plan else bar
                phrase = ids[own[0, 0] : own[-1, 1]]
                if len(ids) + len(plan) + len(separator) + len(phrase) <= self.limit:
                    start = answer_end + len(plan) + len(separator)
                    copies[example, first:after] = own - own[0, 0] + start
                    plan += separator + phrase
            written.append(ids[:answer_end] + plan + ids[answer_end:])
            spans[example] += len(plan)
        subwords = padded(np.concatenate(written), np.array([len(ids) for ids in written]))
        bare = {"bare_subwords": source.subwords, "bare_spans": source.spans}
        return replace(source, subwords=subwords, spans=spans, plan_spans=copies, **bare)

    def first_subwords(self, word: str) -> list[int]:
        """The word's first subword after a space, after a quote or hyphen, and at a question's
        start. T5 often begins with a lone space, which any word could follow, so it is skipped."""
        firsts = []
        for text in (f" {word}", word, word[0].upper() + word[1:]):
            ids = self._split(text, [])[0][:-1]
            visible = (
                id for id in ids if id >= SHIFT and self.tokenizer.decode([id - SHIFT]).strip()
            )
            firsts.append(next(visible, PAD))
        return firsts

    def write(self, ids: Sequence[int]) -> list[str]:
        """The text that each subword adds. A character of several belongs to the last."""
        from tokenizers.decoders import DecodeStream

        stream = DecodeStream(skip_special_tokens=True)
        first, *rest = (stream.step(self.tokenizer, id - SHIFT) or "" for id in ids)
        return [first.lstrip(), *rest]

    def _split(self, text: str, unknown: list[str]) -> tuple[list[int], np.ndarray]:
        """Ids closed by END, and the others' character offsets. Adds to `unknown`."""
        found = self.tokenizer.encode(text, add_special_tokens=False)
        ids = [UNKNOWN if id in self.special else id + SHIFT for id in found.ids]
        offsets = np.array(found.offsets, dtype=np.int64).reshape(-1, 2)
        unknown += (text[start:end].strip() for start, end in offsets[np.equal(ids, UNKNOWN)])
        return [*ids, END], offsets


@lru_cache(maxsize=4)
def subwords_of(pretrained: Pretrained) -> Subwords:
    return Subwords(pretrained)


def _phrases(planned: np.ndarray, spans: Tensor, ids: list[int]) -> list[tuple[int, int]]:
    """The first word of each run of planned words within a passage, and the word after its last."""
    runs: list[tuple[int, int]] = []
    for at in np.flatnonzero(planned).tolist():
        goes_on = runs and runs[-1][1] == at and ids[spans[at, 0] - 1] != END
        runs.append((runs.pop()[0] if goes_on else at, at + 1))
    return runs


def _passages(
    words: list[str], spaces: list[bool], passages: list[int]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each passage's text, and where its words start and end. It opens with a space, so that
    its first word has the subwords that it would have in a question."""
    for _, group in groupby(range(len(words)), passages.__getitem__):
        places = list(group)
        spaced = [" " * (at == places[0] or spaces[at - 1]) + words[at] for at in places]
        ends = np.cumsum([len(word) for word in spaced])
        yield "".join(spaced), ends - [len(words[at]) for at in places], ends
