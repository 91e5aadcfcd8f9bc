"""A backbone is an encoder and a decoder. Everything between the two is written once."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from torch import Tensor, nn

from dqg.config.decoding import SearchSettings
from dqg.data.text_batch import Source, WordFeature
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.model.intervention import Intervention
from dqg.model.search import Hypotheses


class Document(NamedTuple):
    words: Tensor  # [B, S, word_size]
    summary: Tensor  # [B, word_size]
    for_decoder: Tensor  # [B, ...] such as the answer's embedding, or the subwords' states


class Memory(NamedTuple):
    """All that the decoder reads."""

    source: Source
    document: Document
    nodes: Tensor | None  # [B, S, node_size] graph states by word; None for `model=no_graph`
    selection: Tensor | None = None  # [B, S, 1] probabilities, if the backbone `reads_selection`


class Likelihood(NamedTuple):
    """Per token of the given questions, [B, T]; zero on padding."""

    log_probability: Tensor
    coverage: Tensor
    # The mean over the whole vocabulary, if it was asked for: label smoothing needs it.
    mean_log_probability: Tensor | None = None


class Trace(NamedTuple):
    """How the decoder came by each token of the given questions; zero on padding."""

    # [B, T, S] on the source's words. T5 and BART also attend to the answer and to separators,
    # so their rows sum to less than 1.
    attention: Tensor
    copied: Tensor | None  # [B, T] the share of the token's probability that came from copying


class Backbone(nn.Module):
    """Built from the vocabulary, the size of the graph states that its decoder reads (0 for
    none), whether it needs a decoder at all, and then its own settings."""

    word_size: int
    word_features: Sequence[WordFeature] = ()  # what the encoder reads besides each word
    reads_selection = False

    @classmethod
    def check_settings(cls, settings: dict[str, Any]) -> None:
        """Refuse, before any data is read, what the constructor's signature lets through."""

    @classmethod
    def download(
        cls, vocabulary: Vocabulary, settings: dict[str, Any]
    ) -> tuple[Vocabulary, dict[str, Tensor]]:
        """The vocabulary to be built from, and the weights that training starts from."""
        return vocabulary, {}

    def pretrained_parameters(self) -> Iterator[nn.Parameter]:
        """Those that `optimizer.pretrained_lr` is for."""
        return iter(())

    def add_plan_mark(self) -> None:
        """Add the weights with which `encode` marks the words in `Source.planned`."""
        raise DqgError(f"{type(self).__name__} has no add_plan_mark, so it needs plans.share=0")

    def encode(self, source: Source, intervention: Intervention) -> Document:
        """Applies the intervention's `word_` fields."""
        raise NotImplementedError

    def likelihood(self, memory: Memory, question: Tensor, smoothing: bool = False) -> Likelihood:
        """Teacher-forced scores of questions [B, T]. `smoothing` adds `mean_log_probability`."""
        raise NotImplementedError

    def trace(self, memory: Memory, question: Tensor) -> Trace:
        raise NotImplementedError

    def generate(self, memory: Memory, settings: SearchSettings) -> Hypotheses:
        raise NotImplementedError

    def use_vectors(self, source: str) -> float:
        """Start from pretrained word vectors, and return the share of words that have one."""
        raise NotImplementedError
