"""Beam search on small transition tables, against trying every sequence."""

from itertools import product

import pytest
import torch

from dqg.config.decoding import SearchSettings
from dqg.data.vocabulary import END, PAD, START
from dqg.model.search import beam_search

WORDS = [END + 1, END + 2, END + 3]
SIZE = WORDS[-1] + 1


class Trigrams:
    """The next word depends on the example and on the last two, so the state must follow."""

    def __init__(self, tables):
        self.tables, self.before = tables, torch.full((len(tables), 1), START)

    def step(self, previous):
        scores = self.tables[torch.arange(len(previous))[:, None], self.before, previous]
        self.before = previous
        return scores.exp()

    def follow(self, parents):
        self.before = self.before.gather(1, parents)

    def keep(self, examples):
        self.tables, self.before = self.tables[examples], self.before[examples]


def random_tables(examples, seed):
    logits = torch.randn(examples, SIZE, SIZE, SIZE, generator=torch.Generator().manual_seed(seed))
    return (2 * logits).log_softmax(-1)


def search(tables, **settings):
    found = beam_search(Trigrams(tables), len(tables), SearchSettings(**settings), tables.device)
    return [
        [([t for t in ids if t != PAD], score) for ids, score in zip(*pair, strict=True)]
        for pair in zip(found.tokens.tolist(), found.scores.tolist(), strict=True)
    ]


def exhaustive(table, max_length, length_penalty, block_ngrams):
    found = []
    for length in range(1, max_length + 1):
        for words in product(WORDS, repeat=length):
            ngrams = [words[i : i + block_ngrams] for i in range(length - block_ngrams + 1)]
            if block_ngrams and len(set(ngrams)) < len(ngrams):
                continue
            path = [START, START, *words, END]
            total = sum(float(table[tuple(path[i : i + 3])]) for i in range(length + 1))
            found.append(([*words, END], total / (length + 1) ** length_penalty))
    return sorted(found, key=lambda pair: -pair[1])


@pytest.mark.parametrize("block_ngrams", [0, 1, 2, 3])
@pytest.mark.parametrize("length_penalty", [0, 1, 1.7])
def test_a_wide_beam_finds_what_exhaustive_search_finds(length_penalty, block_ngrams):
    tables = random_tables(3, seed=block_ngrams)
    settings = {"max_length": 4, "length_penalty": length_penalty, "block_ngrams": block_ngrams}
    for table, found in zip(tables, search(tables, beams=130, **settings), strict=True):
        expected = exhaustive(table, **settings)
        assert found[0][0] == expected[0][0]
        finite = {tuple(ids): score for ids, score in found if score > -torch.inf}
        assert finite == pytest.approx({tuple(ids): score for ids, score in expected}, rel=1e-5)


def test_two_beams_get_past_a_greedy_trap():
    a, b, _ = WORDS
    table = torch.full((SIZE, SIZE, SIZE), 1e-6)
    table[:, START, a], table[:, START, b] = 0.6, 0.4
    table[:, a, END], table[:, b, END] = 0.3, 0.9
    settings = {"max_length": 3, "length_penalty": 0, "block_ngrams": 0}
    assert search(table.log()[None], beams=1, **settings)[0][0][0] == [a, END]
    assert search(table.log()[None], beams=2, **settings)[0][0][0] == [b, END]


def test_examples_that_finish_at_different_steps_do_not_disturb_each_other():
    tables = random_tables(12, seed=5)
    settings = {"beams": 3, "max_length": 9, "length_penalty": 1, "block_ngrams": 3}
    assert search(tables, **settings) == [search(table[None], **settings)[0] for table in tables]
