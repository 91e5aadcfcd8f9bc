"""Whether a question-answering model, given a question and its passages, recovers the answer."""

from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec

import torch
from torchmetrics.functional.text import squad

from dqg.errors import DqgError
from dqg.graphs.words import plain_text
from dqg.metrics.bootstrap import Measure
from dqg.metrics.content import is_span
from dqg.progress import track

Answerer = Callable[[str, str], str]  # from a question and a context to the answer

WINDOW_TOKENS = 384
ANSWER_TOKENS = 30


def measure_answering(
    questions: Sequence[str],
    answers: Sequence[str],
    contexts: Sequence[Sequence[str]],
    answerer: Answerer,
) -> dict[str, Measure]:
    """SQuAD's exact match and F1, as `qa_em` and `qa_f1`.

    The model picks a span, so examples whose answer is yes or no count neither for nor against.
    """
    counted = [is_span(answer) for answer in answers]
    if not any(counted):
        return {}
    examples = zip(questions, answers, contexts, counted, strict=True)
    matches = [
        _match(answerer(question, " ".join(map(plain_text, context))), plain_text(answer))
        if counts and question.strip()
        else (0.0, 0.0)
        for question, answer, context, counts in track(examples, "Answering", len(questions))
    ]
    exact, f1 = zip(*matches, strict=True)
    return {"qa_em": Measure.mean(exact, counted), "qa_f1": Measure.mean(f1, counted)}


def _match(found: str, answer: str) -> tuple[float, float]:
    scores = squad({"id": "", "prediction_text": found}, {"id": "", "answers": {"text": [answer]}})
    return scores["exact_match"].item() / 100, scores["f1"].item() / 100


class SpanAnswerer:
    """An extractive Hugging Face model, by name or folder. It reads long contexts in windows."""

    def __init__(self, name: str, device: torch.device | None = None) -> None:
        if find_spec("transformers") is None:
            raise DqgError(
                "Answering needs the transformers extra: pip install 'dqg[transformers]'"
            )
        from transformers import AutoModelForQuestionAnswering, AutoTokenizer, logging

        logging.disable_progress_bar()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            model, loading = AutoModelForQuestionAnswering.from_pretrained(
                name, output_loading_info=True
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise DqgError(f"Can't load the question-answering model {name}: {cause}") from error
        if loading["missing_keys"]:  # They would be random, and so would the scores.
            raise DqgError(f"{name} was not trained to answer questions: it lacks those weights")
        self.model = model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()
        self.window = min(WINDOW_TOKENS, self.tokenizer.model_max_length)

    def __call__(self, question: str, context: str) -> str:
        _, start, end = max(self._best_spans(question, context), default=(0.0, 0, 0))
        return context[start:end]

    @torch.inference_mode()
    def _best_spans(self, question: str, context: str) -> Iterator[tuple[float, int, int]]:
        """The score and character offsets of each window's best span."""
        windows = self.tokenizer(
            self._shorten(question),
            context,
            truncation="only_second",
            max_length=self.window,
            stride=self.window // 3,
            return_overflowing_tokens=True,
        )
        for number, window in enumerate(windows.encodings):
            positions = [at for at, sequence in enumerate(window.sequence_ids) if sequence == 1]
            if not positions:
                continue
            inputs = {
                name: torch.tensor([windows[name][number]], device=self.model.device)
                for name in self.tokenizer.model_input_names
            }
            logits = self.model(**inputs)
            score, first, last = best_span(
                logits.start_logits[0, positions], logits.end_logits[0, positions]
            )
            yield score, window.offsets[positions[first]][0], window.offsets[positions[last]][1]

    def _shorten(self, question: str) -> str:
        """Every window repeats the question, so it may fill a third of one at most."""
        offsets = self.tokenizer(question, add_special_tokens=False).encodings[0].offsets
        limit = self.window // 3
        return question[: offsets[limit][0]] if len(offsets) > limit else question


def best_span(start_logits: torch.Tensor, end_logits: torch.Tensor) -> tuple[float, int, int]:
    """The score, first token and last token of the best span of up to `ANSWER_TOKENS` tokens."""
    scores = start_logits[:, None] + end_logits[None, :]  # (first, last)
    allowed = torch.ones_like(scores, dtype=torch.bool).triu().tril(ANSWER_TOKENS - 1)
    score, position = scores.masked_fill(~allowed, -torch.inf).flatten().max(dim=0)
    first, last = divmod(int(position), len(end_logits))
    return float(score), first, last
