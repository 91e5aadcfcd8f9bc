"""Search with a bonus for a plan's words, against trying every question."""

import math
from itertools import product

import pytest
import torch

from dqg.config.decoding import SearchSettings
from dqg.data.text_batch import Source
from dqg.data.vocabulary import END, PAD
from dqg.model.guided_search import guided_search

WORDS, LENGTH = range(END + 1, END + 5), 3
A, B, C, D = WORDS
# The first plan has one word with two spellings and another with one. The second example has none.
WANTED = torch.tensor([[[A, B], [PAD, PAD], [D, D]], [[PAD, PAD]] * 3])
TABLE = torch.rand(D + 1, D + 1, generator=torch.Generator().manual_seed(0)).mul(4).softmax(1)


class Bigrams:
    def step(self, previous):
        return TABLE[previous]

    def follow(self, parents):
        pass

    def keep(self, examples):
        pass


def search(bonus, beams, wanted=WANTED, choices=None):
    settings = SearchSettings(
        beams=beams, max_length=LENGTH, length_penalty=0.5, block_ngrams=0, plan_bonus=bonus
    )
    words = torch.ones(2, 3, dtype=torch.long)
    source = Source(words, words, words, words, wanted=wanted)
    return guided_search(Bigrams(), source, settings, choices=choices)


def every_question():
    """With its log probability. START is the id before END."""
    for words in (each for n in range(1, LENGTH + 1) for each in product(WORDS, repeat=n)):
        steps = zip((END - 1, *words), (*words, END), strict=True)
        yield (*words, END), sum(math.log(TABLE[step]) for step in steps)


def test_scores_are_the_models_and_best_first_whatever_the_bonus():
    tokens, scores = search(bonus=3, beams=8)
    totals = dict(every_question())
    for question, score in zip(tokens[0].tolist(), scores[0].tolist(), strict=True):
        written = tuple(id for id in question if id != PAD)
        assert score == pytest.approx(totals[written] / len(written) ** 0.5, abs=1e-5)
    assert scores[0].tolist() == sorted(scores[0].tolist(), reverse=True)


def test_a_large_bonus_brings_each_word_in_once_and_leaves_other_examples_alone():
    def follows(question):
        return D in question and (A in question or B in question)

    plain, guided = search(bonus=0, beams=1), search(bonus=15, beams=1)
    assert follows(guided.tokens[0, 0].tolist()) and not follows(plain.tokens[0, 0].tolist())
    assert torch.equal(guided.tokens[1], plain.tokens[1])
    assert torch.equal(guided.scores[1], plain.scores[1])


def test_a_shortlist_gives_what_the_whole_vocabulary_gives():
    choices = torch.arange(D + 1).where(torch.arange(D + 1) <= END, torch.arange(D + 1) + 100)
    renamed = search(3, 4, WANTED.where(WANTED == PAD, WANTED + 100), choices.expand(2, -1))
    torch.testing.assert_close(renamed, search(3, 4))
