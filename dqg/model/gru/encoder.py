"""The document encoder: word embeddings, word features and one bidirectional GRU."""

import torch
from torch import nn

from dqg.data.text_batch import Source, WordFeature
from dqg.data.vocabulary import PAD, UNKNOWN
from dqg.model.backbone import Document
from dqg.model.gru.bidirectional import BidirectionalGRU
from dqg.model.gru.embedding import WordEmbedding
from dqg.model.intervention import Intervention

FEATURE_SIZE = 16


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
        self.embedding = WordEmbedding(words, embedding_size)
        self.features = nn.ModuleDict(
            {name: nn.Embedding(values, FEATURE_SIZE) for name, values in features.items()}
        )
        self.gru = BidirectionalGRU(embedding_size + len(features) * FEATURE_SIZE, size)
        self.dropout, self.word_dropout = nn.Dropout(dropout), word_dropout

    def forward(self, source: Source, intervention: Intervention) -> Document:
        words = source.words
        if self.training and self.word_dropout:
            dropped = torch.rand(words.shape, device=words.device) < self.word_dropout
            words = words.masked_fill(dropped, UNKNOWN)
        text = self.dropout(self.embedding(words))
        if intervention.word_weight is not None:
            text = text * intervention.word_weight.unsqueeze(2)
        parts = [text]
        for name, embed in self.features.items():
            ids, factor = intervention.word_feature(source, name)
            parts.append(embed(ids) * factor)
        inputs = torch.cat(parts, dim=2).flatten(0, 1)
        rows = torch.arange(len(inputs), device=words.device).view_as(words)
        states, summary = self.gru(inputs, rows, source.mask.sum(1))

        present = (source.answer != PAD).unsqueeze(2)
        answer = (self.embedding(source.answer) * present).sum(1) / present.sum(1).clamp(min=1)
        return Document(self.dropout(states), summary, answer)
