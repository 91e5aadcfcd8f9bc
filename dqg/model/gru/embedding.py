"""Word embeddings."""

from torch import Tensor, nn

DEVIATION = 0.3  # that of GloVe's numbers; pretrained vectors are scaled to it


class WordEmbedding(nn.Embedding):
    """On a CPU its gradient is sparse: filling and applying a dense one costs more than the GRU."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=DEVIATION)

    def forward(self, words: Tensor) -> Tensor:
        return nn.functional.embedding(words, self.weight, sparse=self.training and words.is_cpu)
