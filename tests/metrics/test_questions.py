import math
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from dqg.errors import DqgError
from dqg.metrics.meteor import why_no_meteor
from dqg.metrics.questions import measure_questions, score_questions

quick = settings(derandomize=True, max_examples=40, deadline=None)
needs_meteor = pytest.mark.skipif(why_no_meteor() is not None, reason=str(why_no_meteor()))

words = st.sampled_from(["who", "is", "é", "?"])
pairs = st.tuples(st.lists(words).map(" ".join), st.lists(words, min_size=1).map(" ".join))
corpora = st.lists(pairs, min_size=1, max_size=6).map(lambda rows: list(zip(*rows, strict=True)))

PREDICTIONS = ["who directed the film ?", "where is the big city ?", "", "when was zoë born ?"]
REFERENCES = ["who directed the film ?", "which large cities ?", "why ?", "zoë's date of birth ?"]


def score_tokens(predictions, references):
    return score_questions(predictions, references, tokenized=True, meteor=False)


def as_coco(texts):
    return {number: [text] for number, text in enumerate(texts)}


@quick
@given(corpora)
def test_bleu_is_sacrebleus_unsmoothed_corpus_score(corpus):
    predictions, references = corpus
    scores = score_tokens(predictions, references)
    for n in (1, 2, 3, 4):
        metric = sacrebleu.BLEU(tokenize="none", smooth_method="none", max_ngram_order=n)
        expected = metric.corpus_score(predictions, [references]).score
        assert scores[f"bleu{n}"] == pytest.approx(expected)


@quick
@given(pairs)
def test_rouge_l_follows_its_definition(pair):
    @cache
    def common(first, second):
        if not first or not second:
            return 0
        if first[0] == second[0]:
            return 1 + common(first[1:], second[1:])
        return max(common(first[1:], second), common(first, second[1:]))

    prediction, reference = (tuple(text.split()) for text in pair)
    expected = 0
    if length := common(prediction, reference):
        precision, recall = length / len(prediction), length / len(reference)
        expected = 100 * 2.44 * precision * recall / (recall + 1.44 * precision)
    assert score_tokens([pair[0]], [pair[1]])["rouge_l"] == pytest.approx(expected)


@quick
@given(corpora)
def test_bleu_and_rouge_l_are_pycocoevalcaps(corpus):
    bleu = pytest.importorskip("pycocoevalcap.bleu.bleu").Bleu()
    rouge = pytest.importorskip("pycocoevalcap.rouge.rouge").Rouge()
    predicted, gold = map(as_coco, corpus)
    expected = [*bleu.compute_score(gold, predicted)[0], rouge.compute_score(gold, predicted)[0]]
    for score, theirs in zip(score_tokens(*corpus).values(), expected, strict=True):
        # Where an order has no match, it divides two tiny constants and ends a little above 0.
        assert score == pytest.approx(100 * theirs, abs=1e-5 if score else 3.2)


def test_a_resample_scores_as_the_corpus_that_it_draws():
    drawn = [0, 0, 1, 2]
    expected = score_tokens([PREDICTIONS[i] for i in drawn], [REFERENCES[i] for i in drawn])
    measures = measure_questions(PREDICTIONS, REFERENCES, tokenized=True, meteor=False)
    counts = np.array([[2.0, 1.0, 1.0, 0.0]])
    assert {n: m.resampled(counts)[0] for n, m in measures.items()} == pytest.approx(expected)


def test_raw_text_is_tokenised_and_lower_cased():
    raw = (["Who's  the STAR of\n“Up”?"], ["who's the star of Jaws?"])
    tokens = (["who 's the star of “ up ” ?"], ["who 's the star of jaws ?"])
    assert score_questions(*raw, meteor=False) == score_tokens(*tokens)


def test_tokens_are_taken_as_they_are():
    assert score_tokens(["Who is it?"], ["who is it ?"])["bleu1"] == pytest.approx(
        100 / 3 * math.exp(1 - 4 / 3)
    )


def test_empty_predictions_score_zero():
    assert set(score_questions(["", " "], ["Who?", "Why?"], meteor=False).values()) == {0}


@pytest.mark.parametrize(("predictions", "references"), [([], []), (["a"], ["a", "b"])])
def test_unpaired_questions_are_refused(predictions, references):
    with pytest.raises(ValueError, match="Can't score"):
        score_questions(predictions, references)


def test_scoring_loads_no_torch_of_its_own():
    code = "import sys, dqg.metrics.questions; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_without_java_meteor_is_left_out(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "meteor" not in score_questions(PREDICTIONS, REFERENCES, tokenized=True)


@needs_meteor
def test_a_broken_java_is_an_error_with_its_cause(tmp_path, monkeypatch):
    java = tmp_path / "java"
    java.write_text("#!/bin/sh\necho 'No Java runtime present' >&2; exit 1")
    java.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DqgError, match="No Java runtime present"):
        score_questions(PREDICTIONS, REFERENCES, tokenized=True)


@pytest.mark.slow
@needs_meteor
def test_meteor_of_any_resample_is_the_jars():
    from pycocoevalcap.meteor.meteor import Meteor

    jar = Meteor()
    measure = measure_questions(PREDICTIONS, REFERENCES, tokenized=True)["meteor"]
    for drawn in ([0, 1, 2, 3], [0, 0, 0, 0], [2, 2, 2, 2], [1, 1, 3, 0], [3, 3, 3, 2]):
        expected, _ = jar.compute_score(
            as_coco(REFERENCES[i] for i in drawn), as_coco(PREDICTIONS[i] for i in drawn)
        )
        counts = np.bincount(drawn, minlength=4)[None]
        assert measure.resampled(counts)[0] == pytest.approx(100 * expected)


@pytest.mark.parametrize(
    "meteor", [False, pytest.param(True, marks=[pytest.mark.slow, needs_meteor])]
)
def test_mulqg_gets_its_published_scores(real_data, meteor):
    folder = real_data / "mulqg"
    if not folder.is_dir():
        pytest.skip("DQG_DATA names no folder with mulqg/")
    predictions, references = (
        (folder / name).read_text(encoding="utf-8").removesuffix("\n").split("\n")
        for name in ("candidate.txt", "golden.txt")
    )
    published = {"bleu1": 40.1475, "bleu2": 26.7142, "bleu3": 19.7256, "bleu4": 15.1990}
    published |= {"rouge_l": 35.2992} | ({"meteor": 20.5085} if meteor else {})
    scores = score_questions(predictions, references, tokenized=True, meteor=meteor)
    assert scores == pytest.approx(published, abs=1e-4)
