import sys
from types import SimpleNamespace

import pytest
import torch

from dqg.cli.score import QA_MODEL
from dqg.errors import DqgError
from dqg.metrics.answering import ANSWER_TOKENS, SpanAnswerer, best_span, measure_answering

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "hay", "needle", "where", "?"]


def save_tiny_model(folder, architecture):
    transformers = pytest.importorskip("transformers")
    config = transformers.BertConfig(
        vocab_size=len(WORDS), hidden_size=4, num_hidden_layers=1, num_attention_heads=1
    )
    getattr(transformers, architecture)(config).save_pretrained(folder)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    transformers.BertTokenizer(vocab=vocabulary, model_max_length=24).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model"), "BertForQuestionAnswering")


class NeedleFinder:
    device = "cpu"

    def __call__(self, input_ids, **_):
        assert input_ids.shape[1] <= 24
        logits = 2.0 * (input_ids == WORDS.index("needle")) - 1
        return SimpleNamespace(start_logits=logits, end_logits=logits)


def test_yes_and_no_are_left_out_and_an_empty_question_fails():
    questions = ["Where?", "Where?", "", "Is it?"]
    answers = ["the New York", "York", "New York", "yes"]
    measures = measure_answering(questions, answers, [["text"]] * 4, lambda *_: "New York.")
    assert measures["qa_em"].score == pytest.approx(100 * (1 + 0 + 0) / 3)
    assert measures["qa_f1"].score == pytest.approx(100 * (1 + 2 / 3 + 0) / 3)


@pytest.mark.parametrize("seed", range(10))
def test_the_best_span_is_the_one_that_a_loop_finds(seed):
    starts, ends = torch.randn(2, 70, generator=torch.Generator().manual_seed(seed))
    expected = max(
        (start + end, first, last)
        for first, start in enumerate(starts.tolist())
        for last, end in enumerate(ends.tolist())
        if 0 <= last - first < ANSWER_TOKENS
    )
    assert best_span(starts, ends) == pytest.approx(expected)


@pytest.mark.parametrize("question", ["Where needle?", "where " * 100])
def test_every_part_of_a_long_context_is_read(tiny_model, question):
    answerer = SpanAnswerer(tiny_model)
    answerer.model = NeedleFinder()
    for before in range(0, 100, 9):
        assert answerer(question, "hay " * before + "Needle" + " hay" * (99 - before)) == "Needle"


def test_the_answer_is_a_span_of_the_context(tiny_model):
    answerer, context = SpanAnswerer(tiny_model), "Hay, hay and a needle. " * 9
    assert (answer := answerer("Where?", context)) and answer in context
    assert answerer("Where?", " ") == ""


def test_a_model_with_no_answering_head_is_refused(tmp_path):
    with pytest.raises(DqgError, match="not trained to answer"):
        SpanAnswerer(save_tiny_model(tmp_path, "BertModel"))


def test_a_folder_with_no_model_is_refused(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(DqgError, match="Can't load"):
        SpanAnswerer(str(tmp_path))


def test_without_transformers_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(DqgError, match=r"pip install 'dqg\[transformers\]'"):
        SpanAnswerer(QA_MODEL)


@pytest.mark.slow
def test_the_default_model_finds_an_answer_past_its_first_window():
    pytest.importorskip("transformers")
    context = "The river is wide and slow. " * 150 + "Mara Velden was born in Tolmere."
    assert SpanAnswerer(QA_MODEL)("Where was Mara Velden born?", context) == "Tolmere"
