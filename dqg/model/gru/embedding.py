"""Word embeddings."""

from torch import nn

DEVIATION = 0.3  # that of GloVe's numbers; pretrained vectors are scaled to it


class WordEmbedding(nn.Embedding):
    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=DEVIATION)
