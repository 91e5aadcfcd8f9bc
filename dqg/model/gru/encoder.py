"""The document encoder: word embeddings, word features and one bidirectional GRU."""

import torch
from torch import Tensor, nn

from dqg.data.text_batch import WORD_FEATURES, Source, WordFeature
from dqg.data.vocabulary import PAD, UNKNOWN
from dqg.model.backbone import Document
from dqg.model.dropout import Dropout

FEATURE_SIZE = 16
EMBEDDING_DEVIATION = 0.3  # that of GloVe's numbers; pretrained vectors are scaled to it


class Encoder(nn.Module):
    def __init__(
        self,
        words: int,
        features: dict[WordFeature, int],
        embedding_size: int,
        size: int,
        dropout: float,
        word_dropout: float,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, embedding_size)
        nn.init.normal_(self.embedding.weight, std=EMBEDDING_DEVIATION)
        self.features = nn.ModuleDict(
            {name: nn.Embedding(values, FEATURE_SIZE) for name, values in features.items()}
        )
        # Two one-way GRUs, as packed sequences take twice the time on a CPU.
        inputs = embedding_size + len(features) * FEATURE_SIZE
        self.rightward = nn.GRU(inputs, size // 2, batch_first=True)
        self.leftward = nn.GRU(inputs, size // 2, batch_first=True)
        self.dropout, self.word_dropout = Dropout(dropout), word_dropout

    def forward(self, source: Source) -> Document:
        words = source.words
        if self.training and self.word_dropout:
            dropped = torch.rand(words.shape, device=words.device) < self.word_dropout
            words = words.masked_fill(dropped, UNKNOWN)
        # One look-up, because each makes a gradient the size of the whole table.
        embedded = self.embedding(torch.cat([words, source.answer], dim=1))
        text, answer = embedded.split([words.size(1), source.answer.size(1)], dim=1)
        features = [
            embed(source.features[..., WORD_FEATURES.index(name)])
            for name, embed in self.features.items()
        ]
        inputs = torch.cat([self.dropout(text), *features], dim=2)

        # Mirroring each example within its own length keeps the padding last in both directions.
        last = source.mask.sum(1, keepdim=True) - 1
        mirror = (last - torch.arange(words.size(1), device=words.device)) % words.size(1)
        rightward = self.rightward(inputs)[0]
        leftward = _take(self.leftward(_take(inputs, mirror))[0], mirror)
        summary = torch.cat([_take(rightward, last)[:, 0], leftward[:, 0]], dim=1)

        present = (source.answer != PAD).unsqueeze(2)
        mean_answer = (answer * present).sum(1) / present.sum(1).clamp(min=1)
        return Document(self.dropout(torch.cat([rightward, leftward], dim=2)), summary, mean_answer)


def _take(sequences: Tensor, positions: Tensor) -> Tensor:
    """From sequences [B, S, D], the vectors at positions [B, P]."""
    starts = torch.arange(len(sequences), device=positions.device).unsqueeze(1) * sequences.size(1)
    rows = sequences.flatten(0, 1).index_select(0, (starts + positions).flatten())
    return rows.unflatten(0, positions.shape)
