"""The document encoder: word embeddings, word features and one bidirectional GRU."""

import numpy as np
import torch
from torch import Tensor, nn

from dqg.data.text_batch import WORD_FEATURES, Source, WordFeature
from dqg.data.vocabulary import PAD, UNKNOWN
from dqg.model.backbone import Document
from dqg.model.gru.bidirectional import BidirectionalGRU
from dqg.model.gru.embedding import WordEmbedding
from dqg.model.kernels.linear import product_type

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

    def forward(self, source: Source) -> Document:
        words = source.words
        if self.training and self.word_dropout:
            dropped = torch.rand(words.shape, device=words.device) < self.word_dropout
            words = words.masked_fill(dropped, UNKNOWN)
        places, rows = self._distinct(words, source.mask)
        text = self.embedding(words.take(places))
        feature_ids = source.features.flatten(0, 1).index_select(0, places)
        features = [
            embed(feature_ids[:, WORD_FEATURES.index(name)]).to(product_type(text))
            for name, embed in self.features.items()
        ]
        inputs = torch.cat([self.dropout(text.to(product_type(text))), *features], dim=1)
        states, summary = self.gru(inputs, rows, source.mask.sum(1))

        present = (source.answer != PAD).unsqueeze(2)
        answer = (self.embedding(source.answer) * present).sum(1) / present.sum(1).clamp(min=1)
        return Document(self.dropout(states), summary, answer)

    def _distinct(self, words: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """A place of each distinct input, and which of those each place [B, S] has.

        Without features or dropout, a word is the same input wherever it stands, and most of a
        batch's words are repeats. Padding is one input.
        """
        places = torch.arange(words.numel(), device=words.device).view_as(words)
        if not words.is_cpu:  # A GPU would have to stop and count.
            return places.flatten(), places
        differs_by_place = self.features or (self.training and self.dropout.p)
        kinds = places.where(present, -1) if differs_by_place else words
        _, first, rows = np.unique(kinds.numpy(), return_index=True, return_inverse=True)
        return torch.from_numpy(first), torch.from_numpy(rows).view_as(words)
