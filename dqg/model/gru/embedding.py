"""Word embeddings."""

from torch import Tensor, nn

DEVIATION = 0.3  # that of GloVe's numbers; pretrained vectors are scaled to it


class WordEmbedding(nn.Embedding):
    """On a CPU its gradient is sparse: filling and applying a dense one costs more than the GRU."""

    is_output_layer = False  # Then all rows get a gradient anyway.

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=DEVIATION)

    def forward(self, words: Tensor) -> Tensor:
        return nn.functional.embedding(words, self.weight, sparse=self.training and words.is_cpu)

    @property
    def sparse(self) -> bool:
        """DDP asks this, to know what kind of gradient to expect."""
        return self.weight.is_cpu and not self.is_output_layer

    @sparse.setter
    def sparse(self, _: bool) -> None:
        """nn.Embedding's constructor sets it."""
